package claude

// Named implements [agent.Namer].
func (h history) Named() ([]string, error) {
	if h.file == nil {
		return nil, nil
	}
	return h.file.Named()
}

package agent

// A Namer is a [Transcript] that can tell which paths the agent's tool calls named.
type Namer interface {
	// Named returns absolute paths, each once, the latest first.
	Named() ([]string, error)
}

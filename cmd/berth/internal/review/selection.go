package review

// A selection runs from the page's anchor to its cursor, and lies within one hunk.

func (p *page) selecting() bool { return p.anchor != nil }

func (m *model) toggleSelection() {
	switch here := m.current(); {
	case m.selecting():
		m.anchor = nil
	case here.line < 0:
		m.say("Move to a line to start a selection.")
	default:
		m.anchor = &here.spot
	}
}

// dropLeftSelection ends a selection once the cursor has left its hunk.
func (p *page) dropLeftSelection() {
	if here := p.current(); p.selecting() && (here.file != p.anchor.file || here.hunk != p.anchor.hunk) {
		p.anchor = nil
	}
}

// selectedLines returns the indexes of the first and the last selected line of the cursor's hunk. Without a
// selection, both are the cursor's.
func (p *page) selectedLines() (first, last int) {
	line := p.current().line
	if !p.selecting() {
		return line, line
	}
	return max(min(line, p.anchor.line), 0), max(line, p.anchor.line)
}

func (p *page) isSelected(r row) bool {
	first, last := p.selectedLines()
	return p.selecting() && r.file == p.anchor.file && r.hunk == p.anchor.hunk && first <= r.line && r.line <= last
}

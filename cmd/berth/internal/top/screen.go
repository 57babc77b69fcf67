package top

import (
	"math"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

// openScreen shows all of the selected agent's live screen, where a command's output is. The box has room only for
// the end of it, which may be no more than the agent's input box.
func (m *model) openScreen(pane api.Pane) *dialog {
	d := &dialog{title: "Screen of " + label(pane), full: true}
	d.text = func(_ ui.Theme, width int) []ui.Line { return squeeze(fold(m.preview.lines, width), 0) }
	d.update = func() tea.Cmd {
		if p := &d.page; p.first+p.shown >= len(p.text) { // It stays at the end until the person scrolls up.
			p.first = math.MaxInt32
		}
		return nil
	}
	m.dialog = d
	return d
}

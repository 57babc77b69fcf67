package top

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
)

// A draft names some text that was typed for a pane, and that the pane has not got.
type draft struct {
	pane string
	kind draftKind
}

type draftKind int

const (
	prompt draftKind = iota
	command
	// message is the reason for a denial, or an answer in the person's own words.
	message
)

// compose opens an input with the draft. Enter hands the text to send, which must keep it if it is not delivered.
func (m *model) compose(d draft, label string, send func(text string) tea.Cmd) {
	m.input = ui.NewInput(label, m.takeDraft(d), func(text string, entered bool) tea.Cmd {
		if !entered || strings.TrimSpace(text) == "" {
			m.keep(d, text)
			return nil
		}
		return send(text)
	})
}

func (m *model) takeDraft(d draft) string {
	defer delete(m.drafts, d)
	return m.drafts[d]
}

// keep adds to a draft, since an earlier text may have come back meanwhile.
func (m *model) keep(d draft, text string) { m.drafts[d] = strings.Trim(m.drafts[d]+"\n"+text, "\n") }

// keepAfter keeps a text that an error has stopped, and returns the error with a word of that.
func (m *model) keepAfter(err error, d draft, text string) error {
	if text == "" {
		return err
	}
	m.keep(d, text)
	return fmt.Errorf("%w; your text is kept", err)
}

package top

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// call runs do in the background, and then shows its error or the text did. after, if set, gets the result in
// either case.
func call[Result any](m *model, doing, did string, do func() (Result, error), after func(Result, error)) tea.Cmd {
	m.say("%s…", doing)
	m.calls++
	return func() tea.Msg {
		result, err := do()
		return step(func() tea.Cmd {
			m.calls--
			if err != nil {
				m.quitting = false
				m.fail(err)
			} else if !m.note.failed {
				m.say("%s.", did)
			}
			if after != nil {
				after(result, err)
			}
			if m.quitting {
				return m.quit(false)
			}
			return m.redrawWhenReady() // after may have asked a question.
		})
	}
}

// markSeen keeps a pane from being listed as done because of something that the person just did.
func (m *model) markSeen(pane api.Pane, _ error) {
	m.seen[pane.ID] = pane.Since
	m.arrange()
}

func (m *model) jumpsTo(pane api.Pane) bool {
	return m.InTmux && pane.TmuxPane != "" && pane.State != sidecar.Exited
}

func (m *model) attach(pane api.Pane) tea.Cmd {
	if m.jumpsTo(pane) {
		m.quitting = m.Popup
		jump := func() (api.Pane, error) { return m.Client.Select(m.ctx, pane.ID) }
		return call(m, "Jumping to "+label(pane), "Jumped to "+label(pane), jump, m.markSeen)
	}
	return m.runInTerminal("attach to "+pane.ID, "attach", pane.ID)
}

func (m *model) browse(pane api.Pane) tea.Cmd {
	return m.runInTerminal("browse "+pane.ID, "files", "browse", pane.ID)
}

func (m *model) review(pane api.Pane) tea.Cmd {
	return m.runInTerminal("review "+pane.ID, "review", pane.ID)
}

// runInTerminal gives the terminal to another command of berth's, until that ends.
func (m *model) runInTerminal(what string, args ...string) tea.Cmd {
	// The dashboard would hide the command's messages at once, so it shows them itself.
	var stderr strings.Builder
	command := exec.Command(m.Berth, args...)
	command.Stderr = &stderr
	m.focused = false // The reports of the focus stop meanwhile.
	return tea.ExecProcess(command, func(err error) tea.Msg {
		return then(func() {
			var notes []string
			for text := range strings.Lines(stderr.String()) {
				text = strings.TrimPrefix(text, "berth: ")
				if !strings.HasPrefix(text, "detached from ") {
					notes = append(notes, text)
				}
			}
			if len(notes) > 0 {
				m.fail(errors.New(strings.Join(notes, "")))
			} else if err != nil && command.ProcessState == nil { // An exit code is the pane's own.
				m.fail(fmt.Errorf("cannot %s: %w", what, err))
			}
		})
	})
}

func (m *model) interrupt(pane api.Pane) tea.Cmd {
	text := []ui.Line{ui.Plain.Of("Its turn ends where it is. What it has done so far stays.")}
	if pane.Prompt != "" {
		text = append(text, m.theme.Muted.Of("> "+pane.Prompt))
	}
	return m.confirmAction(pane, "Interrupt", text, func() tea.Cmd {
		interrupt := func() (api.Pane, error) { return m.Client.Interrupt(m.ctx, pane.ID) }
		return call(m, "Interrupting "+label(pane), "Interrupted "+label(pane), interrupt, m.markSeen)
	})
}

func (m *model) stop(pane api.Pane) tea.Cmd {
	text := fmt.Sprintf("It is %s. It ends, with the processes that it started.", pane.State)
	if pane.Conversation != "" {
		text += " Its conversation can be resumed."
	}
	return m.confirmAction(pane, "Stop", []ui.Line{ui.Plain.Of(text)}, func() tea.Cmd {
		stop := func() (api.Stopped, error) { return m.Client.Stop(m.ctx, pane.ID) }
		return call(m, "Stopping "+label(pane), "Stopped "+label(pane), stop, nil)
	})
}

// confirmAction asks whether to do something to a pane. The key y does it.
func (m *model) confirmAction(pane api.Pane, verb string, text []ui.Line, do func() tea.Cmd) tea.Cmd {
	d := &dialog{title: verb + " " + label(pane) + "?", text: wrapped(text...), pane: pane, stillValid: sameState}
	d.choices = []choice{{"y", strings.ToLower(verb), do}}
	return m.confirm(d, m.shown)
}

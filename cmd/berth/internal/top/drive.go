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

// call makes a call in the background, and shows its error or else what it did.
// after, if set, hears of the result in either case.
func call[Result any](m *model, doing, did string, do func() (Result, error), after func(Result, error)) tea.Cmd {
	m.say("%s…", doing)
	m.calls++
	return func() tea.Msg {
		result, err := do()
		return step(func() tea.Cmd {
			if m.calls--; err != nil {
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
			return nil
		})
	}
}

// dealtWith keeps a pane from being listed as done for what the person just did.
func (m *model) dealtWith(pane api.Pane, _ error) {
	m.seen[pane.ID] = pane.Since
	m.arrange()
}

func (m *model) jumpsTo(pane api.Pane) bool {
	return m.InTmux && pane.TmuxPane != "" && pane.State != sidecar.Exited
}

func (m *model) attach(pane api.Pane) tea.Cmd {
	if m.jumpsTo(pane) {
		m.quitting = m.Popup
		return call(m, "Jumping to "+label(pane), "Jumped to "+label(pane), func() (api.Pane, error) { return m.Client.Select(m.ctx, pane.ID) }, m.dealtWith)
	}
	return m.lend("attach to "+pane.ID, "attach", pane.ID)
}

func (m *model) browse(pane api.Pane) tea.Cmd {
	return m.lend("browse "+pane.ID, "files", "browse", pane.ID)
}

// lend gives the terminal to another command of berth's, until that ends.
func (m *model) lend(what string, args ...string) tea.Cmd {
	// What the command says would be hidden by the dashboard at once.
	var said strings.Builder
	command := exec.Command(m.Berth, args...)
	command.Stderr = &said
	return tea.ExecProcess(command, func(err error) tea.Msg {
		return then(func() {
			var notes []string
			for text := range strings.Lines(said.String()) {
				if text = strings.TrimPrefix(text, "berth: "); !strings.HasPrefix(text, "detached from ") {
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

func (m *model) prompt(pane api.Pane) tea.Cmd {
	draft := m.drafts[pane.ID]
	delete(m.drafts, pane.ID)
	// An earlier prompt may have come back meanwhile.
	keep := func(text string) { m.drafts[pane.ID] = strings.Trim(m.drafts[pane.ID]+"\n"+text, "\n") }
	m.input = &ui.Input{Label: label(pane), Before: draft, Closed: func(text string, entered bool) tea.Cmd {
		if !entered || strings.TrimSpace(text) == "" {
			keep(text)
			return nil
		}
		doing := "Prompting " + label(pane)
		if m.panes[pane.ID].State != sidecar.Idle {
			doing += ", once it is idle"
		}
		return call(m, doing, "Prompted "+label(pane), func() (api.Prompted, error) {
			return m.Client.Prompt(m.ctx, pane.ID, api.Prompt{Text: text})
		}, func(_ api.Prompted, err error) {
			if err != nil {
				keep(text)
			}
		})
	}}
	return nil
}

func (m *model) answer(pane api.Pane) tea.Cmd {
	reply := func(key, does, did string, allow bool) choice {
		return choice{ui.Hint{Key: key, Does: does}, func() tea.Cmd {
			return call(m, "Answering "+label(pane), did+" "+label(pane), func() (api.Pane, error) {
				return m.Client.AnswerSeen(m.ctx, pane, allow)
			}, func(answered api.Pane, err error) {
				if !allow { // After an allowance the turn goes on, and its end is news.
					m.dealtWith(answered, err)
				}
			})
		}}
	}
	text, choices := ui.Plain.Paragraphs(pane.Question), []choice{reply("y", "allow once", "Allowed", true), reply("n", "deny", "Denied", false)}
	if pane.Choice {
		text, choices = append(text, m.theme.Muted.Of("This takes more than yes or no. Attach to answer it.")), choices[1:]
	}
	return m.confirm(&sheet{title: label(pane) + " asks", text: text, pane: pane, holds: sameMoment, choices: choices}, m.shown)
}

func (m *model) interrupt(pane api.Pane) tea.Cmd {
	text := []ui.Line{ui.Plain.Of("Its turn ends where it is. What it has done so far stays.")}
	if pane.Prompt != "" {
		text = append(text, m.theme.Muted.Of("> "+pane.Prompt))
	}
	return m.confirm(&sheet{
		title: "Interrupt " + label(pane) + "?", text: text, pane: pane, holds: sameMoment,
		choices: []choice{{ui.Hint{Key: "y", Does: "interrupt"}, func() tea.Cmd {
			return call(m, "Interrupting "+label(pane), "Interrupted "+label(pane), func() (api.Pane, error) { return m.Client.Interrupt(m.ctx, pane.ID) }, m.dealtWith)
		}}},
	}, m.shown)
}

func (m *model) stop(pane api.Pane) tea.Cmd {
	text := fmt.Sprintf("It is %s. It ends, with the processes that it started.", pane.State)
	if pane.Conversation != "" {
		text += " Its conversation can be resumed."
	}
	return m.confirm(&sheet{
		title: "Stop " + label(pane) + "?", text: []ui.Line{ui.Plain.Of(text)}, pane: pane, holds: sameMoment,
		choices: []choice{{ui.Hint{Key: "y", Does: "stop"}, func() tea.Cmd {
			return call(m, "Stopping "+label(pane), "Stopped "+label(pane), func() (api.Pane, error) { return m.Client.Stop(m.ctx, pane.ID) }, nil)
		}}},
	}, m.shown)
}

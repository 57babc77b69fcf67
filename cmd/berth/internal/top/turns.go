package top

import (
	"errors"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

// load opens a dialog at once, so that keys typed meanwhile do not reach the list. It then fills the dialog
// with what read returns, or with its error.
func (m *model) load(d *dialog, read func() (fill step, err error)) tea.Cmd {
	m.dialog = d
	d.write(wrapped(m.theme.Muted.Of("Reading…")))
	return func() tea.Msg {
		fill, err := read()
		return step(func() tea.Cmd {
			if m.dialog != d {
				return nil
			}
			if err != nil {
				d.confirms = false
				d.write(wrapped(m.theme.Bad.Paragraphs(err.Error())...))
				return nil
			}
			return fill()
		})
	}
}

func (m *model) diff(pane api.Pane) tea.Cmd { return m.diffOf(pane, 0, 0) }

// diffOf shows the diff of a turn, or with 0 of the last. turns is their number, if it is known.
func (m *model) diffOf(pane api.Pane, turn, turns int) tea.Cmd {
	d := &dialog{title: label(pane), full: true}
	return m.load(d, func() (step, error) {
		patch, err := m.Client.Diff(m.ctx, pane.ID, api.Diff{Origin: m.Origin, Turn: turn})
		return then(func() {
			turns = max(turns, patch.Turn)
			d.title += fmt.Sprintf(" · turn %d of %d", patch.Turn, turns)
			d.write(cached(func(t ui.Theme, width int) []ui.Line {
				if len(patch.Patch) == 0 {
					return t.Muted.Of("This turn changed no file.").Wrap(width)
				}
				return t.Patch(string(patch.Patch), width)
			}))
			d.choices = turnChoices(patch.Turn, turns, func(turn int) tea.Cmd { return m.diffOf(pane, turn, turns) })
		}), err
	})
}

// turnChoices returns the keys that show the turns beside one.
func turnChoices(turn, turns int, show func(turn int) tea.Cmd) (choices []choice) {
	if turn > 1 {
		choices = append(choices, choice{"[", "earlier turn", func() tea.Cmd { return show(turn - 1) }})
	}
	if turn < turns {
		choices = append(choices, choice{"]", "later turn", func() tea.Cmd { return show(turn + 1) }})
	}
	return choices
}

func (m *model) undo(pane api.Pane) tea.Cmd {
	d := &dialog{title: "Undo the last turn of " + label(pane) + "?", confirms: true, pane: pane}
	d.stillValid = func(was, now api.Pane) bool { return sameState(was, now) && was.Conversation == now.Conversation }
	undo := func(key, does string, request api.Undo) choice {
		request.Origin = m.Origin
		return choice{key, does, func() tea.Cmd {
			did := fmt.Sprintf(`Undone; "berth redo %s" brings it back`, pane.ID)
			return call(m, "Undoing", did, func() (api.Rewound, error) {
				return m.Client.Undo(m.ctx, pane.ID, request)
			}, func(result api.Rewound, _ error) { m.warn(result.Warnings) })
		}}
	}
	return m.load(d, func() (_ step, err error) {
		plan, filesErr := m.Client.Undo(m.ctx, pane.ID, api.Undo{Origin: m.Origin, Files: true, DryRun: true})
		if filesErr != nil {
			plan, err = m.Client.Undo(m.ctx, pane.ID, api.Undo{Origin: m.Origin, DryRun: true})
		}
		if err != nil && pane.Conversation == "" { // It has only files to undo.
			err = filesErr
		}
		return func() tea.Cmd {
			d.write(wrapped(planLines(m.theme, plan, filesErr)...))
			d.choices = []choice{undo("y", "undo, keep the files", api.Undo{})}
			switch {
			case plan.FilesOnly && len(plan.Risks) > 0:
				d.choices, d.confirms = nil, false
				return nil
			case plan.FilesOnly:
				d.choices = []choice{undo("f", "undo the files", api.Undo{Files: true, Plan: plan.Plan})}
			case filesErr == nil && len(plan.Changes) == 0:
				d.choices[0].verb = "undo"
			case filesErr == nil && len(plan.Risks) == 0:
				d.choices = append(d.choices, undo("f", "undo with the files", api.Undo{Files: true, Plan: plan.Plan}))
			}
			return m.confirm(d, m.clock())
		}, err
	})
}

func planLines(t ui.Theme, plan api.Rewound, filesErr error) (lines []ui.Line) {
	for _, prompt := range plan.Prompts {
		lines = append(lines, ui.Bold.Paragraphs("> "+strings.ReplaceAll(prompt, "\n", "\n  "))...)
	}
	lines = append(lines, nil)
	switch {
	case filesErr != nil:
		why := strings.TrimPrefix(filesErr.Error(), "cannot undo "+plan.ID+": ")
		return append(lines, t.Muted.Of("The files stay: "+why))
	case len(plan.Changes) > 0:
		lines = append(lines, t.Muted.Of("With the files, these would be:"))
	case len(plan.Left) == 0:
		return append(lines, t.Muted.Of("The agent changed no file."))
	}
	for _, change := range plan.Changes {
		verb := t.Alarm.Of(fmt.Sprintf("  %-9s", change.Verb("reverted")))
		lines = append(lines, ui.Join(verb, ui.Plain.Of(change.Path), t.Muted.Of("  "+change.Call)))
	}
	for _, left := range plan.Left {
		lines = append(lines, t.Bad.Of("Cannot be taken back: "+left.String()))
	}
	for _, risk := range plan.Risks {
		lines = append(lines, t.Bad.Of("At stake: "+risk))
	}
	if len(plan.Risks) > 0 {
		advice := fmt.Sprintf(`So only "berth undo %s --files --force" reverts them.`, plan.ID)
		lines = append(lines, t.Muted.Of(advice))
	}
	return lines
}

func (m *model) fork(pane api.Pane) tea.Cmd {
	return call(m, "Forking "+label(pane), "Forked", func() (api.Launched, error) {
		return m.Client.Fork(m.ctx, pane.ID, api.Fork{Origin: m.Origin, Place: api.InSplit})
	}, func(fork api.Launched, err error) {
		if err == nil && !m.note.failed {
			m.say("Forked %s into %s.", label(pane), fork.ID)
			m.warn(fork.Warnings)
		}
	})
}

func (m *model) warn(warnings []string) {
	if len(warnings) > 0 {
		m.quitting = false
		m.fail(errors.New("warning: " + strings.Join(warnings, "; ")))
	}
}

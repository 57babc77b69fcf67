package top

import (
	"errors"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

// This file is the keys that work on a conversation's turns.

// load opens a sheet at once, so that keys typed meanwhile stay out of the
// list, and fills it with what read returns, or with its error.
func (m *model) load(s *sheet, read func() (fill step, err error)) tea.Cmd {
	m.sheet = s
	s.write(m.theme.Muted.Of("Reading…"))
	return func() tea.Msg {
		fill, err := read()
		return step(func() tea.Cmd {
			if m.sheet != s {
				return nil
			}
			if err != nil {
				s.grave = false
				s.write(m.theme.Bad.Paragraphs(err.Error())...)
				return nil
			}
			return fill()
		})
	}
}

func (m *model) diff(pane api.Pane) tea.Cmd { return m.diffOf(pane, 0, 0) }

// diffOf shows one of so many turns, or with 0 the last.
func (m *model) diffOf(pane api.Pane, turn, turns int) tea.Cmd {
	s, t := &sheet{title: label(pane), full: true}, m.theme
	return m.load(s, func() (step, error) {
		patch, err := m.Client.Diff(m.ctx, pane.ID, api.Diff{Origin: m.Origin, Turn: turn})
		text := patchLines(t, string(patch.Patch))
		return then(func() {
			turns = max(turns, patch.Turn)
			s.title += fmt.Sprintf(" · turn %d of %d", patch.Turn, turns)
			s.write(text...)
			if patch.Turn > 1 {
				s.choices = append(s.choices, choice{ui.Hint{Key: "[", Does: "earlier turn"}, func() tea.Cmd { return m.diffOf(pane, patch.Turn-1, turns) }})
			}
			if patch.Turn < turns {
				s.choices = append(s.choices, choice{ui.Hint{Key: "]", Does: "later turn"}, func() tea.Cmd { return m.diffOf(pane, patch.Turn+1, turns) }})
			}
		}), err
	})
}

// patchLines colours a patch here, since in git's own colours a file's text
// could not be told from git's sequences.
func patchLines(t ui.Theme, patch string) []ui.Line {
	if patch == "" {
		return []ui.Line{t.Muted.Of("This turn changed no file.")}
	}
	lines, inHunk := ui.Plain.Paragraphs(patch), false
	for _, l := range lines {
		switch text := l[0].Text; {
		case strings.HasPrefix(text, "diff "):
			l[0].Style, inHunk = ui.Bold, false
		case strings.HasPrefix(text, "@@"):
			l[0].Style, inHunk = t.Accent, true
		case !inHunk:
			l[0].Style = t.Muted
		case strings.HasPrefix(text, "+"):
			l[0].Style = t.Good
		case strings.HasPrefix(text, "-"):
			l[0].Style = t.Bad
		}
	}
	return lines
}

func (m *model) undo(pane api.Pane) tea.Cmd {
	s := &sheet{title: "Undo the last turn of " + label(pane) + "?", grave: true, pane: pane, holds: func(then, now api.Pane) bool {
		return sameMoment(then, now) && then.Conversation == now.Conversation
	}}
	undo := func(key, does string, request api.Undo) choice {
		request.Origin = m.Origin
		return choice{ui.Hint{Key: key, Does: does}, func() tea.Cmd {
			return call(m, "Undoing", fmt.Sprintf(`Undone; "berth redo %s" brings it back`, pane.ID), func() (api.Rewound, error) {
				return m.Client.Undo(m.ctx, pane.ID, request)
			}, func(result api.Rewound, _ error) { m.warn(result.Warnings) })
		}}
	}
	return m.load(s, func() (_ step, err error) {
		plan, filesFault := m.Client.Undo(m.ctx, pane.ID, api.Undo{Origin: m.Origin, Files: true, DryRun: true})
		if filesFault != nil {
			plan, err = m.Client.Undo(m.ctx, pane.ID, api.Undo{Origin: m.Origin, DryRun: true})
		}
		return func() tea.Cmd {
			s.write(planLines(m.theme, plan, filesFault)...)
			switch {
			case filesFault == nil && len(plan.Changes) == 0:
				s.choices = []choice{undo("y", "undo", api.Undo{})}
			case filesFault == nil && len(plan.Risks) == 0:
				s.choices = []choice{undo("y", "undo, keep the files", api.Undo{}), undo("f", "undo with the files", api.Undo{Files: true, Plan: plan.Plan})}
			default:
				s.choices = []choice{undo("y", "undo, keep the files", api.Undo{})}
			}
			return m.confirm(s, m.clock())
		}, err
	})
}

func planLines(t ui.Theme, plan api.Rewound, filesFault error) (lines []ui.Line) {
	for _, prompt := range plan.Prompts {
		lines = append(lines, ui.Bold.Paragraphs("> "+strings.ReplaceAll(prompt, "\n", "\n  "))...)
	}
	switch lines = append(lines, nil); {
	case filesFault != nil:
		return append(lines, t.Muted.Of("The files stay: "+strings.TrimPrefix(filesFault.Error(), "cannot undo "+plan.ID+": ")))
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
		lines = append(lines, t.Muted.Of(fmt.Sprintf(`So only "berth undo %s --files --force" reverts them.`, plan.ID)))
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

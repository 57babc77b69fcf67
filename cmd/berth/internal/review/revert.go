package review

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/patch"
	"github.com/berth/berth/supervisor/api"
)

func (m *model) askToRevert() {
	here := m.current()
	if here.hunk < 0 {
		m.say("Move into a hunk to revert it.")
		return
	}
	f := m.files[here.file]
	hunk := f.Hunks[here.hunk]
	text := fmt.Sprintf("Revert this hunk of %s (+%d -%d)?", f.New.Path,
		hunk.Count(patch.Added), hunk.Count(patch.Removed))
	if f.Added {
		text += " That removes the file."
	}
	m.question = question{text: text, verb: "revert", wholeHunk: true, do: func() tea.Cmd { return m.revert(f, hunk) }}
}

func (m *model) revert(f *file, hunk patch.Hunk) tea.Cmd {
	m.changing++
	return func() tea.Msg {
		done, err := m.Client.RevertHunk(m.ctx, m.sender.pane, api.RevertHunk{
			Origin: m.Origin, Hunk: []byte(f.Only(hunk)),
		})
		return step(func() tea.Cmd {
			m.changing--
			if !m.report(err) {
				return nil
			}
			m.say("Reverted a hunk of %s. u takes that back.", f.New.Path)
			m.allowRestore(done)
			return m.reload(!m.since.IsZero())
		})
	}
}

// allowRestore lets the key u take a revert back. If that fails, as while the agent works, it can be tried again.
func (m *model) allowRestore(done sidecar.RevertedHunk) {
	m.takeBack = append(m.takeBack, func() tea.Cmd {
		m.changing++
		return func() tea.Msg {
			err := m.Client.RestoreHunk(m.ctx, m.sender.pane, api.RestoreHunk{Origin: m.Origin, RevertedHunk: done})
			return step(func() tea.Cmd {
				m.changing--
				if !m.report(err) {
					m.allowRestore(done)
					return nil
				}
				m.say("Put the hunk of %s back.", done.Path)
				return m.reload(!m.since.IsZero())
			})
		}
	})
}

func (m *model) takeBackLast() tea.Cmd {
	if m.changing > 0 {
		return nil // What is under way comes first, and is not on the list yet.
	}
	if len(m.takeBack) == 0 {
		m.say("There is nothing to take back.")
		return nil
	}
	last := m.takeBack[len(m.takeBack)-1]
	m.takeBack = m.takeBack[:len(m.takeBack)-1]
	return last()
}

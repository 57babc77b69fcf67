package move

import (
	"crypto/rand"
	"fmt"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/machine"
)

// This file has the steps that several moves share. A step that takes arguments
// needs none to be undone.

// halt ends the pane's program, and leaves its terminals attached. Its inverse starts the program again.
func halt() step {
	return step{name: "end the program", do: (*move).halt, undo: (*move).restart}
}

func (m *move) halt() error {
	if err := m.writeIntent(); err != nil || !m.record.Live() {
		return err
	}
	status, err := m.Monitor.Sidecar(m.record.Pane).Halt(m.ctx)
	if err != nil {
		return err
	}
	m.halted = true
	m.record, err = m.Panes.AwaitStatus(m.ctx, m.record.Pane, status)
	m.record.Status.Answered = "" // The transcript is whole now, so no reader need wait for an answer.
	return err
}

func (m *move) restart() (note string, _ error) {
	if !m.halted {
		return "", nil
	}
	m.halted = false
	back := m.relaunchOf(launch.Back, m.record, "")
	back.AwaitReady, back.Site.From.Attach, back.Site.From.Caller = m.record.IsAgent(), false, access.Person
	if _, err := m.Launch(back); err == nil {
		return m.record.Pane + " is back as it was", nil
	}
	if m.isDisconnected() {
		return "", nil
	}
	_, _, err := m.Monitor.Stop(m.ctx, m.record)
	return fmt.Sprintf(`%s has exited, and "berth resume %[1]s" goes on as it was`, m.record.Pane), err
}

// copyConversation makes the next launch's conversation with makeCopy. Its inverse deletes the copy.
func copyConversation(makeCopy func() (launchspec.Conversation, error)) step {
	return step{
		name: "copy the conversation",
		do: func(m *move) error {
			made, err := makeCopy()
			if err != nil {
				return err
			}
			m.intent.Made = made
			m.goOnWith(made)
			return m.writeIntent()
		},
		undo: func(m *move) (string, error) {
			if m.past != nil {
				m.past.Discard(m.intent.Made)
			}
			return "", nil
		},
	}
}

// addWorktree moves the next launch into a new git worktree. Its inverse removes the
// worktree, and keeps copies of any files that were changed in it.
func addWorktree(w sidecar.NewWorktree) step {
	return step{name: "add the worktree", undo: (*move).discardWorktree, do: func(m *move) (err error) {
		// A recovery finds the worktree by its id, so what worktreeID reads must be on the disk first.
		if m.record.Opening {
			err = m.Panes.Save(m.record.Pane)
		} else {
			m.intent.Worktree, m.intent.Worktrees = rand.Text(), m.record.Worktrees
			err = m.writeIntent()
		}
		if err != nil {
			return err
		}
		w.ID, w.Dir = m.worktreeID(), m.next.Record.Dir
		made, err := machine.AddWorktree.Call(m.ctx, m.site, sidecar.Worktree{NewWorktree: w, Environ: m.site.Environ})
		if made.InUse != "" {
			return &BranchInUse{made.InUse, err}
		} else if err != nil {
			return err
		}
		m.next.Record, m.warnings = m.next.Record.InWorktree(made.Top, made.Dir), made.Warnings
		// A pane that was named after origin/feature is named after feature.
		if m.record.Opening && m.record.Name == w.Branch && m.Panes.CheckName(made.Branch, m.record.Pane) == nil {
			m.next.Record.Name = made.Branch
		}
		return nil
	}}
}

// A BranchInUse occurs when the branch for a new worktree is checked out already.
type BranchInUse struct {
	// Checkout is the folder that has it.
	Checkout string
	error
}

// worktreeID returns the id of the worktree that the move may have made. A new pane
// has no intent, so the id of its first worktree follows from its record.
func (m *move) worktreeID() string {
	if m.record.Opening {
		return fmt.Sprintf("%s-%d", m.record.Pane, m.record.Created.UnixNano())
	}
	return m.intent.Worktree
}

func (m *move) discardWorktree() (note string, _ error) {
	failed := sidecar.FailedLaunch{ID: m.worktreeID(), Pane: m.record.Pane}
	if failed.ID == "" {
		return "", nil
	}
	if !m.recovering { // Without an environment, the git that made the worktree removes it.
		failed.Environ = m.site.Environ
	}
	saved, err := machine.DiscardWorktree.Call(m.ctx, m.site, failed)
	if hosts.IsUnreachable(err) {
		m.disconnected = true // The pane must stay, since only its record leads to the worktree.
	} else if err != nil {
		m.Log.Warn("launch.worktree_left", "error", err)
	}
	if len(saved) > 0 {
		note = "the files of its worktree are kept for seven days in " + saved[0].Path
	}
	return note, err
}

// startProgram makes the next launch. It is the last step: the move is made at the moment
// that the program starts. Its inverse puts back the record, which a launch writes first.
func startProgram() step {
	return step{
		name: "start the program",
		do: func(m *move) (err error) {
			m.launched, err = m.Launch(m.next)
			m.launched.Warnings = append(m.warnings, m.launched.Warnings...)
			return err
		},
		undo: func(m *move) (string, error) {
			if !m.recovering { // A launch that fails puts the record back by itself.
				return "", nil
			}
			return "", m.Panes.PutBack(m.record.Pane)
		},
	}
}

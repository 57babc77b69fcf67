package move

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/joined"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/layout"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
)

// Fork starts a new conversation from a pane's finished turns, in that pane or in a new one.
func (mover *Mover) Fork(
	ctx context.Context, c access.Caller, target records.Record, request api.Fork,
) (api.Launched, error) {
	if !slices.Contains([]api.Place{api.InPlace, api.InSplit, api.InTab}, request.Place) {
		return api.Launched{}, api.Errorf(api.Invalid,
			"a fork runs in place, in a split or in a tab, not in %q", request.Place)
	}
	if err := panes.CheckPrintable("branch", request.Worktree); err != nil {
		return api.Launched{}, err
	}
	m, err := mover.beginWithConversation(ctx, c, target.Pane, request.Origin)
	if err != nil {
		return api.Launched{}, err
	}
	defer m.end()
	worktree := sidecar.NewWorktree{Branch: request.Worktree, Carry: request.Worktree != "", Sibling: true}
	beside := Creation{Near: m.record, Opening: layout.Opening{Tab: request.Place == api.InTab}, Worktree: worktree}
	switch {
	case request.Profile != "" && request.Profile != m.record.Profile:
		err = m.forkToProfile(request.Profile, beside)
	case request.Place == api.InPlace && request.Profile == "":
		err = m.forkInPlace(worktree)
	default:
		m.describeFork(m.record)
		err = m.openFork(copyConversation(m.copyFinishedTurns), beside)
	}
	return m.launched, err
}

func (m *move) forkInPlace(worktree sidecar.NewWorktree) error {
	m.next.Record = m.record
	steps := []step{prepare("check the fork", m.checkForkInPlace)}
	if worktree.Branch != "" {
		steps = append(steps, addWorktree(worktree))
	}
	return m.run(append(steps,
		prepare("rehearse the fork", m.rehearseFork),
		halt(),
		prepare("describe the launch", func() error {
			parent, next := m.record.Status.Conversation, m.next.Record
			next.Lineage = next.Lineage.With("parent", parent, m.record.Dir)
			next.Lineage.Undone = nil
			m.next = m.relaunchOf(launch.Fork, next, "fork of "+parent.ID)
			return nil
		}),
		copyConversation(m.copyFinishedTurns),
		startProgram(),
	)...)
}

// describeFork sets the next launch to one in a new pane, which runs as like does.
func (m *move) describeFork(like records.Record) {
	next := like.Sibling()
	next.Lineage = records.Lineage{Earlier: m.record.Lineage.Earlier}.
		With("parent", m.record.Status.Conversation, m.record.Dir)
	next.Lineage.Earlier, next.Lineage.Notes = like.Lineage.Earlier, like.Lineage.Notes
	m.next = m.relaunchOf(launch.Fork, next, "")
	m.next.ArgsOf = m.record.Pane
}

func (m *move) openFork(conversation step, beside Creation) error {
	m.intent.Beside = true
	if err := m.run(conversation, createPane(beside)); err != nil {
		return err
	}
	// The fork's record has the copy as its agent has named it.
	if fork, ok := m.Panes.Get(m.launched.ID); ok {
		m.Panes.NoteFork(m.record.Pane, fork)
	}
	return nil
}

func (m *move) checkForkInPlace() error {
	if err := m.checkIdle(); err != nil {
		return fmt.Errorf("%w; with --split it goes on beside the fork", err)
	}
	transcript, err := m.past.Read(m.record.Status)
	if err == nil {
		err = transcript.CanRewind(len(transcript.Turns))
	}
	if err != nil {
		return err
	}
	return m.rehearse(m.record)
}

// rehearseFork rehearses the next launch. The conversation is copied only once the
// agent has ended, so a copy that the agent would make itself stands in for it.
func (m *move) rehearseFork() error {
	trial := m.next.Record
	if c := &trial.Status.Conversation; c.Saved {
		c.ID, c.ForkOf, c.Saved = "", c.ID, false
	}
	return m.rehearse(trial)
}

func (m *move) copyFinishedTurns() (launchspec.Conversation, error) {
	transcript, err := m.past.Read(m.record.Status)
	if err != nil {
		return launchspec.Conversation{}, err
	}
	finished := slices.DeleteFunc(slices.Clone(transcript.Turns), func(turn sidecar.PastTurn) bool {
		return turn.NoReply || m.isRunning(turn)
	})
	return transcript.Rewind(len(finished))
}

// isRunning reports whether the pane's agent is still at work on a turn.
func (m *move) isRunning(turn sidecar.PastTurn) bool {
	return m.record.Live() && !m.halted && !joined.IsBefore(turn.At, m.record.Status.LastIdle)
}

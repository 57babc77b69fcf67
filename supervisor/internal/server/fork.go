package server

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

func (s *server) fork(ctx context.Context, c caller, target records.Record, request api.Fork) (api.Launched, error) {
	if !slices.Contains([]api.Place{api.InPlace, api.InSplit, api.InTab}, request.Place) {
		return api.Launched{}, api.Errorf(api.Invalid, "a fork runs in place, in a split or in a tab, not in %q", request.Place)
	}
	if err := checkBranch(request.Worktree); err != nil {
		return api.Launched{}, err
	}
	m, err := s.begin(ctx, c, target.Pane, request.Origin)
	if err != nil {
		return api.Launched{}, err
	}
	defer m.done()
	past, err := m.past()
	if err != nil {
		return api.Launched{}, err
	}
	if request.Place != api.InPlace {
		return m.forkBeside(past, request)
	}
	if err := m.busy(); err != nil {
		return api.Launched{}, fmt.Errorf("%w; with --split it goes on beside the fork", err)
	}
	return m.forkInPlace(past, request.Worktree)
}

// copyConversation makes a conversation of the pane's finished turns.
func (m *move) copyConversation(past machine.Past) (launchspec.Conversation, error) {
	status := m.record.Status
	transcript, err := past.Read(status)
	if err != nil {
		return launchspec.Conversation{}, err
	}
	turns := slices.DeleteFunc(transcript.Turns(), func(turn sidecar.PastTurn) bool { return turn.Void })
	if m.record.Live() && !m.halted {
		// A transcript's times are in milliseconds.
		turns = slices.DeleteFunc(turns, func(turn sidecar.PastTurn) bool { return !turn.At.Before(status.Rested.Truncate(time.Millisecond)) })
	}
	return transcript.Cut(len(turns))
}

func (m *move) forkInPlace(past machine.Past, branch string) (launched api.Launched, err error) {
	next := m.record
	transcript, err := past.Read(m.record.Status)
	if err == nil {
		err = past.CanCut(transcript, len(transcript.Turns()))
	}
	if err != nil {
		return launched, err
	}
	if err := m.rehearse(next); err != nil {
		return launched, err
	}
	var worktreeID string
	if branch != "" {
		worktreeID = rand.Text()
		next, err = m.enterWorktree(sidecar.NewWorktree{ID: worktreeID, Branch: branch, Carry: true})
	}
	if err == nil {
		err = m.halt()
	}
	var child launchspec.Conversation
	if err == nil {
		child, err = m.copyConversation(past)
	}
	if err == nil {
		err = m.intend(func(intent *records.Move) { intent.Made = child })
	}
	if err == nil {
		parent := m.record.Status.Conversation
		next.Lineage = next.Lineage.With("parent", parent, m.record.Dir)
		next.Lineage.Undone = nil
		if launched, err = m.relaunch("fork", next, child, "fork of "+parent.ID); err == nil {
			return launched, nil
		}
	}
	past.Discard(child)
	if worktreeID != "" {
		err = m.discardWorktree(m.from.site, m.record.Pane, worktreeID, err)
	}
	return launched, m.back(err)
}

// enterWorktree returns the pane's record in a new worktree, and refuses while the
// agent still runs if its fork could not be launched there.
func (m *move) enterWorktree(w sidecar.NewWorktree) (records.Record, error) {
	err := m.intend(func(intent *records.Move) { intent.Worktree, intent.Worktrees = w.ID, m.record.Worktrees })
	if err != nil {
		return m.record, err
	}
	next, err := addWorktree(m.ctx, m.from.site, m.record, w)
	if err != nil {
		return next, err
	}
	// The copy is made only once the agent has ended, so a fork that is yet to be made stands in.
	trial := next
	if c := &trial.Status.Conversation; c.Saved {
		c.ID, c.ForkOf, c.Saved = "", c.ID, false
	}
	return next, m.rehearse(trial)
}

func (m *move) forkBeside(past machine.Past, request api.Fork) (launched api.Launched, err error) {
	next := heirOf(m.record)
	next.Lineage = next.Lineage.With("parent", m.record.Status.Conversation, m.record.Dir)
	child, err := m.copyConversation(past)
	if err != nil {
		return launched, err
	}
	err = m.intend(func(intent *records.Move) { intent.Made, intent.Beside = child, true })
	if err == nil {
		l := launch{path: "fork", from: m.from, record: next, conversation: child, again: true, prove: true, argsOf: m.record.Pane}
		l.near, l.opening.tab, l.announce = m.record, request.Place == api.InTab, m.announce
		launched, err = m.createIn(l, sidecar.NewWorktree{Branch: request.Worktree, Carry: true})
	}
	if err != nil {
		past.Discard(child)
		return launched, err
	}
	if forked, ok := m.panes.get(launched.ID); ok {
		m.noteFork(forked)
	}
	return launched, nil
}

// noteFork takes the copy from the fork's record, since its agent may have named it.
func (m *move) noteFork(fork records.Record) {
	_, _ = m.panes.update(m.record.Pane, func(r *records.Record) { r.Lineage = r.Lineage.With("fork", fork.Status.Conversation, fork.Dir) })
}

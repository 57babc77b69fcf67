package server

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

// firstWorktreeID is the id of the worktree that a pane may be opened in. A recovery
// can work it out from the record.
func firstWorktreeID(record records.Record) string {
	return fmt.Sprintf("%s-%d", record.Pane, record.Created.UnixNano())
}

// addWorktree returns the record in a new git worktree of its folder's repository.
// The record on disk must lead to the worktree's id by then.
func addWorktree(ctx context.Context, on site, record records.Record, w sidecar.NewWorktree) (records.Record, error) {
	w.Dir = record.Dir
	made, err := machine.AddWorktree.Call(ctx, on.link, machine.Worktree{NewWorktree: w, Environ: on.Environ})
	if err == nil {
		record = record.Apart()
		record.Dir, record.Worktrees = made.Dir, append(slices.Clip(record.Worktrees), made.Top)
	}
	return record, err
}

// discardWorktree takes back the worktree of a launch that failed. It returns the
// cause of that, with what the person needs to know of anything that is left.
func (s *server) discardWorktree(on site, pane, id string, cause error) error {
	failed := machine.FailedLaunch{Environ: on.Environ, ID: id, Pane: pane}
	saved, err := machine.DiscardWorktree.Call(context.WithoutCancel(s.life), on.link, failed)
	for _, files := range saved {
		cause = fmt.Errorf("%w; the files of its worktree are kept for seven days in %s", cause, files.Path)
	}
	switch {
	case err == nil, hosts.IsUnreachable(err) && hosts.IsUnreachable(cause):
		return cause
	case !hosts.IsUnreachable(err):
		s.log.Warn("launch.worktree_left", "error", err)
	}
	return errors.Join(cause, err)
}

// launchInWorktree makes the first launch of a pane in a new worktree, which is gone
// again if the launch fails.
func (s *server) launchInWorktree(l launch, w sidecar.NewWorktree) (launched api.Launched, err error) {
	pane, on := l.record.Pane, l.from.site
	w.ID = firstWorktreeID(l.record)
	_, draft, err := l.draft()
	if err != nil {
		return launched, err
	}
	// An agent that exits as it starts is a launch that failed.
	l.prove = draft.Kind.IsAgent()
	if err := s.panes.save(pane); err != nil {
		return launched, err
	}
	l.record, err = addWorktree(context.WithoutCancel(s.life), on, l.record, w)
	if err == nil {
		launched, err = s.launchNear(l)
	}
	if err == nil || errors.Is(err, errUnsure) {
		return launched, err
	}
	err = s.discardWorktree(on, pane, w.ID, err)
	if on.link.Name != "" && on.link.Dropped(s.life) {
		// The pane stays until its host is back, since only its record leads to the worktree.
		go s.follow(pane)
		go s.recoverHosted(s.link(on.link.Name), pane)
		return launched, fmt.Errorf("%w; once it is back, %w", hosts.Lost(on.link.Name), errUnsure)
	}
	return launched, err
}

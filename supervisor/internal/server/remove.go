package server

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

// remove forgets an exited pane, with the worktrees and checkpoints that no
// other pane has a use for.
func (s *server) remove(ctx context.Context, c caller, target records.Record, given api.Origin) (api.Pane, error) {
	target, done, err := s.panes.take(ctx, target.Pane)
	if err != nil {
		return api.Pane{}, err
	}
	defer done()
	if target.Unreachable {
		return api.Pane{}, fmt.Errorf(`it may still run on the host %s, which is unreachable; if that is gone for good, run "berth host forget %[1]s"`, target.Host)
	}
	if target.Live() {
		return api.Pane{}, fmt.Errorf(`it is %s; run "berth stop %s" first`, target.Status.State, target.Pane)
	}
	from := origin{site: site{link: s.link(target.Host)}}
	// A host that is down keeps only a pane with worktrees, which may hold work.
	if len(target.Worktrees) > 0 {
		if from, err = s.originFor(ctx, c, target, given); err != nil {
			return api.Pane{}, err
		}
	} else if target.Host != "" && len(given.Environ) > 0 {
		_, _ = s.originFor(ctx, c, target, given)
	}
	for _, top := range target.Worktrees {
		if err := s.dropWorktree(ctx, top, s.neighbours(target), from.site); err != nil {
			return api.Pane{}, err
		}
	}
	s.panes.store.NoteFolders(target)
	if err := s.panes.remove(target.Pane); err != nil {
		return api.Pane{}, err
	}
	if s.panes.knowsAll() {
		if _, err := machine.Tidy.Call(ctx, from.site.link, remainsOf(target, s.neighbours(target))); err != nil {
			s.log.Warn("supervisor.prune_failed", "error", err)
		}
	}
	return s.view(c, target), nil
}

// neighbours returns the other panes of a pane's machine.
func (s *server) neighbours(pane records.Record) []records.Record {
	return slices.DeleteFunc(s.panes.all(), func(r records.Record) bool { return r.Pane == pane.Pane || r.Host != pane.Host })
}

func remainsOf(pane records.Record, others []records.Record) machine.Remains {
	remains := machine.Remains{Pane: pane.Pane, Conversations: pane.Conversations()}
	for _, record := range others {
		for _, used := range record.Conversations() {
			remains.Conversations = slices.DeleteFunc(remains.Conversations, func(c launchspec.Conversation) bool { return c.Transcript == used.Transcript })
		}
		remains.Panes, remains.Dirs = append(remains.Panes, record.Pane), append(remains.Dirs, record.Dir)
		remains.Dirs = append(remains.Dirs, record.Lineage.Dirs()...)
		if record.Live() {
			remains.Builds = append(remains.Builds, record.Launch.Binary)
		}
	}
	return remains
}

package server

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

// remove forgets an exited pane, with the worktrees and checkpoints that no
// other pane has a use for.
func (s *server) remove(ctx context.Context, c caller, target records.Record, request api.Remove) (api.Removed, error) {
	if request.Force && c.IsAgent() {
		return api.Removed{}, api.Errorf(api.Denied, "only the person may delete unsaved work; leave out --force")
	}
	target, done, err := s.panes.take(ctx, target.Pane)
	if err != nil {
		return api.Removed{}, err
	}
	defer done()
	if target.Unreachable {
		return api.Removed{}, fmt.Errorf(`it may still run on the host %s, which is unreachable; `+
			`if that is gone for good, run "berth host forget %[1]s"`, target.Host)
	}
	if target.Live() {
		return api.Removed{}, fmt.Errorf(`it is %s; run "berth stop %s" first`, target.Status.State, target.Pane)
	}
	on := site{link: s.link(target.Host)}
	if len(target.Worktrees) > 0 || target.Host != "" && len(request.Environ) > 0 {
		from, err := s.originFor(ctx, c, target, request.Origin)
		// A host that is down keeps only a pane with worktrees, which may hold work.
		if err == nil {
			on = from.site
		} else if len(target.Worktrees) > 0 {
			return api.Removed{}, err
		}
	}
	removed, err := s.removeFiles(ctx, on, target, request.Force)
	if err != nil {
		return api.Removed{}, err
	}
	s.panes.store.NoteFolders(target)
	if err := s.panes.remove(target.Pane); err != nil {
		return api.Removed{}, err
	}
	if s.panes.knowsAll() {
		if _, err := machine.Tidy.Call(ctx, on.link, remainsOf(target, s.neighbours(target))); err != nil {
			s.log.Warn("supervisor.prune_failed", "error", err)
		}
	}
	removed.Pane = s.view(c, target)
	return removed, nil
}

// removeFiles removes a pane's worktrees, or leaves one to another pane that works in it.
func (s *server) removeFiles(
	ctx context.Context, on site, pane records.Record, force bool,
) (removed api.Removed, err error) {
	removal := sidecar.Removal{Pane: pane.Pane, Dir: pane.Dir, Environ: on.Environ, Force: force}
	// A pane that has handed its conversation on never runs again.
	others := slices.DeleteFunc(s.neighbours(pane), func(r records.Record) bool { return r.Lineage.HandedTo != "" })
	for _, top := range pane.Worktrees {
		i := slices.IndexFunc(others, func(r records.Record) bool { return strings.HasPrefix(r.Dir+"/", top+"/") })
		if i < 0 {
			removal.Worktrees = append(removal.Worktrees, top)
		} else {
			removed.Worktrees = append(removed.Worktrees, api.WorktreeInUse{Path: top, Pane: others[i].Pane})
		}
	}
	removed.Kept, err = machine.RemoveFiles.Call(ctx, on.link, removal)
	if hosts.IsUnreachable(err) && len(pane.Worktrees) == 0 {
		return removed, nil // The host's next tidy keeps the copies that undo made.
	} else if err != nil {
		return removed, err
	}
	for _, used := range removed.Worktrees {
		err := s.panes.updateBetweenMoves(ctx, used.Pane, func(r *records.Record) {
			r.Worktrees = append(slices.Clip(r.Worktrees), used.Path)
		})
		if err != nil {
			return removed, err
		}
	}
	return removed, nil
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
		remains.Dirs = slices.Concat(remains.Dirs, record.Visited, record.Lineage.Dirs())
		if record.Live() {
			remains.Builds = append(remains.Builds, record.Launch.Binary)
		}
	}
	return remains
}

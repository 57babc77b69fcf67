package server

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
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
	if target.Live() {
		return api.Pane{}, fmt.Errorf(`it is %s; run "berth stop %s" first`, target.Status.State, target.Pane)
	}
	others := slices.DeleteFunc(s.panes.all(), func(r records.Record) bool { return r.Pane == target.Pane })
	for _, top := range target.Worktrees {
		if err := s.dropWorktree(ctx, top, others, given); err != nil {
			return api.Pane{}, err
		}
	}
	if err := s.panes.remove(target.Pane); err != nil {
		return api.Pane{}, err
	}
	var inUse []string
	for _, record := range s.panes.all() {
		inUse = append(inUse, record.Dir)
		for _, branch := range record.Lineage.Branches {
			inUse = append(inUse, branch.Dir)
		}
	}
	if err := sidecar.PruneCheckpoints(s.home, inUse); err != nil {
		s.log.Warn("supervisor.prune_failed", "error", err)
	}
	return s.view(c, target), nil
}

package server

import (
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

// addWorktree moves a record into a new git worktree on that branch, or with ""
// does nothing. unmake removes the worktree again, unless it holds work.
func (s *server) addWorktree(ctx context.Context, from origin, record *records.Record, branch string, carry bool) (unmake func(), err error) {
	if branch == "" {
		return func() {}, nil
	}
	top, dir, err := sidecar.AddWorktree(ctx, s.home, from.Environ, record.Dir, branch, carry)
	if err != nil {
		return nil, err
	}
	record.Dir, record.Worktrees = dir, append(slices.Clip(record.Worktrees), top)
	return func() {
		if err := sidecar.RemoveWorktree(context.WithoutCancel(ctx), from.Environ, top); err != nil {
			s.log.Warn("launch.worktree_left", "error", err)
		}
	}, nil
}

// dropWorktree removes a worktree, or leaves it to another pane that works in it.
func (s *server) dropWorktree(ctx context.Context, top string, others []records.Record, given api.Origin) error {
	i := slices.IndexFunc(others, func(r records.Record) bool { return strings.HasPrefix(r.Dir+"/", top+"/") })
	if i < 0 {
		return sidecar.RemoveWorktree(ctx, given.Environ, top)
	}
	_, err := s.panes.update(others[i].Pane, func(r *records.Record) { r.Worktrees = append(slices.Clip(r.Worktrees), top) })
	return err
}

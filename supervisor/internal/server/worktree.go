package server

import (
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

// addWorktree moves a record into a new git worktree on that branch, or with ""
// does nothing. unmake removes the worktree again, unless it holds work.
func (s *server) addWorktree(ctx context.Context, from origin, record *records.Record, branch string, carry bool) (unmake func(), err error) {
	if branch == "" {
		return func() {}, nil
	}
	made, err := machine.AddWorktree.Call(ctx, from.site.link, machine.Worktree{Environ: from.site.Environ, Dir: record.Dir, Branch: branch, Carry: carry})
	if err != nil {
		return nil, err
	}
	record.Dir, record.Worktrees = made.Dir, append(slices.Clip(record.Worktrees), made.Top)
	return func() {
		if _, err := machine.RemoveWorktree.Call(context.WithoutCancel(ctx), from.site.link, made); err != nil {
			s.log.Warn("launch.worktree_left", "error", err)
		}
	}, nil
}

// dropWorktree removes a worktree, or leaves it to another pane that works in it.
func (s *server) dropWorktree(ctx context.Context, top string, others []records.Record, on site) error {
	i := slices.IndexFunc(others, func(r records.Record) bool { return strings.HasPrefix(r.Dir+"/", top+"/") })
	if i < 0 {
		_, err := machine.RemoveWorktree.Call(ctx, on.link, machine.Worktree{Environ: on.Environ, Top: top})
		return err
	}
	_, err := s.panes.update(others[i].Pane, func(r *records.Record) { r.Worktrees = append(slices.Clip(r.Worktrees), top) })
	return err
}

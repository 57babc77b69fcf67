package machine

import (
	"context"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/hosts"
)

// A Worktree is one to make, or one that was made.
type Worktree struct {
	sidecar.NewWorktree
	Environ launchspec.Environ
	Top     string
}

// AddWorktree is [sidecar.AddWorktree].
var AddWorktree = hosts.Op[Worktree, Worktree]{
	Name: "add-worktree",
	Do: func(ctx context.Context, h home.Home, w Worktree) (made Worktree, err error) {
		made.Top, made.Dir, err = sidecar.AddWorktree(ctx, h, w.Environ, w.NewWorktree)
		return made, err
	},
}

// A FailedLaunch is a launch in a pane, with the id of the worktree that it may have made.
type FailedLaunch struct {
	Environ  launchspec.Environ
	ID, Pane string
}

// DiscardWorktree is [sidecar.DiscardWorktree].
var DiscardWorktree = hosts.Op[FailedLaunch, []sidecar.Saved]{
	Name: "discard-worktree",
	Do: func(ctx context.Context, h home.Home, l FailedLaunch) ([]sidecar.Saved, error) {
		return sidecar.DiscardWorktree(ctx, h, l.Environ, l.ID, l.Pane)
	},
}

// RemoveFiles is [sidecar.RemoveFiles].
var RemoveFiles = hosts.Op[sidecar.Removal, []sidecar.Saved]{Name: "remove-files", Do: sidecar.RemoveFiles}

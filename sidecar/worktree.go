package sidecar

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/kept"
	"github.com/berth/berth/sidecar/internal/prepare"
	"github.com/berth/berth/sidecar/internal/worktree"
)

// A Saved is a folder of files that were kept when their pane was removed.
type Saved struct {
	// Path holds the files, and From is the folder that they came from.
	Path  string `json:"path"`
	From  string `json:"from"`
	Files int    `json:"files"`
	// Until is when berth may delete them.
	Until time.Time `json:"until"`
}

func appendSaved(all []Saved, set kept.Set, files int) []Saved {
	if files == 0 {
		return all
	}
	return append(all, Saved{set.Path, set.Dir, files, time.Now().Add(kept.RemovedFor)})
}

// A Worktree is a request for one, with git's environment.
type Worktree struct {
	NewWorktree
	Environ launchspec.Environ
}

// AddWorktree makes a git worktree.
func AddWorktree(ctx context.Context, h home.Home, w Worktree) (MadeWorktree, error) {
	if _, err := ProjectCommands(ctx, h, w.Dir); err != nil { // Its set-up could not be run.
		return MadeWorktree{}, err
	}
	return worktree.Add(ctx, w.Environ, worktree.Root(h), w.NewWorktree)
}

// A FailedLaunch is a launch in a pane, with the id of the worktree that it may have made.
type FailedLaunch struct {
	Environ  launchspec.Environ
	ID, Pane string
}

// DiscardWorktree takes back what [AddWorktree] made. It is safe to call twice, and if nothing was made.
func DiscardWorktree(ctx context.Context, h home.Home, l FailedLaunch) ([]Saved, error) {
	copies, err := worktree.Discard(ctx, l.Environ, h.Path("worktrees"), l.ID, kept.OfRemoved(h, l.Pane))
	return appendSaved(nil, copies.Set, copies.Count), err
}

// A Removal is the files of a pane that is to be removed.
type Removal struct {
	Pane, Dir string
	Worktrees []string
	// Environ is for git.
	Environ launchspec.Environ
	// Force deletes everything at once, unsaved work included.
	Force bool
}

// RemoveFiles removes a pane's worktrees, and leaves their branches. It keeps what git
// does not hold of them, and the copies that undo made, for seven days. If a worktree
// holds unsaved work, it changes nothing.
func RemoveFiles(ctx context.Context, h home.Home, r Removal) (saved []Saved, err error) {
	own, shelf := kept.OfPane(h, r.Pane), kept.OfRemoved(h, r.Pane)
	if r.Force {
		for _, top := range r.Worktrees {
			if err := worktree.Delete(ctx, r.Environ, top); err != nil {
				return nil, err
			}
		}
		return nil, os.RemoveAll(string(own))
	}
	if err := prepare.RecoverFiles(h, r.Pane); err != nil {
		return nil, fmt.Errorf("%w; mend that, or delete it with --force", err)
	}
	for _, top := range r.Worktrees {
		if err := worktree.Check(ctx, r.Environ, top); err != nil {
			return nil, err
		}
	}
	for _, top := range r.Worktrees {
		copies, err := worktree.Remove(ctx, r.Environ, top, shelf)
		if err != nil {
			return nil, err
		}
		saved = appendSaved(saved, copies.Set, copies.Count)
	}
	sets, err := own.MoveTo(shelf, r.Dir)
	for _, set := range sets {
		files, _ := set.Files() // They are only counted.
		saved = appendSaved(saved, set, len(files))
	}
	return saved, err
}

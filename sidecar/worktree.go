package sidecar

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/kept"
	"github.com/berth/berth/sidecar/internal/pane"
	"github.com/berth/berth/sidecar/internal/worktree"
)

// NewWorktree is a git worktree to make.
type NewWorktree = worktree.Request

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

// AddWorktree makes a git worktree. It returns the worktree's top, and the folder
// in it that corresponds to the request's.
func AddWorktree(
	ctx context.Context, h home.Home, environ launchspec.Environ, w NewWorktree,
) (top, dir string, err error) {
	return worktree.Add(ctx, environ, h.Path("worktrees"), w)
}

// DiscardWorktree takes back what [AddWorktree] made under that id, for a launch in
// that pane which failed. It is safe to call twice, and if nothing was made.
func DiscardWorktree(ctx context.Context, h home.Home, environ launchspec.Environ, id, paneID string) ([]Saved, error) {
	copies, err := worktree.Discard(ctx, environ, h.Path("worktrees"), id, kept.OfRemoved(h, paneID))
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
	if err := pane.Salvage(h, r.Pane); err != nil {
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

// PruneRemoved deletes what was kept of the panes that were removed over seven days ago.
func PruneRemoved(h home.Home) error { return kept.PruneRemoved(h) }

package sidecar

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/pane"
	"github.com/berth/berth/sidecar/internal/worktree"
)

// Kept returns the person's arguments as a relaunch of the pane takes them.
func Kept(spec launchspec.Spec, h home.Home, paneID string) []string {
	return spec.Render(launchspec.Site{FilesDir: pane.FilesDir(h, paneID)}).Kept
}

// Bequeath returns one pane's kept arguments for another pane, which gets its
// own copy of the files that hold the person's inline JSON.
func Bequeath(h home.Home, from, to string, args []string) ([]string, error) {
	source, target := pane.FilesDir(h, from)+"/", pane.FilesDir(h, to)+"/"
	var passed []string
	for _, arg := range args {
		if flag, name, ok := strings.Cut(arg, source); ok {
			content, err := os.ReadFile(source + name)
			if err == nil {
				err = os.MkdirAll(filepath.Dir(target+name), 0o700)
			}
			if err == nil {
				err = os.WriteFile(target+name, content, launchspec.FileMode)
			}
			if err != nil {
				return nil, err
			}
			arg = flag + target + name
		}
		passed = append(passed, arg)
	}
	return passed, nil
}

// AddWorktree makes a git worktree, on that branch, of the repository that
// holds dir; with carry it has dir's uncommitted changes. It returns the
// worktree's top, and the folder in it that corresponds to dir.
func AddWorktree(ctx context.Context, h home.Home, environ launchspec.Environ, dir, branch string, carry bool) (top, workDir string, err error) {
	return worktree.Add(ctx, environ, h.Path("worktrees"), dir, branch, carry)
}

// RemoveWorktree removes a worktree and keeps its branch. It refuses one that
// holds unsaved work.
func RemoveWorktree(ctx context.Context, environ launchspec.Environ, top string) error {
	return worktree.Remove(ctx, environ, top)
}

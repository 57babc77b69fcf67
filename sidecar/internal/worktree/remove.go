package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/git"
)

// ErrUnsaved occurs when a worktree holds uncommitted or untracked files, or
// commits that would be lost with it.
var ErrUnsaved = errors.New("it holds unsaved work")

// Remove removes the worktree at top, with its ignored files, and keeps its
// branch. One that is already gone is no error.
func Remove(ctx context.Context, environ launchspec.Environ, top string) error {
	if _, err := os.Lstat(top); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := remove(ctx, environ, top); err != nil {
		return fmt.Errorf("cannot remove the worktree %s: %w", top, err)
	}
	return nil
}

func remove(ctx context.Context, environ launchspec.Environ, top string) error {
	// Otherwise git would answer for some repository further up.
	if info, err := os.Lstat(filepath.Join(top, ".git")); err != nil || !info.Mode().IsRegular() {
		return errors.New("it is not a linked git worktree; look inside, and delete it by hand")
	}
	g, err := git.Find(environ, top)
	if err != nil {
		return err
	}
	changes, err := status(ctx, g, "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil {
		return err
	}
	if len(changes) > 0 {
		what := fmt.Sprintf("%q", changes[0].path)
		if len(changes) > 1 {
			what += fmt.Sprintf(" and %d more", len(changes)-1)
		}
		return fmt.Errorf("%w: %s; commit or discard that first", ErrUnsaved, what)
	}
	stray, err := g.Run(ctx, "rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--not", "--branches", "--tags", "--remotes", "--")
	if err != nil {
		return err
	}
	if stray != "" {
		return fmt.Errorf("%w: commit %.8s is on no branch; run \"git branch NAME\" there first", ErrUnsaved, stray)
	}
	args := []string{"worktree", "remove"}
	if _, err := os.Stat(filepath.Join(top, ".gitmodules")); err == nil {
		if err := checkSubmodules(ctx, g); err != nil {
			return err
		}
		args = append(args, "--force") // git refuses any worktree with submodules.
	}
	_, err = g.Run(ctx, append(args, "--", ".")...)
	return err
}

// checkSubmodules looks for commits that exist only in the worktree's own
// clones of its submodules, which go with it.
func checkSubmodules(ctx context.Context, g git.Git) error {
	const script = `test -z "$(git rev-list --max-count=1 --all --not --remotes --tags)" || printf '%s\0' "$displaypath"`
	out, err := g.Run(ctx, "submodule", "--quiet", "foreach", "--recursive", script)
	if unpushed := git.Split(out); len(unpushed) > 0 {
		return fmt.Errorf("%w: submodule %q has commits of its own; push them first", ErrUnsaved, unpushed[0])
	}
	return err
}

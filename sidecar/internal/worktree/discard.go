package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/git"
	"github.com/berth/berth/sidecar/internal/kept"
)

// Discard rolls back what [Add] made under that id, for a launch that failed: the worktree with the changes
// that were copied into it, and the branch if it was new and has no commit of its own. If anything was written
// there since, the files that git cannot restore are first copied to the shelf.
//
// It is safe to call twice, and if Add never ran. environ may be empty, as it is
// after a crash.
func Discard(ctx context.Context, environ launchspec.Environ, root, id string, shelf kept.Shelf) (Kept, error) {
	i, err := openIntent(root, id, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return Kept{}, nil
	} else if err != nil {
		return Kept{}, err
	}
	defer i.file.Close()
	if len(environ) == 0 {
		environ = launchspec.Environ{"PATH=" + filepath.Dir(i.Git) + ":/usr/bin:/bin"}
	}
	g := git.Find(environ, i.Source)
	var copies Kept
	err = g.Err
	if err == nil && i.Ready && changedSince(i.Top, i.file.Name()) {
		copies, err = keepAll(ctx, g.In(i.Top), i.Top, shelf)
	}
	if err == nil {
		err = i.rollBack(ctx, g)
	}
	if err != nil {
		return copies, fmt.Errorf("cannot remove the worktree %s: %w", i.Top, err)
	}
	return copies, nil
}

// keepAll copies all files of a worktree that git cannot restore, uncommitted work included.
func keepAll(ctx context.Context, g git.Git, top string, shelf kept.Shelf) (Kept, error) {
	if err := checkCommits(ctx, g, top); err != nil {
		return Kept{}, err
	}
	return keep(ctx, g, top, shelf)
}

// changedSince reports whether anything in a folder has changed after a file did.
func changedSince(dir, file string) bool {
	since, _ := fspath.ChangeTime(file)
	changed, _ := fspath.AnyChanged(context.Background(), dir, since.Before) // It fails only when cancelled.
	return changed
}

// rollBack deletes the worktree, the new branch and the intent, in that order.
func (i *intent) rollBack(ctx context.Context, g git.Git) error {
	if i.Top == "" {
		_ = unix.Rmdir(i.Wanted) // It stays unless it is empty.
	} else if err := destroy(ctx, g, i.Top); err != nil {
		return err
	}
	if i.Top != "" {
		_ = os.Remove(factsPath(i.Top))
	}
	if i.ownsBranch(ctx, g) {
		// With the old value given, git refuses if the branch has moved.
		if _, err := g.Run(ctx, "update-ref", "-d", "refs/heads/"+i.Branch, i.Base); err == nil {
			_, _ = g.Run(ctx, "config", "--remove-section", "branch."+i.Branch) // It may have tracked another.
		}
	}
	return os.Remove(i.file.Name())
}

// reflogMessage is the reflog message of a new branch. It distinguishes that branch from one of the same name that
// somebody else has made meanwhile.
func (i *intent) reflogMessage() string { return "berth: created for launch " + i.id }

func (i *intent) ownsBranch(ctx context.Context, g git.Git) bool {
	if i.Base == "" {
		return false
	}
	ref := "refs/heads/" + i.Branch
	log, _ := g.Run(ctx, "reflog", "show", "--format=%gs", ref, "--") // A missing branch has none.
	checkouts, err := g.Run(ctx, "worktree", "list", "--porcelain")
	return err == nil && slices.Contains(strings.Split(log, "\n"), i.reflogMessage()) &&
		!slices.Contains(strings.Split(checkouts, "\n"), "branch "+ref)
}

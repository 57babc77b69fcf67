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
	"github.com/berth/berth/sidecar/internal/kept"
)

// errUnsaved occurs when a worktree holds uncommitted or untracked files, or
// commits that would be lost with it.
var errUnsaved = errors.New("it holds unsaved work")

// Check returns the reason for which [Remove] would refuse, and changes nothing.
func Check(ctx context.Context, environ launchspec.Environ, top string) error {
	if isGone(top) {
		return nil
	}
	return removalError(top, check(ctx, git.Find(environ, top), top))
}

// Remove removes the worktree at top, and keeps its branch. The files that git cannot restore are copied to the
// shelf. A worktree that is already gone is not an error.
func Remove(ctx context.Context, environ launchspec.Environ, top string, shelf kept.Shelf) (Kept, error) {
	return removeIf(ctx, environ, top, shelf, check)
}

// CheckAsItIs returns the reason for which [RemoveAsItIs] would refuse, and changes nothing.
func CheckAsItIs(ctx context.Context, environ launchspec.Environ, top string) error {
	return removalError(top, checkRemovable(ctx, git.Find(environ, top), top))
}

// RemoveAsItIs is [Remove], except that uncommitted files are no reason to refuse. They are copied to the shelf too.
func RemoveAsItIs(ctx context.Context, environ launchspec.Environ, top string, shelf kept.Shelf) (Kept, error) {
	return removeIf(ctx, environ, top, shelf, checkRemovable)
}

// A removalCheck returns a reason not to remove a worktree.
type removalCheck func(ctx context.Context, g git.Git, top string) error

func removeIf(
	ctx context.Context, environ launchspec.Environ, top string, shelf kept.Shelf, check removalCheck,
) (copies Kept, err error) {
	if !isGone(top) {
		copies, err = remove(ctx, git.Find(environ, top), top, shelf, check)
	}
	if err == nil {
		forgetIntents(top)
	}
	return copies, removalError(top, err)
}

// Delete removes the worktree at top with all that is in it, and keeps its branch.
func Delete(ctx context.Context, environ launchspec.Environ, top string) (err error) {
	g := git.Find(environ, top)
	common := ""
	if isFile(filepath.Join(top, ".git")) {
		common, _ = g.Run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	}
	if common == "" { // Its repository may be gone.
		err = deleteTree(top)
	} else {
		err = destroy(ctx, g.In(common), top)
	}
	if err != nil {
		return fmt.Errorf("cannot remove the worktree %s: %w", top, err)
	}
	forgetIntents(top)
	return nil
}

func removalError(top string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot remove the worktree %s: %w; with --force it is deleted as it is", top, err)
}

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func remove(ctx context.Context, g git.Git, top string, shelf kept.Shelf, check removalCheck) (Kept, error) {
	if err := check(ctx, g, top); err != nil {
		return Kept{}, err
	}
	gitDir, err := g.Run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return Kept{}, err
	}
	copies, err := keep(ctx, g, top, shelf)
	if err != nil {
		return Kept{}, err
	}
	if copies.Count > 0 { // Copying many files takes a while, and somebody may have kept working.
		if err := check(ctx, g, top); err != nil {
			return Kept{}, errors.Join(err, copies.Delete())
		}
	}
	// git refuses any worktree with submodules, so it is forced: all is checked or kept by now.
	// A removal that is cancelled halfway would leave a worktree that looks edited.
	_, err = g.Run(context.WithoutCancel(ctx), "worktree", "remove", "--force", "--", ".")
	if err != nil && isGone(gitDir) {
		err = deleteTree(top) // git has unregistered it, and then failed at a read-only folder.
	}
	if err != nil && copies.Count > 0 {
		err = fmt.Errorf("%w; its ignored files are kept in %s", err, copies.Path)
	}
	return copies, err
}

func check(ctx context.Context, g git.Git, top string) error {
	if err := checkRemovable(ctx, g, top); err != nil {
		return err
	}
	changes, err := status(ctx, g, "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil || len(changes) == 0 {
		return err
	}
	what := someOf(changes[0].path, len(changes))
	return fmt.Errorf("%w: %s; merge or commit that first, or give it up with --discard", errUnsaved, what)
}

// checkRemovable returns the reasons not to remove a worktree that a copy of its files would not meet.
func checkRemovable(ctx context.Context, g git.Git, top string) error {
	// Otherwise git would answer for some repository further up.
	if !isFile(filepath.Join(top, ".git")) {
		return errors.New("it is not a linked git worktree; look inside, and delete it by hand")
	}
	switch gitDir, err := g.Run(ctx, "rev-parse", "--absolute-git-dir"); {
	case git.Exited(err, 128):
		return fmt.Errorf(`%w; if its repository was renamed, run "git worktree repair" there`, err)
	case err != nil:
		return err
	case !isGone(filepath.Join(gitDir, "locked")):
		return errors.New(`it is locked; run "git worktree unlock ." there first`)
	}
	return checkCommits(ctx, g, top)
}

// checkCommits looks for commits that would be lost with the worktree.
func checkCommits(ctx context.Context, g git.Git, top string) error {
	unreachable, err := g.Run(ctx, "rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--not", "--branches",
		"--tags", "--remotes", "--")
	if err != nil {
		return err
	}
	if unreachable != "" {
		return fmt.Errorf("%w: commit %.8s is on no branch; run \"git branch NAME\" there first",
			errUnsaved, unreachable)
	}
	if isGone(filepath.Join(top, ".gitmodules")) {
		return nil
	}
	return checkSubmodules(ctx, g)
}

// destroy deletes a worktree in whatever state it is. g runs in its repository.
func destroy(ctx context.Context, g git.Git, top string) error {
	if err := deleteTree(top); err != nil {
		return err
	}
	// Now that the folder is gone, this unregisters the worktree, if git has registered it.
	_, _ = g.Run(ctx, "worktree", "remove", "--force", "--force", "--", top)
	return nil
}

// deleteTree deletes a folder, with the read-only folders that some tools make in it.
func deleteTree(top string) error {
	if os.RemoveAll(top) == nil {
		return nil
	}
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // If this fails, the removal says why.
		}
		return nil
	})
	return os.RemoveAll(top)
}

// checkSubmodules looks for commits that exist only in the worktree's own
// clones of its submodules, which go with it.
func checkSubmodules(ctx context.Context, g git.Git) error {
	const script = `test -z "$(git rev-list --max-count=1 --all --not --remotes --tags)" ||
		printf '%s\0' "$displaypath"`
	out, err := g.Run(ctx, "submodule", "--quiet", "foreach", "--recursive", script)
	if unpushed := git.Split(out); len(unpushed) > 0 {
		return fmt.Errorf("%w: submodule %q has commits of its own; push them first", errUnsaved, unpushed[0])
	}
	return err
}

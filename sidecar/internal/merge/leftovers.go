package merge

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/git"
)

// setAside takes back changes to the checkout, whose files are the tree now. What a hook or a check has written cannot
// be told from an edit that the person made meanwhile, so it goes to a backup ref first. The notice names that.
func (c checkout) setAside(
	ctx context.Context, g git.Git, branch, now string, changes []change, during string,
) (notice string, _ error) {
	if len(changes) == 0 {
		return "", nil
	}
	commit, err := commitTree(ctx, g.AsBerth(), "Files that changed during "+during+"\n", now, "-p", "HEAD")
	if err != nil {
		return "", err
	}
	ref, err := backUp(ctx, g, branch, commit)
	if err != nil {
		return "", err
	}
	notice = fmt.Sprintf(`set aside what changed during %s: %s; "git restore --source %s FILE" brings one back`,
		during, some(pathsOf(changes)), ref)
	return notice, c.putBack(ctx, g, changes, false)
}

// changesSince returns the tree of the checkout's files, and how that differs from an earlier one.
func (c checkout) changesSince(ctx context.Context, g git.Git, tree string) (now string, _ []change, _ error) {
	now, err := c.snapshot(ctx, g)
	if err != nil {
		return "", nil, err
	}
	changes, err := changesBetween(ctx, g, tree, now)
	return now, changes, err
}

// BeforeCheck is a worktree as it was before a check that is no part of a merge.
type BeforeCheck struct {
	worktree checkout
	git      git.Git
	// head is the commit that was checked out, and files the tree of all that git does not ignore.
	head, files string
}

// NoteBeforeCheck notes which files the worktree at top has.
func NoteBeforeCheck(ctx context.Context, environ launchspec.Environ, top string) (b BeforeCheck, err error) {
	b.git = git.Find(environ, top).WithoutDeadline()
	b.worktree, err = openCheckout(ctx, b.git, top)
	if err == nil {
		b.head, err = b.git.Run(ctx, "rev-parse", "HEAD")
	}
	if err == nil {
		b.files, err = b.worktree.snapshot(ctx, b.git)
	}
	return b, err
}

// SetAsideNewFiles moves the files that have appeared since to a backup ref, so that no merge commits them. Edits
// stay, since the person may have been reviewing the work. After a commit or a merge, everything stays.
func (b BeforeCheck) SetAsideNewFiles(ctx context.Context) (notice string, _ error) {
	const mergeWait = 100 * time.Millisecond
	briefly, cancel := context.WithTimeout(ctx, mergeWait)
	defer cancel()
	lock, err := lockWorktree(briefly, b.worktree.Top)
	if err != nil {
		return "", nil //nolint:nilerr // A merge has begun, or has removed the worktree.
	}
	defer lock.Close()
	if head, err := b.git.Run(ctx, "rev-parse", "HEAD"); err != nil || head != b.head {
		return "", err
	}
	branch, err := b.git.Run(ctx, "rev-parse", "--abbrev-ref", "HEAD")
	if err != nil {
		return "", err
	}
	now, changes, err := b.worktree.changesSince(ctx, b.git, b.files)
	if err != nil {
		return "", err
	}
	// Without the new name of a file that has been moved, it would have none.
	moved := map[string]bool{}
	for _, c := range changes {
		moved[c.Old.Object] = moved[c.Old.Object] || !c.New.present()
	}
	changes = slices.DeleteFunc(changes, func(c change) bool { return c.Old.present() || moved[c.New.Object] })
	return b.worktree.setAside(ctx, b.git, branch, now, changes, "the check")
}

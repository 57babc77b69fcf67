package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/git"
)

// An addition is what merging a commit would do to a base.
type addition int

const (
	addsUnknown addition = iota // They conflict, or git has failed.
	addsNothing
	addsSomething
)

func adds(ctx context.Context, g git.Git, commit, base string) addition {
	merged, err := mergeTrees(ctx, g, base, commit)
	if err != nil {
		return addsUnknown
	}
	if tree, _ := treeOf(ctx, g, base); tree == merged {
		return addsNothing
	}
	return addsSomething
}

// hasLanded reports whether the base has a commit's changes, or once had them: by a merge, a rebase or a squash.
func hasLanded(ctx context.Context, g git.Git, commit, base string) bool {
	const mostPaths, mostCommits = 100, 200
	if adds(ctx, g, commit, base) == addsNothing {
		return true
	}
	// The base may have changed the same files again. Then one of its commits had all of the changes.
	changed, _ := g.Run(ctx, "diff", "--name-only", "--no-renames", "-z", base+"..."+commit, "--")
	paths := git.Split(changed)
	paths = paths[:min(len(paths), mostPaths)]
	listed, _ := g.Env("GIT_LITERAL_PATHSPECS", "1").Run(ctx,
		append([]string{"rev-list", "--reverse", commit + ".." + base, "--"}, paths...)...)
	earlier := strings.Fields(listed)
	return slices.ContainsFunc(earlier[:min(len(earlier), mostCommits)], func(then string) bool {
		return adds(ctx, g, commit, then) == addsNothing
	})
}

// A Branch is the branch of a worktree, at one moment.
type Branch struct {
	Name string
	Base string
	// Merged is set if the base has all of its changes.
	Merged bool
	// Worked is set if a commit was made in the worktree, or berth has merged it. Without that, a branch that
	// counts as merged is one on which work has yet to begin.
	Worked bool

	top, tip, backup string
	// git runs in the repository, so that it outlasts the worktree.
	git git.Git
}

// BranchOf looks at the branch of the worktree at top.
func BranchOf(ctx context.Context, environ launchspec.Environ, top, base string) (Branch, error) {
	g := git.Find(environ, top)
	ref, err := branchRef(ctx, g, top)
	if err != nil {
		return Branch{}, err
	}
	b := Branch{Name: strings.TrimPrefix(ref, heads), Base: base, top: top}
	repository, errRepository := g.Run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	b.git = g.In(repository)
	b.tip, err = g.Run(ctx, "rev-parse", "--verify", ref)
	if err := errors.Join(errRepository, err); err != nil || base == "" || base == b.Name {
		return b, err
	}
	// A pull request lands on the base's upstream, which the person may have fetched and not pulled.
	upstream := upstreamOf(ctx, g, base)
	b.Merged = hasLanded(ctx, g, b.tip, heads+base) || upstream != "" && hasLanded(ctx, g, b.tip, upstream)
	b.Worked = wasWorkedIn(ctx, g)
	return b, ctx.Err()
}

// upstreamOf returns the full name of the branch that a local one tracks, or "".
func upstreamOf(ctx context.Context, g git.Git, branch string) string {
	upstream, _ := g.Run(ctx, "for-each-ref", "--format=%(upstream)", heads+branch)
	return upstream
}

// branchRef returns the full name of a worktree's branch, even in the middle of its rebase.
func branchRef(ctx context.Context, g git.Git, top string) (string, error) {
	ref, err := g.Ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	if ref != "" || err != nil {
		return ref, err
	}
	c, err := openCheckout(ctx, g, top)
	if err == nil && !strings.HasPrefix(c.rebasing(), heads) {
		err = fmt.Errorf(`the worktree %s is on no branch; run "git switch -c NAME" there first`, top)
	}
	return c.rebasing(), err
}

// wasWorkedIn reports whether a commit was made in the worktree, or berth has merged it.
func wasWorkedIn(ctx context.Context, g git.Git) bool {
	log, _ := g.Run(ctx, "reflog", "show", "--format=%gs", "HEAD", "--")
	return slices.ContainsFunc(strings.Split(log, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "commit") || strings.HasPrefix(line, "cherry-pick") || isLanding(line)
	})
}

// Delete deletes a branch whose worktree is gone, unless it has moved. Commits that
// the base lacks are kept under the backup ref that it returns.
func (b Branch) Delete(ctx context.Context) (backup string, err error) {
	if c, err := checkoutOf(ctx, b.git, b.Name); err != nil || c.Top != "" {
		return "", errors.Join(err, errors.New("it is checked out in another folder"))
	}
	ofOrigin, _ := b.git.Run(ctx, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD") // There may be none.
	if slices.Contains([]string{"main", "master", strings.TrimPrefix(ofOrigin, "refs/remotes/origin/")}, b.Name) {
		return b.backup, errors.New("it is the repository's main line")
	}
	backup = b.backup
	if backup == "" && !isAncestor(ctx, b.git, b.tip, heads+b.Base) {
		backup, err = backUp(ctx, b.git, b.Name, b.tip)
	}
	if err == nil {
		_, err = b.git.Run(ctx, "update-ref", "-d", heads+b.Name, b.tip)
	}
	if err == nil {
		_, _ = b.git.Run(ctx, "config", "--remove-section", "branch."+b.Name) // Most branches have none.
	}
	return backup, err
}

// BackUpFiles keeps the branch under a backup ref, with one more commit, if its worktree has uncommitted files.
func (b *Branch) BackUpFiles(ctx context.Context) error {
	g := b.git.In(b.top).WithoutDeadline()
	c, err := openCheckout(ctx, g, b.top)
	if err != nil {
		return err
	}
	files, err := c.snapshot(ctx, g)
	if err != nil {
		return err
	}
	all, err := withUncommitted(ctx, g, b.Name, b.tip, files)
	if err == nil && all != b.tip {
		b.backup, err = backUp(ctx, g, b.Name, all)
	}
	return err
}

package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/git"
)

// A conflict is two commits that git cannot merge.
type conflict struct {
	paths []string
	// messages is what git says about them.
	messages []string
}

func (c *conflict) Error() string { return "a conflict in " + some(c.paths) }

// mergeTrees returns the tree of a merge of two commits, or a [conflict]. It touches no folder.
func mergeTrees(ctx context.Context, g git.Git, ours, theirs string) (string, error) {
	out, err := g.Run(ctx, "merge-tree", "--write-tree", "--name-only", "-z", ours, theirs)
	if git.Exited(err, 129) {
		return "", errors.New("this git is too old to merge without a checkout; install git 2.38 or later")
	}
	names, messages, _ := strings.Cut(out, "\x00\x00")
	fields := git.Split(names)
	switch {
	case err == nil:
		return fields[0], nil
	case !git.Exited(err, 1) || len(fields) == 0:
		return "", err
	}
	found := &conflict{paths: fields[1:]}
	for _, message := range git.Split(messages) {
		if strings.HasPrefix(message, "CONFLICT") && strings.HasSuffix(message, "\n") {
			found.messages = append(found.messages, strings.TrimSpace(message))
		}
	}
	return "", found
}

func treeOf(ctx context.Context, g git.Git, commit string) (string, error) {
	return g.Run(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

func isAncestor(ctx context.Context, g git.Git, commit, of string) bool {
	_, err := g.Run(ctx, "merge-base", "--is-ancestor", commit, of)
	return err == nil
}

// commitTree makes a commit that no ref holds.
func commitTree(ctx context.Context, g git.Git, message, tree string, options ...string) (string, error) {
	return g.Feed(ctx, message, slices.Concat([]string{"commit-tree"}, options, []string{tree})...)
}

// A rebaser rebases in the object store. Unlike "git rebase", it leaves no state to abort, rewrites no file that
// the base has not changed, and cannot overwrite an ignored file with one that a commit on the way once had.
type rebaser struct {
	git git.Git
	// sign is commit-tree's option for signing or not.
	sign string
	// mergeMessage is for the commit that joins a branch which cannot be made linear.
	mergeMessage string
}

// A rebased is a branch on top of its base.
type rebased struct {
	tip string
	// rewritten has a line with the old and the new id of each commit, as the post-rewrite hook reads them.
	rewritten string
}

// rebase puts on the base those commits of tip that are not in the history of known. See [merger.findInherited].
func (r rebaser) rebase(ctx context.Context, tip, base, known string) (rebased, error) {
	merges, err := r.git.Run(ctx, "rev-list", "--merges", "--max-count=1", known+".."+tip)
	switch {
	case err != nil || merges == "" && isAncestor(ctx, r.git, known, tip):
		return rebased{tip: tip}, err
	case merges == "":
		return r.replay(ctx, tip, base, known)
	}
	// A rebase drops merge commits, and with them the conflicts that were resolved there. So
	// the branch is made linear only if that gives the same files.
	merged, err := mergeTrees(ctx, r.git, known, tip)
	if err != nil {
		return rebased{}, err
	}
	if linear, err := r.replay(ctx, tip, base, known); err == nil {
		if tree, _ := treeOf(ctx, r.git, linear.tip); tree == merged {
			return linear, nil
		}
	}
	if known != base {
		return rebased{}, errors.New("its merge commits would bring back commits that the base no longer has; " +
			"merge with --squash")
	}
	if !isAncestor(ctx, r.git, base, tip) {
		tip, err = commitTree(ctx, r.git, r.mergeMessage, merged, r.sign, "-p", base, "-p", tip)
	}
	return rebased{tip: tip}, err
}

// replay applies the commits that known does not have, one by one.
func (r rebaser) replay(ctx context.Context, tip, base, known string) (rebased, error) {
	commits, err := r.git.Run(ctx, "rev-list", "--reverse", "--topo-order", "--no-merges", "--right-only",
		"--cherry-pick", known+"..."+tip)
	result := rebased{tip: base}
	for commit := range strings.FieldsSeq(commits) {
		picked, err := r.pick(ctx, commit, result.tip)
		if err != nil {
			return rebased{}, err
		}
		if picked != result.tip {
			result.tip, result.rewritten = picked, result.rewritten+commit+" "+picked+"\n"
		}
	}
	return result, err
}

// pick applies one commit on top of another. One whose changes are there already is dropped.
func (r rebaser) pick(ctx context.Context, commit, onto string) (string, error) {
	// Before git 2.40, merge-tree cannot be told the merge base. A stand-in with the commit's parent gives it one.
	standIn, err := commitTree(ctx, r.git.AsBerth(), "", onto+"^{tree}", "-p", commit+"^")
	if err != nil {
		return "", err
	}
	tree, err := mergeTrees(ctx, r.git, standIn, commit)
	if err != nil {
		return "", err
	}
	trees, err := r.git.Run(ctx, "rev-parse", onto+"^{tree}", commit+"^{tree}", commit+"^^{tree}")
	if err != nil {
		return "", err
	}
	if each := strings.Fields(trees); tree == each[0] && each[1] != each[2] {
		return onto, nil
	}
	about, err := r.git.Run(ctx, "log", "--max-count=1", "--no-show-signature", "--date=raw",
		"--format=%an%x00%ae%x00%ad%x00%B", commit, "--")
	fields := strings.SplitN(about, "\x00", 4)
	if err != nil || len(fields) < 4 {
		return "", fmt.Errorf("cannot read the commit %.8s: %w", commit, err)
	}
	author := r.git.Env("GIT_AUTHOR_NAME", fields[0]).Env("GIT_AUTHOR_EMAIL", fields[1]).
		Env("GIT_AUTHOR_DATE", "@"+fields[2])
	return commitTree(ctx, author, fields[3], tree, r.sign, "-p", onto)
}

package branch

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/worktree"
)

const (
	localPrefix  = "refs/heads/"
	remotePrefix = "refs/remotes/"
	originPrefix = remotePrefix + "origin/"
)

// A ref is what git knows of a branch, by full names.
type ref struct {
	commit string
	// upstream is the branch that it tracks, and target the one that it stands for if it is symbolic.
	upstream, target string
}

// refs has branches by their full names.
type refs map[string]ref

// findFork sets Base, Fork and Since.
//
// The fork point is the latest commit of HEAD that is not the checkout's own work. Such commits are those of the base
// branch, of the branch that the base tracks, and of the commit at which berth made the branch. Asking for all three
// at once gives the right answer after the base has moved, and after a rebase on either branch.
func (c *Checkout) findFork(ctx context.Context, h home.Home) (err error) {
	c.Fork, c.Since = c.Head, "HEAD"
	if c.Head == "" {
		c.Fork, err = c.Git.Run(ctx, "hash-object", "-t", "tree", "--stdin")
		return err
	}
	known, err := c.readRefs(ctx)
	if err != nil {
		return err
	}
	facts, found := worktree.FactsOf(h, c.Top)
	if !found || facts.Top != c.Top {
		facts = worktree.Facts{} // A submodule or a nested repository has a base of its own.
	}
	base := localPrefix + facts.Base
	recorded := known[base].commit != "" && facts.Base != c.Branch
	if !recorded {
		base, err = c.guessBase(ctx, known)
		if err != nil {
			return err
		}
	}
	// Work is never landed on a guess in place of the branch that it was meant for.
	if name, local := strings.CutPrefix(base, localPrefix); local && (recorded || facts.Base == "") {
		c.Base = name
	}
	// git may have pruned the start after a rebase.
	if facts.Start != "" {
		facts.Start, err = c.Git.Ask(ctx, "rev-parse", "--verify", "--quiet", facts.Start+"^{commit}")
	}
	others := []string{known[base].commit, known[known[base].upstream].commit, facts.Start}
	others = slices.DeleteFunc(others, func(commit string) bool { return commit == "" })
	if err != nil || len(others) == 0 {
		return err
	}
	fork, err := c.Git.Ask(ctx, append([]string{"merge-base", c.Head}, others...)...)
	if fork != "" {
		c.Fork = fork
		c.Since = cmp.Or(strings.TrimPrefix(strings.TrimPrefix(base, localPrefix), remotePrefix), fork[:12])
	}
	return err
}

func (c Checkout) readRefs(ctx context.Context) (refs, error) {
	const format = "--format=%(refname) %(objectname) %(upstream) %(symref)"
	out, err := c.Git.Run(ctx, "for-each-ref", format, localPrefix, remotePrefix)
	known := refs{}
	for line := range strings.SplitSeq(out, "\n") {
		if fields := strings.Split(line, " "); len(fields) == 4 {
			known[fields[0]] = ref{commit: fields[1], upstream: fields[2], target: fields[3]}
		}
	}
	return known, err
}

// defaultBranch returns the full name of the repository's main line, local if it can, or "" if it has none.
func (known refs) defaultBranch() string {
	names := []string{"main", "master", "trunk"}
	if name, found := strings.CutPrefix(known[originPrefix+"HEAD"].target, originPrefix); found {
		names = []string{name}
	}
	for _, prefix := range []string{localPrefix, originPrefix} {
		for _, name := range names {
			if known[prefix+name].commit != "" {
				return prefix + name
			}
		}
	}
	return ""
}

// guessBase returns the full name of the branch that a checkout without a recorded base is compared with, or "".
// That is the default branch, or the branch of the main checkout if a worktree is nearer to that. The default branch
// itself is compared with the branch that it tracks.
func (c Checkout) guessBase(ctx context.Context, known refs) (string, error) {
	own, base := localPrefix+c.Branch, known.defaultBranch()
	ofMain, err := c.Git.Env("GIT_DIR", c.Repository).Run(ctx, "branch", "--show-current")
	if err != nil {
		return "", err
	}
	ofMain = localPrefix + ofMain
	switch {
	case base == own, base == "" && ofMain == own:
		if upstream := known[own].upstream; strings.HasPrefix(upstream, remotePrefix) {
			return upstream, nil
		}
		return "", nil
	case ofMain == own, ofMain == base, known[ofMain].commit == "":
		return base, nil
	case base == "":
		return ofMain, nil
	}
	fromDefault, err := c.commitsNotIn(ctx, base)
	if err != nil {
		return "", err
	}
	fromMain, err := c.commitsNotIn(ctx, ofMain)
	if fromMain < fromDefault {
		return ofMain, err
	}
	return base, err
}

func (c Checkout) commitsNotIn(ctx context.Context, branch string) (int, error) {
	count, err := c.Git.Run(ctx, "rev-list", "--count", branch+".."+c.Head, "--")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}

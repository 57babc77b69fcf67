package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/git"
)

const (
	localRefs  = "refs/heads/"
	remoteRefs = "refs/remotes/"
)

// A branch is what a new worktree checks out.
type branch struct {
	name string
	// start is the commit at which it is to be made. It is empty for one that exists.
	start string
	// upstream is the full name of the remote's branch that a new one is to track, if any.
	upstream string
	// checkout is the folder in which it is checked out already, if any.
	checkout string
	// base is the local branch on which it is to land, if any.
	base string
	// warning is set if the name, which may have been meant as a new one, leads to other work than the base's.
	warning string
}

// chooseBranch works out the branch that a request means, as git switch would.
func chooseBranch(ctx context.Context, g git.Git, r Request) (b branch, err error) {
	// git expands a name such as @{-1}, which would be another branch.
	name, err := g.Run(ctx, "check-ref-format", "--branch", r.Branch)
	if name != r.Branch || name == "@" || err != nil {
		return b, errors.Join(ctx.Err(), errors.New("git does not accept that name for a branch; choose another"))
	}
	known, err := listBranches(ctx, g)
	if err != nil {
		return b, err
	}
	b.name, b.upstream, err = known.find(ctx, g, name)
	if err != nil {
		return b, err
	}
	if other := known.clashing(b.name); other != "" {
		return b, fmt.Errorf("git cannot have it beside the branch %q; choose another name", other)
	}
	start, err := commitOf(ctx, g, r.Base)
	_, exists := known.commits[localRefs+b.name]
	switch {
	case err != nil && (r.Base != "" || !exists && b.upstream == ""):
		return b, err
	case b.upstream != "":
		b.start = known.commits[b.upstream]
	case !exists:
		b.start = start
	}
	ref := cmp.Or(b.upstream, localRefs+b.name)
	if b.name == name && known.has(ref) && known.commits[ref] != start {
		b.warning = fmt.Sprintf("the branch %q exists already, so the worktree starts there and not at %s",
			strings.TrimPrefix(strings.TrimPrefix(ref, localRefs), remoteRefs), cmp.Or(r.Base, "HEAD"))
	}
	if base := known.landingFor(ctx, g, r.Base); base != b.name {
		b.base = base
	}
	if exists {
		b.checkout, err = g.Run(ctx, "for-each-ref", "--format=%(worktreepath)", localRefs+b.name)
		return b, err
	}
	return b, nil
}

// commitOf returns the commit that a base names. The empty base is HEAD.
func commitOf(ctx context.Context, g git.Git, base string) (string, error) {
	commit, err := g.Run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", cmp.Or(base, "HEAD")+"^{commit}")
	switch {
	case !git.Exited(err, 1):
		return commit, err
	case base == "":
		return "", errors.New("the repository has no commit yet; make one first")
	default:
		return "", fmt.Errorf("the base %q is no branch, tag or commit here; check its name, or fetch it", base)
	}
}

// branches is the branches of a repository and of its remotes.
type branches struct {
	// commits has the commit of each, by its full name.
	commits map[string]string
	// current is the short name of the one that is checked out, if any.
	current string
	remotes []string
}

func listBranches(ctx context.Context, g git.Git) (branches, error) {
	known := branches{commits: map[string]string{}}
	out, err := g.Run(ctx, "for-each-ref", "--format=%(objectname) %(refname) %(HEAD)", localRefs, remoteRefs)
	for line := range strings.Lines(out) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
		known.commits[fields[1]] = fields[0]
		if fields[2] == "*" {
			known.current = strings.TrimPrefix(fields[1], localRefs)
		}
	}
	if err == nil && strings.Contains(out, " "+remoteRefs) {
		out, err = g.Run(ctx, "remote")
		known.remotes = strings.Fields(out)
	}
	return known, err
}

// find returns the local branch that a name stands for. If that is to be made from a remote's, it also returns
// the full name of that.
func (known branches) find(ctx context.Context, g git.Git, name string) (local, upstream string, _ error) {
	if known.has(localRefs + name) {
		return name, "", nil
	}
	var offering []string
	for _, remote := range known.remotes {
		if short, named := strings.CutPrefix(name, remote+"/"); named {
			return known.findNamed(ctx, g, remote, short)
		}
		if known.has(remoteRefs + remote + "/" + name) {
			offering = append(offering, remote)
		}
	}
	if len(offering) > 1 {
		chosen, _ := g.Run(ctx, "config", "--get", "checkout.defaultRemote") // It is usually not set.
		if !slices.Contains(offering, chosen) {
			return "", "", fmt.Errorf("the remotes %s all have that branch; name one, as in %s/%s",
				strings.Join(offering, ", "), offering[0], name)
		}
		offering = []string{chosen}
	}
	if len(offering) == 0 {
		return name, "", nil
	}
	return name, remoteRefs + offering[0] + "/" + name, nil
}

// findNamed is find for a name such as origin/feature.
func (known branches) findNamed(
	ctx context.Context, g git.Git, remote, name string,
) (local, upstream string, _ error) {
	upstream = remoteRefs + remote + "/" + name
	if !known.has(upstream) || name == "HEAD" {
		return "", "", fmt.Errorf("%s has no branch %q here; fetch it, or choose another name", remote, name)
	}
	if !known.has(localRefs + name) {
		return name, upstream, nil
	}
	if tracked, _ := g.Run(ctx, "rev-parse", "--symbolic-full-name", name+"@{upstream}"); tracked != upstream {
		return "", "", fmt.Errorf("the local branch %q does not track it; rename that, or name it instead", name)
	}
	return name, "", nil
}

// clashing returns a local branch that rules a name out, as "fix" and "fix/cart" do each other, or "".
func (known branches) clashing(name string) string {
	for ref := range known.commits {
		other, isLocal := strings.CutPrefix(ref, localRefs)
		if isLocal && (strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")) {
			return other
		}
	}
	return ""
}

func (known branches) has(ref string) bool { return known.commits[ref] != "" }

// landingFor returns the local branch that a base stands for. For origin/main that is main, even if it has yet
// to be checked out, and for a tag or a commit it is the current branch.
func (known branches) landingFor(ctx context.Context, g git.Git, base string) string {
	if base == "" {
		return known.current
	}
	full, _ := g.Run(ctx, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", base)
	if name, isLocal := strings.CutPrefix(full, localRefs); isLocal {
		return name
	}
	for _, remote := range known.remotes {
		if name, isRemote := strings.CutPrefix(full, remoteRefs+remote+"/"); isRemote {
			return name
		}
	}
	return known.current
}

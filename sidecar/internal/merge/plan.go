package merge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/git"
)

// errLanded occurs when the work has landed before.
var errLanded = errors.New("it has landed before")

// A plan is what a merge has found out before it changes anything.
type plan struct {
	// files is the tree of the worktree's files, and all is the branch with those committed.
	files, all string
	// commits is set if the merge makes a commit, and parent is then that commit's.
	commits bool
	parent  string
}

// plan tries the whole merge in the object store, so that most refusals come before any hook or check.
func (m *merger) plan(ctx context.Context) (p plan, err error) {
	if err := m.findBranch(ctx); err != nil {
		return p, err
	}
	base, err := m.baseTip(ctx)
	if err != nil {
		return p, err
	}
	known, err := m.findInherited(ctx, base, m.Old)
	if err != nil {
		return p, err
	}
	fork, err := m.git.Run(ctx, "merge-base", known, m.Old)
	if git.Exited(err, 1) {
		return p, fmt.Errorf("%s and %s have no commit in common; name another base with --into, "+
			"or fetch more of a shallow clone", m.Branch, m.request.Base)
	}
	if err == nil {
		p, err = m.planCommit(ctx, fork)
	}
	if err != nil {
		return p, err
	}
	if p.files == m.request.Carried && m.Old == m.request.Start {
		return p, fmt.Errorf("there is nothing to merge: %s has only the uncommitted changes that it began with",
			m.Branch)
	}
	own, err := changesBetween(ctx, m.git, fork, p.files)
	if err == nil {
		err = m.checkSubmodules(ctx, own)
	}
	if err == nil {
		err = m.checkMarkers(ctx, fork, p.files)
	}
	if err != nil {
		return p, err
	}
	result, err := m.try(ctx, p, base, known)
	if err != nil {
		return p, err
	}
	if _, err := m.git.Run(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil && (p.commits || result != m.Old) {
		return p, errors.New(`git does not know who you are; run "git config --global user.name NAME" ` +
			`and "git config --global user.email ADDRESS"`)
	}
	if m.request.Message != "" && !p.commits {
		m.say("all is committed already, so the message is not used; with --squash it would be")
	}
	_, _, err = m.surveyBase(ctx, base, result)
	return p, err
}

// findBranch notes the worktree's branch, and refuses a worktree that is in the middle of something.
func (m *merger) findBranch(ctx context.Context) error {
	if command := m.Worktree.unfinished(); command != "" {
		return unfinishedSetback(command)
	}
	ref, err := m.git.Run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if git.Exited(err, 1) {
		return fmt.Errorf(`its worktree is on no branch; run "git switch -c NAME" in %s`, m.Worktree.Top)
	} else if err != nil {
		return err
	}
	m.Branch = strings.TrimPrefix(ref, heads)
	if m.Branch == m.request.Base {
		return fmt.Errorf("its worktree is on %s itself; name another base with --into", m.Branch)
	}
	m.Old, err = m.git.Run(ctx, "rev-parse", "--verify", ref)
	if err != nil {
		return err
	}
	listed, err := m.git.Run(ctx, "ls-files", "--unmerged", "-z")
	conflicted := map[string]bool{}
	for _, line := range git.Split(listed) {
		_, name, _ := strings.Cut(line, "\t")
		conflicted[name] = true
	}
	if len(conflicted) > 0 {
		return markersSetback(slices.Sorted(maps.Keys(conflicted)))
	}
	return err
}

func (m *merger) baseTip(ctx context.Context) (string, error) {
	tip, err := m.git.Run(ctx, "show-ref", "--verify", "--hash", heads+m.request.Base)
	if git.Exited(err, 128) || git.Exited(err, 1) {
		return "", fmt.Errorf("there is no local branch %q to merge into; name one with --into", m.request.Base)
	}
	return tip, err
}

// planCommit decides whether the merge makes a commit, and on which parent.
func (m *merger) planCommit(ctx context.Context, fork string) (p plan, err error) {
	p.parent = m.Old
	p.files, err = m.Worktree.snapshot(ctx, m.git)
	if err != nil {
		return p, err
	}
	p.all, err = withUncommitted(ctx, m.git, m.Branch, m.Old, p.files)
	p.commits = p.all != m.Old
	if err != nil || !m.request.Squash {
		return p, err
	}
	// The branch may be on commits that were fetched and that the base has yet to get. Those are not its own.
	if upstream := upstreamOf(ctx, m.git, m.request.Base); upstream != "" {
		fetched, _ := m.git.Run(ctx, "merge-base", m.Old, upstream) // The remote's branch may be gone.
		if fetched != "" && isAncestor(ctx, m.git, fork, fetched) {
			fork = fetched
		}
	}
	count, err := m.git.Run(ctx, "rev-list", "--count", fork+".."+m.Old)
	if p.commits || count != "0" && (count != "1" || m.request.Message != "") {
		p.commits, p.parent = true, fork
	}
	return p, err
}

// checkMarkers refuses conflict markers that the branch adds.
func (m *merger) checkMarkers(ctx context.Context, fork, files string) error {
	suspects, err := m.git.Run(ctx, "diff-tree", "-r", "-z", "--name-only", "-M", "-G^<<<<<<< ", fork, files, "--")
	var marked []string
	for _, name := range git.Split(suspects) {
		// This honours the attribute conflict-marker-size. It exits with 2 when it finds something.
		found, _ := m.git.Run(ctx, "diff-tree", "--check", fork, files, "--", ":(literal)"+name)
		if strings.Count(found, ": leftover conflict marker") >= 3 {
			marked = append(marked, name)
		}
	}
	if len(marked) > 0 {
		return markersSetback(marked)
	}
	return err
}

// try returns a commit that has the files with which the merge would end.
func (m *merger) try(ctx context.Context, p plan, base, known string) (_ string, err error) {
	g, tip := m.git.AsBerth(), m.Old
	if p.commits {
		tip, err = commitTree(ctx, g, "", p.files, "-p", p.parent)
	}
	if err != nil {
		return "", err
	}
	work, err := rebaser{git: g, sign: "--no-gpg-sign"}.rebase(ctx, tip, base, known)
	found, conflicts := errors.AsType[*conflict](err)
	if err == nil && work.tip == base || adds(ctx, g, p.all, known) == addsNothing ||
		conflicts && hasLanded(ctx, g, p.all, base) {
		if p.all == m.Old && !wasWorkedIn(ctx, g) {
			return "", fmt.Errorf("there is nothing to merge: %s has no changes that %s lacks",
				m.Branch, m.request.Base)
		}
		return "", errLanded
	}
	if conflicts {
		return "", m.conflictSetback(found, adds(ctx, g, p.all, known) == addsSomething)
	}
	return work.tip, err
}

// surveyBase returns where the base is checked out and what landing takes there, or why it must not land.
func (m *merger) surveyBase(ctx context.Context, from, to string) (checkout, survey, error) {
	c, err := checkoutOf(ctx, m.git, m.request.Base)
	if err != nil || c.Top == "" {
		return c, survey{}, err
	}
	if command := c.unfinished(); command != "" {
		return c, survey{}, fmt.Errorf(`"git %s" is in progress on %s, in %s; finish or abort that first`,
			command, m.request.Base, c.Top)
	}
	s, err := c.survey(ctx, m.git, from, to, m.carriedFiles(ctx))
	if err != nil {
		return c, s, err
	}
	if len(s.blocked) > 0 {
		return c, s, fmt.Errorf(`it would overwrite uncommitted work in %s: %s; commit that, or put it `+
			`aside with "git stash --all -- FILE" there, and merge again`, c.Top, some(s.blocked))
	}
	// The worktree has a copy of a file such as .env, but may lack the rule that ignores it.
	if len(s.untracked) > 0 {
		names := "./" + strings.Join(s.untracked, "\x00./") // git would take a leading colon for magic.
		if ignored, _ := m.git.In(c.Top).Feed(ctx, names, "check-ignore", "-z", "--stdin"); ignored != "" {
			return c, s, fmt.Errorf(`it would commit what is ignored in %s: %s; ignore that in the worktree too, `+
				`or if it is meant to land, "git add --force" it there`, c.Top, some(git.Split(ignored)))
		}
	}
	return c, s, nil
}

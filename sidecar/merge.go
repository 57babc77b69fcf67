package sidecar

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/branch"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/merge"
	"github.com/berth/berth/sidecar/internal/worktree"
)

type (
	// MergeRequest is a worktree to merge.
	MergeRequest = merge.Request
	// MergeResult is a merge that has landed, or has met a setback.
	MergeResult = merge.Result
	// MergePrompt is a prompt from which a commit message can be made.
	MergePrompt = merge.Prompt
)

// BackupDays is how long a merge's backup ref stays.
const BackupDays = merge.BackupDays

// These end the merges that were killed, and tell what became of one.
var (
	RecoverMerges = merge.RecoverAll
	MergeOutcome  = merge.Landed
)

// PaneFolders is where a pane works, with an environment for git.
type PaneFolders struct {
	Dir       string
	Worktrees []string
	Environ   launchspec.Environ
}

// A MergeTarget is the worktree that a merge of a pane would land.
type MergeTarget struct {
	// Base is "" if it is not known.
	Top, Base string
	// Check may run only if Trust is allowed.
	Check string
	Trust TrustRequest
}

var errNoWorktree = errors.New(`it is not in a git worktree of its own, so there is no branch to land; ` +
	`commit its work with git`)

// FindMergeTarget returns the worktree that a pane works in, or else the last that berth made for it.
func FindMergeTarget(ctx context.Context, h home.Home, pane PaneFolders) (MergeTarget, error) {
	dir := pane.Dir
	if facts, found := worktree.FactsOf(h, dir); found {
		dir = facts.Top // The pane may be in a submodule.
	} else if last := len(pane.Worktrees) - 1; last >= 0 &&
		!slices.ContainsFunc(pane.Worktrees, func(top string) bool { return fspath.Holds(top, dir) }) {
		dir = pane.Worktrees[last]
	}
	checkout, err := branch.Open(ctx, h, pane.Environ, dir)
	if errors.Is(err, branch.ErrNoCheckout) {
		return MergeTarget{}, errNoWorktree
	} else if err != nil {
		return MergeTarget{}, err
	}
	gitDir, _ := checkout.Git.Run(ctx, "rev-parse", "--absolute-git-dir") // It has just been opened.
	if !isThere(filepath.Join(gitDir, "commondir")) {
		return MergeTarget{}, errNoWorktree
	}
	commands, request, err := TrustStore{Home: h}.Commands(checkout.Top)
	return MergeTarget{checkout.Top, baseOf(h, checkout), commands.Check, request}, err
}

// baseOf returns the recorded base even if that has been deleted, so that a refusal can name it.
func baseOf(h home.Home, checkout branch.Checkout) string {
	facts, _ := worktree.FactsOf(h, checkout.Top)
	return cmp.Or(facts.Base, checkout.Base)
}

// Merge lands the worktree that the request's shell is in.
func Merge(ctx context.Context, h home.Home, r MergeRequest, output io.Writer) (MergeResult, error) {
	r.Shell = shellIn(h, r.Shell, r.Shell.Dir)
	facts, _ := worktree.FactsOf(h, r.Shell.Dir)
	r.Start, r.Carried = facts.Start, facts.Carried
	result, err := merge.Run(ctx, h, r, output)
	// After a merge into another base, that is where the branch counts as merged.
	if facts, found := worktree.FactsOf(h, r.Shell.Dir); found && result.Commit != "" && facts.Base != r.Base {
		facts.Base = r.Base
		_ = facts.Save() // Otherwise "rm --branch" refuses, and says why.
	}
	return result, err
}

func branchOf(ctx context.Context, h home.Home, environ launchspec.Environ, top string) (merge.Branch, error) {
	checkout, err := branch.Open(ctx, h, environ, top)
	if err != nil {
		return merge.Branch{}, err
	}
	return merge.BranchOf(ctx, environ, top, baseOf(h, checkout))
}

// A MergedWorktree is one whose work has all landed.
type MergedWorktree struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
	Base   string `json:"base"`
}

// MergedWorktrees returns a pane's worktrees if work was done in them, all of it has landed, and nothing
// else is in the way of their removal. Otherwise it returns none.
func MergedWorktrees(ctx context.Context, h home.Home, pane PaneFolders) (merged []MergedWorktree, _ error) {
	for _, top := range pane.Worktrees {
		if !isThere(top) {
			continue
		}
		found, err := branchOf(ctx, h, pane.Environ, top)
		if err != nil || !found.Merged || !found.Worked || worktree.Check(ctx, pane.Environ, top) != nil {
			return nil, ctx.Err()
		}
		merged = append(merged, MergedWorktree{top, found.Name, found.Base})
	}
	return merged, nil
}

package sidecar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/branch"
	"github.com/berth/berth/sidecar/internal/git"
	"github.com/berth/berth/sidecar/internal/merge"
	"github.com/berth/berth/sidecar/internal/worktree"
)

// NewBranches is the names that a race wants for its branches, in the repository of a folder.
type NewBranches struct {
	Folder
	Names []string
}

// TakenBranch returns a branch, local or of a remote, that is in the way of one of the names, or "". A worktree for
// such a name would start from that branch, and not from HEAD. It fails if the folder can have no such worktrees.
func TakenBranch(ctx context.Context, h home.Home, wanted NewBranches) (string, error) {
	checkout, err := branch.Open(ctx, h, wanted.Environ, wanted.Dir)
	if err != nil {
		return "", err
	}
	if checkout.Head == "" {
		return "", errors.New("the repository has no commit yet; make one first")
	}
	var patterns []string
	for _, name := range wanted.Names {
		if _, err := checkout.Git.Run(ctx, "check-ref-format", "refs/heads/"+name); git.Exited(err, 1) {
			return "", fmt.Errorf("git does not accept %q as the name of a branch; choose another name", name)
		}
		patterns = append(patterns, "refs/heads/"+name, "refs/remotes/*/"+name)
	}
	taken, err := checkout.Git.Run(ctx,
		append([]string{"for-each-ref", "--count=1", "--format=%(refname:lstrip=2)"}, patterns...)...)
	return strings.TrimSpace(taken), err
}

// A ScoreRequest is a shell in a pane's folder, and the check to run, if any.
type ScoreRequest struct {
	Pane  string
	Shell Shell
	Check string
	// AtTop runs the check at the top of the worktree.
	AtTop bool
}

// A Score is the size of the work in a worktree, without what was carried into it or written by its set-up.
type Score struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// These are set if a check has run.
	CheckExitCode *int   `json:"check_exit_code,omitempty"`
	CheckDir      string `json:"check_cwd,omitempty"`
	// Notice says what has become of the files that the check has made.
	Notice string `json:"notice,omitempty"`
}

// ScoreWork measures a worktree, and then runs the check, so that what the check writes is not counted.
func ScoreWork(ctx context.Context, h home.Home, r ScoreRequest, output io.Writer) (Score, error) {
	facts, found := worktree.FactsOf(h, r.Shell.Dir)
	if !found {
		return Score{}, fmt.Errorf("%s is gone, or is no worktree of berth's", r.Shell.Dir)
	}
	checkout, err := branch.Open(ctx, h, r.Shell.Environ, facts.Top)
	if err != nil {
		return Score{}, err
	}
	stats, err := ownWork(ctx, checkout, cmp.Or(facts.Prepared, facts.Carried))
	if err != nil {
		return Score{}, err
	}
	score := Score{Files: len(stats)}
	score.Added, score.Removed = branch.Total(stats)
	if r.Check == "" {
		return score, nil
	}
	if r.AtTop {
		r.Shell = r.Shell.In(facts.Top)
	}
	code, notice, err := checkWork(ctx, Client{Socket: h.PaneSocket(r.Pane)}, facts.Top, r, output)
	score.CheckExitCode, score.CheckDir, score.Notice = &code, r.Shell.Dir, notice
	return score, err
}

// checkWork runs the check, and then sets aside the files that it has made, which a merge would commit.
func checkWork(
	ctx context.Context, pane Client, top string, r ScoreRequest, output io.Writer,
) (code int, notice string, _ error) {
	agentBefore, _ := pane.Status(ctx) // A pane that has exited has no sidecar.
	before, err := merge.NoteBeforeCheck(ctx, r.Shell.Environ, top)
	if err != nil {
		return 0, "", err
	}
	code, failed := r.Shell.Script(ctx, r.Check, output)
	ctx = context.WithoutCancel(ctx)
	// If the agent has worked meanwhile, a new file may be its own.
	if agentNow, _ := pane.Status(ctx); agentNow.Since.Equal(agentBefore.Since) && !agentNow.InTurn {
		notice, err = before.SetAsideNewFiles(ctx)
	}
	return code, notice, errors.Join(failed, err)
}

// ownWork compares a checkout's files with the tree that it began with, or else with its fork point.
func ownWork(ctx context.Context, checkout branch.Checkout, began string) ([]branch.FileStat, error) {
	checkout, now, scratch, err := checkout.Peek(ctx)
	defer os.RemoveAll(scratch)
	if err != nil {
		return nil, err
	}
	diff := branch.Diff{From: checkout.Fork, To: now.Tree}
	if _, pruned := checkout.Git.Run(ctx, "cat-file", "-e", began); began != "" && pruned == nil {
		diff.From = began
	}
	return diff.Numstat(ctx, checkout.Git)
}

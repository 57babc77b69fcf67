package merge

import (
	"context"

	"github.com/berth/berth/sidecar/internal/git"
)

// carriedFiles returns the uncommitted changes with which the worktree began.
func (m *merger) carriedFiles(ctx context.Context) map[filename]entry {
	files := map[filename]entry{}
	if m.request.Start != "" && m.request.Carried != "" {
		// If git has pruned the tree, those changes count as any other uncommitted work.
		changes, _ := changesBetween(ctx, m.git, m.request.Start, m.request.Carried)
		for _, each := range changes {
			files[each.Path] = each.New
		}
	}
	return files
}

// backUpCarried keeps the base's uncommitted files that are about to become part of the
// merge. It returns a commit that has them, from which git can bring the checkout forward.
func (m *merger) backUpCarried(ctx context.Context, base string, s survey) (commit, ref string, err error) {
	commit = base
	if len(s.carriedStaged) > 0 {
		commit, err = commitChanges(ctx, m.git, commit, "Staged work of "+m.request.Base, s.carriedStaged)
	}
	if err == nil {
		commit, err = commitChanges(ctx, m.git, commit, "Uncommitted work of "+m.request.Base, s.carried)
	}
	if err == nil {
		ref, err = backUp(ctx, m.git, m.request.Base, commit)
	}
	return commit, ref, err
}

func commitChanges(ctx context.Context, g git.Git, parent, subject string, changes []change) (string, error) {
	var tree string
	err := unsparse(g).WithScratchIndex("", func(g git.Git) error {
		_, err := g.Run(ctx, "read-tree", parent)
		if err == nil {
			err = stage(ctx, g, changes)
		}
		if err == nil {
			tree, err = g.Run(ctx, "write-tree", "--missing-ok")
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return commitTree(ctx, g.AsBerth(), subject+"\n", tree, "-p", parent)
}

package merge

import (
	"context"
	"strings"

	"github.com/berth/berth/sidecar/internal/git"
)

func unsparse(g git.Git) git.Git { return g.Config("core.sparseCheckout=false", "index.sparse=false") }

func isSparse(ctx context.Context, g git.Git) bool {
	on, _ := g.Run(ctx, "config", "--type=bool", "core.sparseCheckout")
	return on == "true"
}

// keepingFiles runs a checkout. In a sparse one, git then deletes the files that
// somebody has made outside the patterns, so those are written again.
func keepingFiles(ctx context.Context, g git.Git, checkOut func() error) error {
	if !isSparse(ctx, g) {
		return checkOut()
	}
	before, wasSkipped, err := readIndex(ctx, g)
	if err == nil {
		err = checkOut()
	}
	if err != nil {
		return err
	}
	_, skipped, err := readIndex(ctx, g)
	var names strings.Builder
	for name := range before {
		if skipped[name] && !wasSkipped[name] {
			names.WriteString(string(name) + "\x00")
		}
	}
	if err == nil {
		_, err = g.Feed(ctx, names.String(), "update-index", "--no-skip-worktree", "-z", "--stdin")
	}
	if err == nil {
		_, err = g.Feed(ctx, names.String(), "checkout-index", "--index", "-z", "--stdin")
	}
	return err
}

// atRisk returns the branch's own files in a sparse checkout, each as a change to itself. If
// [keepingFiles] is killed halfway, [checkout.putBack] then restores those that are missing.
func (m *merger) atRisk(ctx context.Context, tip string) (files []change, _ error) {
	if !isSparse(ctx, m.git) {
		return nil, nil
	}
	fork, err := m.git.Run(ctx, "merge-base", tip, heads+m.request.Base)
	if err != nil {
		return nil, err
	}
	own, err := changesBetween(ctx, m.git, fork, tip)
	for _, each := range own {
		if exists(m.Worktree.file(each.Path)) {
			files = append(files, change{each.Path, each.New, each.New})
		}
	}
	return files, err
}

package merge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/git"
)

// checkSubmodules refuses work in a submodule that would be checked but not land, and a
// pointer to a commit that no other clone could fetch.
func (m *merger) checkSubmodules(ctx context.Context, landing []change) error {
	if exists(m.Worktree.file(".gitmodules")) {
		const script = `test -z "$(git status --porcelain)" || printf '%s\0' "$displaypath"`
		out, err := m.git.Run(ctx, "submodule", "--quiet", "foreach", script)
		if err != nil && !slices.ContainsFunc(landing, change.isSubmodule) {
			return err
		}
		if dirty := git.Split(out); len(dirty) > 0 {
			return fmt.Errorf("the submodule %s has uncommitted changes; commit and push them there, "+
				"or discard them", dirty[0])
		}
	}
	for _, each := range landing {
		if !each.New.isSubmodule() || !exists(m.Worktree.file(each.Path+"/.git")) {
			continue
		}
		declared, _ := m.git.Run(ctx, "config", "--file", ".gitmodules", "-z", "--get-regexp", `\.path$`)
		if !strings.Contains(declared, "\n"+string(each.Path)+"\x00") {
			return fmt.Errorf("%s is a repository of its own, so its files would not land; "+
				"remove its .git, ignore it, or make it a submodule", each.Path)
		}
		own, err := m.git.In(m.Worktree.file(each.Path)).
			Run(ctx, "rev-list", "--max-count=1", each.New.Object, "--not", "--remotes", "--tags")
		if err != nil {
			return err
		}
		if own != "" {
			return fmt.Errorf("the submodule %s is at the commit %.8s, which only this worktree has; "+
				"push that first", each.Path, each.New.Object)
		}
	}
	return nil
}

// updateSubmodules brings those of the changed submodules that are checked out to the commit that the index has.
func updateSubmodules(ctx context.Context, g git.Git, c checkout, changes []change) error {
	var paths []string
	for _, each := range changes {
		if each.Old.isSubmodule() && each.New.isSubmodule() && exists(c.file(each.Path+"/.git")) {
			paths = append(paths, string(each.Path))
		}
	}
	if len(paths) == 0 {
		return nil
	}
	_, err := g.In(c.Top).Env("GIT_LITERAL_PATHSPECS", "1").
		Run(ctx, append([]string{"submodule", "--quiet", "update", "--checkout", "--recursive", "--"}, paths...)...)
	return err
}

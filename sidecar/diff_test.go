package sidecar

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/git/gittest"
)

func TestThePathsOfADiffStartWhereThePersonIs(t *testing.T) {
	f := gittest.New(t)
	f.Sh(`git init -q; mkdir web docs; echo 1 > web/a.js; echo 1 > docs/a; git add .; git commit -qm first
		git worktree add -q '../tr[e]e' -b tree; cd '../tr[e]e'
		echo 2 | tee web/a.js web/b.css docs/a ./:odd > top.js; git init -q docs/nested`)
	main, tree := f.Dir, f.In("../tr[e]e").Dir
	for _, c := range []struct{ dir, cwd, path, want string }{
		{tree, tree, ".", ":odd docs/a top.js web/a.js web/b.css docs/nested/"},
		{tree, tree + "/web", "a.js", "web/a.js"},
		{tree, tree + "/web", "../docs/", "docs/a docs/nested/"},
		{tree, main + "/web", ".", "web/a.js web/b.css"},
		{tree, main + "/web", "b.css", "web/b.css"},
		{tree, "/", main + "/web/a.js", "web/a.js"},
		{tree, main, "*.js", "top.js web/a.js"},
		{tree, main, ":odd", ":odd"},
		{tree, main, "we", ""},
		{tree + "/web", "/", "a.js", "web/a.js"},
		{tree + "/web", "", "b.css", "web/b.css"},
		{tree + "/web", main, "top.js", "top.js"},
	} {
		options := DiffOptions{Paths: []string{c.path}, Cwd: c.cwd}
		all, err := DiffBranch(t.Context(), "", BranchDiff{Folder{c.dir, f.Environ}, options})
		var names, matched []string
		for _, change := range all.Changes {
			names = append(names, change.Path)
		}
		for _, left := range all.Left {
			names = append(names, left.Path)
		}
		// A turn's changes are chosen without git, and must come out the same.
		for name := range strings.FieldsSeq(":odd docs/a top.js web/a.js web/b.css docs/nested/") {
			if options.matcher(c.dir)(tree + "/" + name) {
				matched = append(matched, name)
			}
		}
		if err != nil || strings.Join(names, " ") != c.want || strings.Join(matched, " ") != c.want {
			t.Errorf("%+v: git chose %q, and the matcher %q; %v", c, names, matched, err)
		}
	}
	_, err := DiffBranch(t.Context(), "", BranchDiff{Folder{tree, f.Environ}, DiffOptions{Paths: []string{"../x"}}})
	if !strings.Contains(fmt.Sprint(err), "../x is outside its checkout") {
		t.Errorf("a path outside: %v", err)
	}
}

package worktree

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/git/gittest"
)

func repository(t *testing.T) gittest.Folder {
	t.Helper()
	t.Parallel()
	f := gittest.New(t)
	f.Sh(`git init -q; mkdir app dir; for f in a b c d e app/f dir/g; do echo $f > $f; done; echo '*.o' > .gitignore
		git add -A; git commit -qm first`)
	return f
}

func added(t *testing.T, f gittest.Folder, branch string, carry bool) gittest.Folder {
	t.Helper()
	made, err := Add(t.Context(), f.Environ, f.In("../trees").Dir,
		Request{ID: rand.Text(), Dir: f.Dir, Branch: branch, Carry: carry})
	if err != nil {
		t.Fatal(err)
	}
	return f.In(made.Top)
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestAdd(t *testing.T) {
	f := repository(t)
	f.Sh(`echo dirty > a; mkdir app/empty; printf '#!/bin/sh\nexit 1\n' > .git/hooks/post-checkout; ` +
		`chmod +x .git/hooks/*`)
	const branch = "idea/$(one);é"
	made, err := Add(t.Context(), f.Environ, f.In("../trees").Dir,
		Request{ID: "id", Dir: f.In("app/empty").Dir, Branch: branch})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, made.Dir, made.Top+"/app/empty")
	equal(t, f.In(made.Dir).Sh("git branch --show-current; git status --short; cat ../../a"), branch+"\na\n")
}

func TestCarry(t *testing.T) {
	for name, script := range map[string]string{
		"all kinds": `echo stashed > a; git stash -q; echo staged > a; git add a
			printf 'un\r\n\0' >> a; git mv b moved; rm c; chmod +x d
			git rm -q --cached e; rm -r dir; ln -s app dir; rm app/f; mkdir app/f; echo new > 'app/f/ n
ew'; echo later > '*'; git add -N ':(literal)*'; echo forced > f.o; git add -f f.o; : > skipped.o`,
		"a conflict": `git switch -qc other; echo theirs > a; git rm -q b; git commit -qam theirs
			git switch -q main; echo ours | tee a > b; git commit -qam ours; ! git merge -q other`,
	} {
		t.Run(name, func(t *testing.T) {
			f := repository(t)
			f.Sh(script)
			const view = `export GIT_OPTIONAL_LOCKS=0; git status --porcelain -uall; git ls-files -s
				find . -name .git -prune -o -type f ! -name skipped.o -exec cksum {} + | sort`
			want, source := f.Sh(view), f.Sh("cksum .git/index; git stash list")
			tree := added(t, f, "fork", true)
			equal(t, tree.Sh(view+"; ! test -e skipped.o"), want)
			equal(t, f.Sh(view), want)
			equal(t, f.Sh("cksum .git/index; git stash list"), source)
		})
	}
}

func TestExistingBranch(t *testing.T) {
	f := repository(t)
	f.Sh("git switch -qc old; echo old > a; git commit -qam old; git switch -q main; git tag old; echo dirty > b")
	equal(t, added(t, f, "old", true).Sh("git symbolic-ref HEAD; cat a b"), "refs/heads/old\nold\ndirty\n")
}

func TestFailureLeavesNothing(t *testing.T) {
	f := repository(t)
	f.Sh(`git switch -qc old; echo old > a; git commit -qam old; git switch -q main
		echo dirty > a; git init -q ../unborn; mkdir ../trees
		git clone -q . ../filtered; cd ../filtered; echo 'a filter=x' > .git/info/attributes
		git config filter.x.smudge false; git config filter.x.required true`)
	const view = "for d in . ../filtered; do git -C $d branch; git -C $d worktree list; done; ls -A ../trees"
	before := f.Sh(view)
	for _, test := range []struct{ dir, branch, want string }{
		{".", "main", "already"},
		{".", "old", `"a" has uncommitted changes`},
		{".", "--force", "not accept that name"},
		{".", "a b", "not accept that name"},
		{".", "@{-1}", "not accept that name"},
		{".", "", "not accept that name"},
		{"../home", "new", "needs a git checkout"},
		{"../unborn", "new", "no commit yet"},
		{"../filtered", "new", "filter"},
	} {
		_, err := Add(t.Context(), f.Environ, f.In("../trees").Dir,
			Request{ID: "id", Dir: f.In(test.dir).Dir, Branch: test.branch, Carry: true})
		if !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%v: %v", test, err)
		}
		equal(t, f.Sh(view), before)
	}
}

func TestRemove(t *testing.T) {
	const submodule = `git submodule -q add "$HOME/../work" sub; git commit -qm sub;`
	for _, test := range []struct{ name, script, unsaved string }{
		{"clean", ": > built.o", ""},
		{"committed", "echo 1 > a; git commit -qam one", ""},
		{"detached on a branch's commit", "git switch -q --detach", ""},
		{"a submodule", submodule, ""},
		{"edited", "echo 1 > a; echo 1 > b", `"a" and 1 more`},
		{"staged", "git rm -q a", `"a"`},
		{"untracked", "git config status.showUntrackedFiles no; : > new", `"new"`},
		{"a stray commit", "git switch -q --detach; git commit -q --allow-empty -m stray", "on no branch"},
		{"a submodule's commit", submodule + "git -C sub commit -q --allow-empty -m own; git commit -qam bump",
			`submodule "sub"`},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := repository(t)
			tree := added(t, f, "idea", false)
			tree.Sh(test.script)
			before := tree.Picture()
			_, err := Remove(t.Context(), f.Environ, tree.Dir, shelfOf(f))
			if test.unsaved != "" {
				if !errors.Is(err, errUnsaved) || !strings.Contains(err.Error(), test.unsaved) {
					t.Fatalf("got %v, want unsaved %s", err, test.unsaved)
				}
				tree.Expect(before)
				return
			}
			_, again := Remove(t.Context(), f.Environ, tree.Dir, shelfOf(f))
			if err := errors.Join(err, again); err != nil {
				t.Fatal(err)
			}
			equal(t, f.Sh("ls -A ../trees; git branch"), "  idea\n* main\n")
		})
	}
}

func TestRemoveRefusesOtherFolders(t *testing.T) {
	f := repository(t)
	before := f.Picture()
	for _, dir := range []string{".", "app"} {
		if _, err := Remove(t.Context(), f.Environ, f.In(dir).Dir, shelfOf(f)); err == nil {
			t.Errorf("%s passed for a worktree", dir)
		}
	}
	f.Expect(before)
}

func TestAddAfterDeletingByHand(t *testing.T) {
	f := repository(t)
	if err := os.RemoveAll(added(t, f, "idea", false).Dir); err != nil {
		t.Fatal(err)
	}
	equal(t, added(t, f, "idea", false).Sh("cat a"), "a\n")
}

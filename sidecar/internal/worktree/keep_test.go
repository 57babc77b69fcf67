package worktree

import (
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/git/gittest"
	"github.com/berth/berth/sidecar/internal/kept"
)

// listing prints each file and link of a folder, with its content.
const listing = `find . -name .git -prune -o ! -type d -print | sort | while read -r f; do
	echo "$f $(readlink "$f" || cat "$f")"; done`

// traces prints what a worktree leaves in its repository, and beside itself.
const traces = "git branch --format='%(refname:short)'; git worktree list | wc -l | tr -d ' '; ls -A ../trees"

func shelfOf(f gittest.Folder) kept.Shelf { return kept.Shelf(f.In("../shelf").Dir) }

func TestRemoveKeepsWhatGitDoesNotHold(t *testing.T) {
	const submodule = `git submodule -q add "$HOME/../work" sub; git commit -qm sub;`
	for _, test := range []struct{ name, script, look, want string }{
		{"nothing", "mkdir empty", "", ""},
		{
			"ignored files",
			"echo db > dev.o; mkdir -p dir/x.o/y; echo deep > dir/x.o/y/z; ln -s a link.o; mkfifo pipe.o",
			listing, "./dev.o db\n./dir/x.o/y/z deep\n./link.o a\n",
		},
		{
			"edits that git was told to overlook",
			`git update-index --skip-worktree a b e; git update-index --assume-unchanged c d
			echo 1 > a; echo 2 > c; rm e`,
			listing, "./a 1\n./c 2\n",
		},
		{
			"caches", `echo node_modules >> .gitignore; git commit -qam more; mkdir -p app/node_modules target.o
			: > app/node_modules/x; : > target.o/CACHEDIR.TAG; : > target.o/x`, "", "",
		},
		{
			"a tag among tracked files", ": > app/CACHEDIR.TAG; git add .; git commit -qm tag; echo db > app/dev.o",
			listing, "./app/dev.o db\n",
		},
		{
			"an ignored repository", "git init -q own.o; git -C own.o commit -q --allow-empty -m only-here",
			"git -C own.o log --format=%s", "only-here\n",
		},
		{
			"a repository that was committed without being a submodule",
			`git init -q own; git -C own commit -q --allow-empty -m only-here
			git add own 2>/dev/null; git commit -qm own`,
			"git -C own log --format=%s", "only-here\n",
		},
		{"a copy of the main checkout's file", `echo key | tee env.o >"$HOME/../work/env.o"`, "", ""},
		{"an edited copy", `echo new >env.o; echo key >"$HOME/../work/env.o"`, listing, "./env.o new\n"},
		{
			"a file that the main checkout links to", `echo key >env.o; ln -s "$PWD/env.o" "$HOME/../work"`,
			listing, "./env.o key\n",
		},
		{"a submodule's ignored file", submodule + "echo db > sub/dev.o", listing, "./sub/dev.o db\n"},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := repository(t)
			tree := added(t, f, "idea", false)
			tree.Sh(test.script)
			copies, err := Remove(t.Context(), f.Environ, tree.Dir, shelfOf(f))
			if err != nil {
				t.Fatal(err)
			}
			equal(t, f.Sh(traces), "idea\nmain\n1\n")
			if test.want == "" {
				equal(t, copies.Path, "")
				return
			}
			equal(t, copies.Dir, tree.Dir)
			equal(t, "\n"+f.Sh("cd '"+copies.Path+"'; "+test.look), "\n"+test.want)
		})
	}
}

func TestRemoveRefusesALockedWorktreeAndKeepsNothing(t *testing.T) {
	f := repository(t)
	tree := added(t, f, "idea", false)
	tree.Sh("echo db > dev.o; git worktree lock .")
	before := tree.Picture()
	_, err := Remove(t.Context(), f.Environ, tree.Dir, shelfOf(f))
	if err == nil || !strings.Contains(err.Error(), "it is locked") {
		t.Fatalf("got %v", err)
	}
	tree.Expect(before)
	if sets, _ := shelfOf(f).Sets(); len(sets) > 0 {
		t.Errorf("kept %v", sets)
	}
}

func TestDelete(t *testing.T) {
	for name, script := range map[string]string{
		"unsaved work":         "echo 1 > a; : > new; mkdir ro; : > ro/f; chmod 555 ro; git worktree lock .",
		"a repository is gone": `rm -r "$(git rev-parse --absolute-git-dir)"`,
	} {
		t.Run(name, func(t *testing.T) {
			f := repository(t)
			tree := added(t, f, "idea", false)
			tree.Sh(script)
			if err := Delete(t.Context(), f.Environ, tree.Dir); err != nil {
				t.Fatal(err)
			}
			equal(t, f.Sh(traces), "idea\nmain\n1\n")
		})
	}
}

func TestDiscard(t *testing.T) {
	// A file's time has the grain of the kernel's clock, which a launch outlasts.
	const later = `: > "$HOME/then"; until : > "$HOME/now"; [ "$HOME/now" -nt "$HOME/then" ]; do :; done;`
	for _, test := range []struct{ name, before, inside, traces, kept string }{
		{name: "a new branch", traces: "main\n1\n"},
		{name: "an existing branch", before: "git branch idea", traces: "idea\nmain\n1\n"},
		{name: "a commit", inside: "git add .; git commit -qm mine", traces: "idea\nmain\n1\n"},
		{
			name: "a later file", inside: later + "echo mine > dir/later", traces: "main\n1\n",
			kept: "./a dirty\n./dir/later mine\n./new new\n",
		},
		{
			name: "somebody else's branch of that name", traces: "idea\nmain\n1\n", kept: "./a mine\n./new new\n",
			inside: later + "git switch -q --detach; git branch -qD idea; git branch idea; echo mine >a",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := repository(t)
			f.Sh("echo dirty > a; echo new > new;" + test.before)
			root, source := f.In("../trees").Dir, f.Sh(listing)
			made, err := Add(t.Context(), f.Environ, root, Request{ID: "id", Dir: f.Dir, Branch: "idea", Carry: true})
			top := made.Top
			if err != nil {
				t.Fatal(err)
			}
			f.In(top).Sh(test.inside)
			for range 2 {
				if _, err := Discard(t.Context(), nil, root, "id", shelfOf(f)); err != nil {
					t.Fatal(err)
				}
			}
			equal(t, f.Sh(traces), test.traces)
			equal(t, f.Sh(listing), source)
			got := ""
			sets, _ := shelfOf(f).Sets()
			for _, set := range sets {
				got += f.In(set.Path).Sh(listing)
			}
			equal(t, got, test.kept)
		})
	}
}

func TestDiscardReadsTheStoredIntent(t *testing.T) {
	sample, err := os.ReadFile("../../../fixtures/contract/testdata/stored/folders/berth/state/worktrees/.launch-p1-1")
	if err != nil {
		t.Fatal(err)
	}
	f := repository(t)
	top := added(t, f, "idea", false).Dir
	f.Sh("rm ../trees/.launch-*")
	fill := strings.NewReplacer("@ROOT@/project", f.Dir, "@ROOT@/berth/state/worktrees/project-idea-0a1b2c", top)
	content := fill.Replace(string(sample))
	if err := os.WriteFile(f.In("../trees").Dir+"/.launch-p1-1", []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Discard(t.Context(), nil, f.In("../trees").Dir, "p1-1", shelfOf(f)); err != nil {
		t.Fatal(err)
	}
	equal(t, f.Sh(traces), "idea\nmain\n1\n")
}

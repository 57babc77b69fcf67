package checkpoint

import (
	"fmt"
	"os"
	"runtime"
	"testing"
)

const commitAll = "git add -A; git commit -qm all\n"

// Each turn must be listed as given, and be undone and redone exactly. The
// pictures include every .git.
func TestUndoAndRedo(t *testing.T) {
	tests := []struct{ name, setup, turn, want string }{
		{"nothing", "echo a > a", "touch a", ""},
		{"edits", "echo a > a; echo b > b", "echo A > a; rm b; : > c", "~a -b +c"},
		{"same size and time", "echo a > a; touch -t 202001010000 a", "echo b > a; touch -t 202001010000 a", "~a"},
		{"modes", "echo a > a; echo b > b; mkdir d", "chmod 755 a; chmod 600 b; chmod 700 d", "~a ~b ~d/"},
		{"symlinks", "echo a > a; ln -s a l; ln -s .. m", "rm a l m; ln -s /nowhere a; echo l > l; ln -s l m",
			"~a ~l ~m"},
		{"swaps", "echo a > a; mkdir -p d/e; echo f > d/e/f", "rm -r a d; mkdir a; echo b > a/b; echo d > d",
			"-a +a/b +d -d/e/f"},
		{"folder to link", "mkdir d e; echo d > d/f; echo e > e/f", "rm -r d; ln -s e d", "+d -d/f"},
		{"folders", "mkdir empty kept", "rmdir empty; mkdir -p new/deep bare; : > new/deep/f; : > kept/f",
			"+bare/ -empty/ +kept/f +new/deep/f"},
		{"read-only folder", "", "mkdir d; echo a > d/a; chmod 555 d", "+d/a"},
		{"odd names", "", `for n in -rf 'a b' '"q\' ':(top)*' 'é
'; do echo x > "./$n"; done`, "+\"q\\ +-rf +:(top)* +a b +é\n"},
		{"a FIFO stands by", "mkfifo pipe", "echo a > a", "+a"},
		{
			"untracked and staged files",
			"git init -q; echo a > a;" + commitAll +
				"echo s > a; git stash -q; echo b > b; git add b; echo B > b; echo u > u",
			"echo A > a; echo more >> b; echo n > n", "~a ~b +n",
		},
		{
			"attributes, filters and hooks",
			`git init -q; printf 'a\r\nb\n$Id$\n' > a; echo '* text=auto eol=crlf ident filter=x' > .gitattributes;` +
				commitAll +
				`printf '#!/bin/sh\ntouch "$PWD/ran"\n' > ~/trap; chmod +x ~/trap
			cp ~/trap .git/hooks/post-index-change
				for s in filter.x.clean filter.x.smudge core.fsmonitor; do git config --global $s ~/trap; done
				git config --global core.autocrlf true; echo i > .git/info/exclude; : > i`,
			`printf 'c\n\r\n' > a`, "~a",
		},
		{
			"tracked despite the rules",
			"git init -q; mkdir out; echo a > out/a; echo b > b.log;" + commitAll +
				`printf 'out\n*.log\n' > .gitignore; : > out/c`,
			"echo A > out/a; echo B > b.log", "~b.log ~out/a",
		},
		{"a rule is dropped", `printf '.env\ndeps\n' > .gitignore; echo key > .env; mkdir deps; : > deps/a`,
			"rm .gitignore", "-.gitignore"},
		{"a rule is added", "echo a > a; mkdir d; echo b > d/b",
			`printf 'a\nd\n' > .gitignore; echo B > d/b`, "+.gitignore ~d/b"},
		{
			"submodules and nested repositories",
			"git init -q ../lib; (cd ../lib; echo a > a;" + commitAll +
				"); git init -q; git submodule -q add ../lib sub;" + commitAll +
				"git init -q unborn; echo b > unborn/b; git clone -q ../lib nested; mkdir -p broken/.git stale; " +
				"echo 'gitdir: gone' > stale/.git",
			"echo A > sub/a; rm unborn/b; echo c > nested/c; : > broken/d; : > stale/e",
			"+broken/d +nested/c +stale/e ~sub/a -unborn/b",
		},
	}
	if runtime.GOOS == "linux" {
		tests = append(tests, struct{ name, setup, turn, want string }{"not UTF-8", "",
			`echo a > "$(printf '\377')"`, "+\xff"})
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, test.setup)
			defer r.Sh("chmod -R u+w .")
			before := r.Picture()
			turn := r.turn(test.turn)
			after := r.Picture()
			r.equal(r.summary(turn), test.want)
			if _, err := patchOf(t, r.Store, turn, false); err != nil {
				t.Error(err)
			}
			plan := r.planFor([]string{turn})
			r.Expect(after)
			undo := r.force(plan)
			r.Expect(before)
			r.undo(undo)
			r.Expect(after)
		})
	}
}

func TestOtherWorkStays(t *testing.T) {
	t.Parallel()
	r := newRig(t, "echo a > a; echo b > b; echo '*.o' > .gitignore")
	first := r.turn("echo 1 > a; mkdir d e; echo 1 > d/theirs")
	r.Sh("echo between > b; echo mine > d/mine; : > e/built.o")
	second := r.turn("echo 2 > a")
	r.Sh("echo after > c")
	r.undo(first, second)
	r.equal(r.Sh("cat a b c; ls d e"), "a\nbetween\nafter\nd:\nmine\n\ne:\nbuilt.o\n")
}

// With force the turn's start wins, and a redo brings back what was overwritten.
func TestRisks(t *testing.T) {
	for _, test := range []struct {
		name, turn, since string
		risks             []string
	}{
		{"changed again", "echo 1 > d/a", "echo mine > d/a", []string{`"d/a" has changed again`}},
		{"deleted since", "echo 1 > d/a", "rm -r d", []string{`"d/a" has changed again`}},
		{"put back by hand", "echo 1 > d/a", "echo a > d/a", nil},
		{"ignored by now", "echo 1 > d/a", "echo d > .gitignore; echo mine > d/a",
			[]string{`"d/a" has changed again`}},
		{"a folder in the way", "rm d/a", "mkdir d/a; echo '*' > d/a/.gitignore",
			[]string{`"d/a" has changed`, `"d/a/.gitignore" is in the way`}},
		{"a link in the way", "rm d/a", "rmdir d; ln -s ../home d", []string{`"d" is in the way`}},
		{"a commit", "echo 1 > d/a;" + commitAll, "", []string{"HEAD has moved from no commit to"}},
		{"a nested commit", "echo 1 > d/a", "cd d; git init -q;" + commitAll, []string{`HEAD of "d" has moved`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "git init -q; mkdir d; echo a > d/a")
			turn := r.turn(test.turn)
			r.Sh(test.since)
			before := r.Picture()
			undo := r.force(r.planFor([]string{turn}, test.risks...))
			r.equal(r.Sh("cat d/a"), "a\n")
			r.undo(undo)
			r.Expect(before)
		})
	}
}

func TestChangedBetweenTurns(t *testing.T) {
	t.Parallel()
	r := newRig(t, "echo a > a")
	first := r.turn("echo 1 > a")
	r.Sh("echo mine >> a")
	second := r.turn("echo 2 >> a")
	r.planFor([]string{second})
	r.force(r.planFor([]string{first, second}, `"a" was also changed between`))
	r.equal(r.Sh("cat a"), "a\n")
}

func TestRepositoryInTheWayIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, "echo a > a")
	_, err := r.Plan(t.Context(), Request{Turns: []string{r.turn("rm a; git init -q a")}})
	r.contains(fmt.Sprint(err), `"a/.git"`)
}

func TestOtherPanes(t *testing.T) {
	t.Parallel()
	top := newRig(t, "mkdir -p app/sub app/trees/side apple; echo trees > app/.gitignore")
	r := top.in("app")
	for dir, risky := range map[string]bool{".": true, "..": true, "sub": true, "../apple": false,
		"trees/side": false} {
		other, theirs := r.in(dir), r.nextID()
		var risks, running []string
		if risky {
			running = []string{fmt.Sprintf("pane p2 is working in %q", other.Dir)}
			risks = []string{fmt.Sprintf("pane p2 worked in %q", other.Dir)}
		}
		earlier := r.turn("echo x >> sub/a")
		r.must(other.Begin(t.Context(), theirs, "p2"))
		r.planFor([]string{earlier}, running...)
		during := r.turn("echo x >> sub/a")
		r.planFor([]string{during}, running...)
		named := r.play(func(s scene) { s.run(s.writing("sub/b"), "echo x >> sub/b") })
		r.must(other.End(t.Context(), theirs))
		r.planFor([]string{named})
		r.planFor([]string{during}, risks...)
		r.planFor([]string{r.turn("echo x >> sub/a")})
	}
}

func TestApplyRefusesAStalePlan(t *testing.T) {
	t.Parallel()
	r := newRig(t, "echo a > a; echo b > b")
	plan := r.planFor([]string{r.turn("echo 1 > a; echo 1 > b")})
	r.Sh("echo mine > b")
	before := r.Picture()
	r.contains(fmt.Sprint(r.applyAs(plan, "undo")), `"b" changed just now`)
	r.Expect(before)
}

func TestApplyFinishesAfterACrash(t *testing.T) {
	t.Parallel()
	r := newRig(t, "echo a > a; echo b > b; echo s > swap")
	before := r.Picture()
	turn := r.turn("echo 1 > a; echo 1 > b; rm swap; mkdir swap; echo 1 > swap/f")
	after := r.Picture()
	plan := r.planFor([]string{turn})
	undo := r.force(plan)
	for _, again := range []func() Plan{func() Plan { return plan },
		func() Plan { return r.planFor([]string{turn}) }} {
		r.Sh("echo 1 > b; rm swap; echo half > " + scratchName) // as if it died while writing b
		r.must(r.applyAs(again(), undo))
		r.Expect(before)
	}
	r.undo(undo)
	r.Expect(after)
}

func TestUnreadable(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root can read anything")
	}
	t.Parallel()
	r := newRig(t, "echo s > secret; mkdir shut; echo s > shut/f; chmod 0 secret shut")
	r.undo(r.turn("echo a > a; chmod 700 shut"))
	r.equal(r.Sh("ls . shut"), ".:\nsecret\nshut\n\nshut:\nf\n")
	r.equal(r.summary(r.turn("rm -f secret; : > a")), "+a !secret")
}

func TestDiff(t *testing.T) {
	t.Parallel()
	r := newRig(t, `printf 'one\ntwo\n' > a; echo moved > b; echo gone > 'c d'; `+
		`git config --global diff.noprefix true`)
	r.Sh("cp -R . ../copy")
	turn := r.turn(`printf 'one\n2\n' > a; chmod +x a; mv b e; rm 'c d'; ln -s a l`)
	patch, err := patchOf(t, r.Store, turn, false)
	r.must(err)
	r.contains(string(patch), "--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n")
	r.must(os.WriteFile(r.In("../patch").Dir, patch, 0o600))
	r.In("../copy").Sh("git apply ../patch")
	r.In("../copy").Expect(r.Picture())
	patch, err = patchOf(t, r.Store, turn, true)
	r.must(err)
	r.contains(string(patch), "\x1b[31m-two")
}

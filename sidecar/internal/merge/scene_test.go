package merge

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/git/gittest"
	"github.com/berth/berth/sidecar/internal/shell"
)

// A scene is a main checkout on main, and a worktree beside it on the branch cart.
type scene struct {
	t          *testing.T
	main, cart gittest.Folder
	home       home.Home
	// output is what the last merge has printed.
	output strings.Builder
}

// newScene runs the scripts in the main checkout before its first commit.
func newScene(t *testing.T, scripts ...string) *scene {
	t.Parallel()
	main := gittest.New(t)
	main.Sh(`git init -q; seq 10 >a; seq 10 >b; mkdir dir; echo c >dir/c; echo '*.ignored' >.gitignore
		` + strings.Join(scripts, "\n") + `
		git add -A; git commit -qm first; git worktree add -q -b cart ../cart`)
	return &scene{t: t, main: main, cart: main.In("../cart"), home: home.Home(main.In("../state").Dir)}
}

func (s *scene) request(r Request) Request {
	r.ID, r.Shell = rand.Text(), shell.Shell{Environ: s.cart.Environ, Umask: 0o022}.In(s.cart.Dir)
	if r.Base == "" {
		r.Base = "main"
	}
	return r
}

func (s *scene) run(ctx context.Context, r Request) (Result, error) {
	s.output.Reset()
	return Run(ctx, s.home, s.request(r), &s.output)
}

// lands makes a merge that must land, and leave the worktree clean at the base's tip.
func (s *scene) lands(r Request) Result {
	s.t.Helper()
	result, err := s.run(s.t.Context(), r)
	if err != nil || result.Setback != nil {
		s.t.Fatalf("the merge failed: %v %v\n%s", err, result.Setback, &s.output)
	}
	s.is(s.cart, "git rev-parse HEAD "+result.Base+"; git status --porcelain", result.Commit+"\n"+result.Commit)
	s.nothingIsLeft()
	return result
}

// refuses makes a merge that must fail for that cause, and change nothing. It returns the prompt of a setback.
func (s *scene) refuses(r Request, cause string) (prompt string) {
	s.t.Helper()
	before := s.state()
	result, err := s.run(s.t.Context(), r)
	if result.Setback != nil {
		err, prompt = result.Setback, result.Setback.Prompt
	}
	if err == nil || !strings.Contains(err.Error(), cause) {
		s.t.Fatalf("got the error %v, want %q\n%s", err, cause, &s.output)
	}
	s.stateIs(before)
	return prompt
}

// state describes the branches, and the index and the files of both checkouts.
func (s *scene) state() string {
	const script = `git for-each-ref refs/heads; git symbolic-ref -q HEAD || :; git ls-files --stage -t
		git status --porcelain; find . -name .git -prune -o -type f -exec cksum {} + -o -print | sort`
	return s.main.Sh(script) + s.cart.Sh(script)
}

func (s *scene) stateIs(want string) {
	s.t.Helper()
	if got := s.state(); got != want {
		s.t.Fatalf("the state is\n%s\nwant\n%s", got, want)
	}
	s.nothingIsLeft()
}

func (s *scene) nothingIsLeft() {
	s.t.Helper()
	s.is(s.main, `find .git -name 'berth-*' -o -name '*.lock'`, "")
	if _, err := os.Stat(intentFile(s.home, s.cart.Dir)); err == nil {
		s.t.Fatal("the intent is left")
	}
}

func (s *scene) is(in gittest.Folder, script, want string) {
	s.t.Helper()
	if got := strings.TrimSuffix(in.Sh(script), "\n"); got != want {
		s.t.Fatalf("%s\nprints\n%s\nwant\n%s", script, got, want)
	}
}

func (s *scene) contains(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Fatalf("%q is missing from\n%s", part, text)
		}
	}
}

func (s *scene) hook(name, script string) {
	s.main.Sh("cat >.git/hooks/" + name + " <<'END'\n#!/bin/sh\n" + script + "\nEND\nchmod +x .git/hooks/" + name)
}

// diverge gives main a new commit, and the worktree a commit and staged, unstaged, untracked and ignored work.
func (s *scene) diverge() {
	s.main.Sh(`echo main >>b; echo new >from-main; git rm -q dir/c; git add -A; git commit -qm moved`)
	s.cart.Sh(`echo one >>a; git commit -qam one; echo staged >>a; git add a; echo unstaged >>a
		mkdir new; echo new >new/file; echo rows >db.ignored`)
}

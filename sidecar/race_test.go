package sidecar

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/git/gittest"
	"github.com/berth/berth/sidecar/internal/worktree"
)

func TestAScoreCountsOnlyTheWorkSinceTheWorktreeBegan(t *testing.T) {
	const uncommitted = `echo mine >>a; seq 5 >untracked`
	for name, c := range map[string]struct{ before, work, want string }{
		"nothing":                  {uncommitted, ``, "0 +0 -0"},
		"a carried file is edited": {uncommitted, `echo more >>a; rm untracked`, "2 +1 -5"},
		"all is committed":         {uncommitted, `echo 1 >new; git add .; git commit -qm work`, "1 +1 -0"},
		"a clean start":            {``, `echo 1 >new; git add .; git commit -qm work; echo 2 >>new`, "1 +2 -0"},
		"odd files":                {``, `printf '\0' >-x; git mv a 'new line'; echo 1 >ignored`, "2 +0 -0"},
		"a clean start is rebased": {``, `echo 1 >new; git add .; git commit -qm work
			(cd "$HOME/../work"; echo 1 >theirs; git add .; git commit -qm theirs); git rebase -q main`, "1 +1 -0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			f.Sh("git init -q; seq 9 >a; echo ignored >.gitignore; git add .; git commit -qm first\n" + c.before)
			h := home.Home(f.Environ.Get("HOME"))
			request := worktree.Request{ID: "id", Dir: f.Dir, Branch: "w", Carry: true}
			made, err := worktree.Add(t.Context(), f.Environ, worktree.Root(h), request)
			if err != nil {
				t.Fatal(err)
			}
			f.In(made.Top).Sh("mkdir sub\n" + c.work)

			var output strings.Builder
			shell := Shell{Dir: made.Top + "/sub", Environ: f.Environ}
			const check = "seq 7 >report; cat .gitignore; exit 3"
			score, err := ScoreWork(t.Context(), h, ScoreRequest{Shell: shell, Check: check, AtTop: true}, &output)
			if err != nil {
				t.Fatal(err)
			}
			got := fmt.Sprintf("%d +%d -%d, %d %s",
				score.Files, score.Added, score.Removed, *score.CheckExitCode, &output)
			if want := c.want + ", 3 ignored\n"; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

package git_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/git"
	"github.com/berth/berth/sidecar/internal/git/gittest"
)

func TestRun(t *testing.T) {
	f := gittest.New(t)
	f.Sh("git init -q; git init -q ../other")
	g := git.Find(f.Environ.With("GIT_DIR", f.In("../other/.git").Dir), f.Dir)
	if g.Err != nil {
		t.Fatal(g.Err)
	}
	if dir, err := g.Run(t.Context(), "rev-parse", "--absolute-git-dir"); dir != f.In(".git").Dir {
		t.Errorf("an inherited GIT_DIR led to %q, %v", dir, err)
	}
	if _, err := g.Run(t.Context(), "cat-file", "-p", "nothing"); !git.Exited(err, 128) ||
		!strings.Contains(err.Error(), "nothing") {
		t.Errorf("a failure lacks git's code or words: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := g.Run(ctx, "status"); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run: %v", err)
	}
}

func TestAMissingGitFailsEveryCommand(t *testing.T) {
	g := git.Find(nil, t.TempDir()).In("/").Env("LC_ALL", "C").Config("core.bare=true")
	if _, err := g.Run(t.Context(), "version"); !errors.Is(err, g.Err) || g.Err == nil {
		t.Errorf("the look-up gave %v, and the command %v", g.Err, err)
	}
}

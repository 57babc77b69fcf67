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
	g, err := git.Find(f.Environ.With("GIT_DIR", f.In("../other/.git").Dir), f.Dir)
	if err != nil {
		t.Fatal(err)
	}
	if dir, err := g.Run(t.Context(), "rev-parse", "--absolute-git-dir"); dir != f.In(".git").Dir {
		t.Errorf("an inherited GIT_DIR led to %q, %v", dir, err)
	}
	if _, err := g.Run(t.Context(), "cat-file", "-p", "nothing"); !git.Exited(err, 128) || !strings.Contains(err.Error(), "nothing") {
		t.Errorf("a failure lacks git's code or words: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := g.Run(ctx, "status"); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run: %v", err)
	}
}

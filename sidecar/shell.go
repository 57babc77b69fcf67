package sidecar

import (
	"context"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/worktree"
)

// WorktreeVariables returns the variables of the worktree that dir is in, if berth has made that.
func WorktreeVariables(_ context.Context, h home.Home, dir string) (launchspec.Environ, error) {
	facts, err := worktree.FactsForLaunch(h, dir)
	return facts.Variables(), err
}

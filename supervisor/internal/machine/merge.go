package machine

import (
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/hosts"
)

// These run the function of the package sidecar that has the same name.
var (
	FindMergeTarget = hosts.NewOp("find-merge-target", sidecar.FindMergeTarget)
	Merge           = hosts.NewStreamOp("merge", sidecar.Merge)
	MergeOutcome    = hosts.NewOp("merge-outcome", sidecar.MergeOutcome)
	MergedWorktrees = hosts.NewOp("merged-worktrees", sidecar.MergedWorktrees)
)

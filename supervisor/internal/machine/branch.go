package machine

import (
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/hosts"
)

// These read a pane's git checkout. Each runs the function of the package sidecar that has the same name.
var (
	DiffBranch   = hosts.NewOp("diff-branch", sidecar.DiffBranch)
	CountChanges = hosts.NewOp("count-changes", sidecar.CountChanges)
	TryMerges    = hosts.NewOp("try-merges", sidecar.TryMerges)
)

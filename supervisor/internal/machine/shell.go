package machine

import (
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/hosts"
)

// WorktreeVariables runs the function of the package sidecar that has the same name.
var WorktreeVariables = hosts.NewOp("worktree-variables", sidecar.WorktreeVariables)

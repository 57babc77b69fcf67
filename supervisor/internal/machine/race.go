package machine

import (
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/hosts"
)

// These run the function of the package sidecar that has the same name.
var (
	TakenBranch = hosts.NewOp("taken-branch", sidecar.TakenBranch)
	ScoreWork   = hosts.NewStreamOp("score-work", sidecar.ScoreWork)
)

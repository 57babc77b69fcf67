package machine

import (
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/hosts"
)

// The ops of "berth review". Each runs the function of the package sidecar that has the same name.
var (
	ReadReview  = hosts.NewOp("read-review", sidecar.ReadReview)
	RevertHunk  = hosts.NewOp("revert-hunk", sidecar.RevertHunk)
	RestoreHunk = hosts.NewOp("restore-hunk", sidecar.RestoreHunk)
)

package sidecar

import (
	"context"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/branch"
)

// CountChanges sums up what a folder's checkout has changed since its base.
func CountChanges(ctx context.Context, h home.Home, f Folder) (Tally, error) {
	return branch.Count(ctx, h, f.Environ, f.Dir)
}

// Rivals is a folder, and folders in other checkouts of its repository.
type Rivals struct {
	Folder
	Others []string
}

// TryMerges returns, for each of the others, whether its changes would conflict with the folder's.
func TryMerges(ctx context.Context, h home.Home, r Rivals) ([]MergeTrial, error) {
	return branch.TryMerges(ctx, h, r.Environ, r.Dir, r.Others)
}

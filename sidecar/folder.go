package sidecar

import (
	"context"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/checkpoint"
	"github.com/berth/berth/sidecar/internal/pane"
)

// CheckLaunch returns the reason for which a sidecar would refuse to launch the
// spec again, as far as that can be told beforehand. It changes nothing.
func CheckLaunch(spec launchspec.Spec, environ launchspec.Environ) error {
	return pane.Check(spec, environ)
}

// FolderOf returns the folder in which the spec's conversation last ran, or "" if
// the agent's files do not say.
func FolderOf(ctx context.Context, spec launchspec.Spec, environ launchspec.Environ) string {
	return pane.FolderOf(ctx, spec, environ)
}

// RelocateCheckpoints gives the checkpoints of a folder that was renamed to its new name.
func RelocateCheckpoints(h home.Home, oldDir, newDir string) error {
	return checkpoint.Relocate(pane.CheckpointRoot(h), oldDir, newDir)
}

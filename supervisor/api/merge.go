package api

import (
	"context"
	"io"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/protocol"
)

// Merge asks for the work in a pane's worktree to land on its base branch.
type Merge struct {
	Origin
	// ID is up to 64 letters and digits that the client makes up. [Client.MergeOutcome] finds the merge by it.
	ID string `json:"id"`
	// Into replaces the worktree's base branch.
	Into   string `json:"into,omitempty"`
	Squash bool   `json:"squash,omitempty"`
	// Message is for the commit that the merge makes.
	Message string `json:"message,omitempty"`
}

// Merged is a merge that has landed, or else one with a setback, which has changed nothing.
type Merged struct {
	Pane string `json:"pane"`
	sidecar.MergeResult
}

// Prunable lists the panes whose work has all landed.
type Prunable struct {
	Panes []MergedPane `json:"panes"`
	// Warnings names the panes that could not be looked at.
	Warnings []string `json:"warnings,omitempty"`
}

// A MergedPane is a pane whose worktrees can go with their branches.
type MergedPane struct {
	Pane
	Merged []sidecar.MergedWorktree `json:"merged"`
	// Guests is the exited panes that have worked there too. The worktrees stay until those are removed.
	Guests []string `json:"guests,omitempty"`
}

// Merge merges a pane's worktree. Output gets its steps, and what the hooks and the check print.
func (c *Client) Merge(ctx context.Context, pane string, merge Merge, output io.Writer) (Merged, error) {
	return postStreaming[Merged](ctx, c, pane, "merge", merge, output)
}

// MergeOutcome waits for the end of a merge whose call was cancelled or lost. The result
// has a commit only if that merge has landed.
func (c *Client) MergeOutcome(ctx context.Context, pane string, merge Merge) (Merged, error) {
	return protocol.Again(func() (Merged, error) { return post[Merged](ctx, c, pane, "merge-outcome", merge) })
}

// Prunable returns the panes whose work has all landed.
func (c *Client) Prunable(ctx context.Context, from Origin) (Prunable, error) {
	return act[Prunable](ctx, c, "/merged", from)
}

package api

import (
	"context"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/protocol"
)

// A Shell is where and how a command runs on a pane's behalf.
type Shell struct {
	sidecar.Shell
	// Host is set if that is on another machine than the caller.
	Host string `json:"host,omitempty"`
}

// Shell returns the folder and the scrubbed environment of a pane, live or exited.
func (c *Client) Shell(ctx context.Context, pane string, origin Origin) (Shell, error) {
	return protocol.Again(func() (Shell, error) { return post[Shell](ctx, c, pane, "shell", origin) })
}

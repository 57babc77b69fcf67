package api

import (
	"context"

	"github.com/berth/berth/sidecar"
)

// Stopped is a pane that was stopped, with the processes that this ended and spared.
type Stopped struct {
	Pane
	sidecar.Swept
}

// StopAndList is [Client.Stop], and also names the processes.
func (c *Client) StopAndList(ctx context.Context, pane string) (Stopped, error) {
	return post[Stopped](ctx, c, pane, "stop", nil)
}

package api

import (
	"context"
	"net/http"

	"github.com/berth/berth/supervisor/internal/protocol"
)

// ForgetHost removes the panes of an unreachable host, and returns them. It
// ends nothing that may still run there.
func (c *Client) ForgetHost(ctx context.Context, name string) ([]Pane, error) {
	return call[[]Pane](ctx, c, http.MethodPost, "/hosts/forget", protocol.Named{Name: name})
}

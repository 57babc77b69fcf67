package supervisor

import (
	"context"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/tmux"
)

// CheckTmux returns an error if the tmux that a command runs under, or else the one on its PATH, is too old.
func CheckTmux(ctx context.Context, from api.Origin) error {
	if server, err := tmux.Find(from.Seat, from.Environ); err == nil {
		return server.CheckVersion(ctx)
	}
	return nil
}

package sidecar

import (
	"context"

	"github.com/berth/berth/sidecar/internal/wire"
)

// Screens calls each with the screen and its colours, and again when it has
// changed, ten times a second at most, until each returns false. A sidecar of
// an older build refuses with an [Error].
func (c Client) Screens(ctx context.Context, each func(string) bool) error {
	return wire.OpScreens.Stream(ctx, c.Socket, wire.None{}, each)
}

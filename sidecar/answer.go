package sidecar

import (
	"context"

	"github.com/berth/berth/sidecar/internal/wire"
)

// Answer is a reply to a permission question, which it may name.
type Answer = wire.Answer

// Reply is [Client.Answer] for an answer that may name its question. A sidecar
// of an older build does not check that.
func (c Client) Reply(ctx context.Context, answer Answer) (Status, error) {
	return wire.OpAnswer.Call(ctx, c.Socket, answer)
}

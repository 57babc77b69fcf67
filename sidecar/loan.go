package sidecar

import (
	"context"

	"github.com/berth/berth/sidecar/internal/wire"
)

type (
	// Loan is the agent's use of its services for one turn.
	Loan = wire.Loan
	// Terms is what a service was at a turn's start.
	Terms = wire.Terms
)

// ServiceListed says that the agent has been sent those tools of a service.
func (c Client) ServiceListed(ctx context.Context, service, tools string) error {
	return errorOf(wire.OpServiceListed.Call(ctx, c.Socket, wire.ServiceListed{Service: service, Tools: tools}))
}

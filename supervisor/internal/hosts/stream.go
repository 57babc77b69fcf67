package hosts

import (
	"context"
	"encoding/json"
	"io"
	"net"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
)

// A StreamOp is an [Op] whose caller sees its output while it runs. It has no time limit.
type StreamOp[Request, Result any] struct {
	Name string
	// Do must not write once it has returned. ctx ends when the caller hangs up.
	Do func(ctx context.Context, h home.Home, request Request, output io.Writer) (Result, error)
}

// NewStreamOp returns the op that does that. The name must be unique.
func NewStreamOp[Request, Result any](
	name string, do func(context.Context, home.Home, Request, io.Writer) (Result, error),
) StreamOp[Request, Result] {
	return StreamOp[Request, Result]{name, do}
}

// Call runs the op at an endpoint.
func (op StreamOp[Request, Result]) Call(
	ctx context.Context, at Endpoint, request Request, output io.Writer,
) (Result, error) {
	return op.writingTo(output).Call(ctx, outputTo{at, output}, request)
}

// outputTo is an endpoint that keeps the output of the calls to a host.
type outputTo struct {
	Endpoint
	output io.Writer
}

func (e outputTo) Do(ctx context.Context, call Call) error {
	call.output = e.output
	return e.Endpoint.Do(ctx, call)
}

func (op StreamOp[Request, Result]) writingTo(output io.Writer) Op[Request, Result] {
	return NewOp(op.Name, func(ctx context.Context, h home.Home, request Request) (Result, error) {
		return op.Do(ctx, h, request, output)
	})
}

func (op StreamOp[Request, Result]) name() string { return op.Name }

func (op StreamOp[Request, Result]) serve(ctx context.Context, h home.Home, conn net.Conn) {
	send := func(line api.StreamLine) error { return json.NewEncoder(conn).Encode(line) }
	op.writingTo(&api.OutputWriter{Send: send}).serve(ctx, h, conn)
}

// Package hosts reaches berth on other machines.
//
// A host is a command that gives an exec channel. [Dial] starts berth at its far end,
// where [Serve] answers calls. A relay process keeps one such channel open for each
// host, and a [Link] is the way to it.
//
// To have something done on a pane's machine, declare an [Op], add it to machine.Ops,
// and call it on that machine.
package hosts

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/api"
)

// protocol is the version of all that passes between a link, a relay and a host.
const protocol = 1

// An Unreachable occurs when there is no channel to a host, or it ends in the
// middle of a call. It says nothing about what runs there.
type Unreachable struct{ Host, Reason string }

func (u *Unreachable) Error() string {
	return fmt.Sprintf("the host %s is unreachable: %s", u.Host, u.Reason)
}

// IsUnreachable reports whether an error is, or wraps, an [Unreachable].
func IsUnreachable(err error) bool { return errors.As(err, new(*Unreachable)) }

// Lost returns the error of a call whose link dropped under it.
func Lost(host string) error {
	return &Unreachable{host, "the link dropped before the answer came, so this may or may not have been done"}
}

// None is the request or result of an op that has none.
type None = struct{}

// An Op is a function that can be called on any machine. Its request and result
// cross as JSON, and its error as a message with its [api.Code].
type Op[Request, Result any] struct {
	Name string
	// Do gets the state folder of the machine that it runs on. ctx ends when the caller hangs up.
	Do func(ctx context.Context, h home.Home, request Request) (Result, error)
}

// NewOp returns the op that does that. The name must be unique.
func NewOp[Request, Result any](
	name string, do func(context.Context, home.Home, Request) (Result, error),
) Op[Request, Result] {
	return Op[Request, Result]{name, do}
}

// An Endpoint is where an op can be called: a [Link], a [Channel], or this machine.
type Endpoint interface {
	Do(context.Context, Call) error
}

// A Call is one call of an op, in the two forms that an [Endpoint] may need.
type Call struct {
	// Op and Request are sent to a host, and its answer is decoded into Result.
	Op              string
	Request, Result any
	// Run makes the call in this process.
	Run func(home.Home) error
	// output gets what a [StreamOp] writes on a host.
	output io.Writer
}

// Call runs the op at an endpoint.
func (op Op[Request, Result]) Call(ctx context.Context, at Endpoint, request Request) (Result, error) {
	var result Result
	err := at.Do(ctx, Call{Op: op.Name, Request: request, Result: &result, Run: func(h home.Home) (err error) {
		result, err = op.Do(ctx, h, request)
		return err
	}})
	return result, err
}

// over makes the call on a stream to a host, and closes that.
func (c Call) over(ctx context.Context, conn net.Conn, host string) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	err := api.ErrStreamBroken
	if json.NewEncoder(conn).Encode(c.Request) == nil {
		err = api.ReadStream(conn, cmp.Or(c.output, io.Discard), c.Result)
	}
	switch {
	case !errors.Is(err, api.ErrStreamBroken):
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return Lost(host)
	}
}

// A Handler is an [Op] of any type, as berth on a host serves it.
type Handler interface {
	name() string
	serve(context.Context, home.Home, net.Conn)
}

func (op Op[Request, Result]) name() string { return op.Name }

func (op Op[Request, Result]) serve(ctx context.Context, h home.Home, conn net.Conn) {
	var request Request
	var answer api.StreamLine
	err := json.NewDecoder(conn).Decode(&request)
	if err == nil {
		answer.Result, err = op.Do(wait.UntilClosed(ctx, conn), h, request)
	}
	if err != nil {
		answer.Error = &api.Error{Code: api.CodeOf(err), Message: err.Error()}
	}
	_ = json.NewEncoder(conn).Encode(answer) // The caller may have gone.
}

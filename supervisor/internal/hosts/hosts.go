// Package hosts reaches berth on other machines.
//
// A host is a command that gives an exec channel. [Dial] starts berth at its far
// end, where [Serve] answers named streams. A relay process keeps one such
// channel open for each host, and a [Link] is the way to it.
//
// To have something done on a host, declare an [Op], add its Stream to the
// table in supervisor/hosts.go, and then:
//
//	link, err := hosts.Reach(ctx, h, config, "box", environ)
//	result, err := op.Call(ctx, link, request)
//
// For more than one request and one result, write a [Stream], and use [Link.Open].
package hosts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
)

// protocol is the version of all that passes between a link, a relay and a host.
const protocol = 1

// largestResult bounds a host's answer. It has room for a file at the highest
// files.max_size, in base64.
const largestResult = 384 << 20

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

// A Stream is a kind of connection that a host's berth takes.
type Stream struct {
	Name string
	// Serve has the connection until it returns. h is the state folder on the
	// host. ctx ends with the channel, and the process waits a minute for Serve.
	Serve func(ctx context.Context, h home.Home, conn net.Conn)
}

// An Opener opens streams to a host. It is a [Link] or a [Channel].
type Opener interface {
	Open(ctx context.Context, stream string) (net.Conn, error)
	host() string
}

// None is the request or result of an op that has none.
type None struct{}

// An Op is a function that can be called on any machine. Its request and result
// cross as JSON, and its error as a message with its [api.Code].
type Op[Request, Result any] struct {
	Name string
	// Do gets the state folder of the machine that it runs on. ctx ends when
	// the caller hangs up.
	Do func(ctx context.Context, h home.Home, request Request) (Result, error)
}

type reply[Result any] struct {
	Result Result     `json:"result"`
	Error  *api.Error `json:"error,omitempty"`
}

// Call runs the op on a host, or with the link that has no name in this process.
func (op Op[Request, Result]) Call(ctx context.Context, on Opener, request Request) (Result, error) {
	if link, ok := on.(Link); ok && link.Name == "" {
		return op.Do(ctx, link.Home, request)
	}
	var answer reply[Result]
	conn, err := on.Open(ctx, op.Name)
	if err != nil {
		return answer.Result, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err = json.NewEncoder(conn).Encode(request); err == nil {
		err = json.NewDecoder(io.LimitReader(conn, largestResult)).Decode(&answer)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil:
		err = Lost(on.host())
	case answer.Error != nil:
		err = answer.Error
	}
	return answer.Result, err
}

// Stream returns the op's end on the host.
func (op Op[Request, Result]) Stream() Stream {
	return Stream{op.Name, func(ctx context.Context, h home.Home, conn net.Conn) {
		var request Request
		var answer reply[Result]
		err := json.NewDecoder(conn).Decode(&request)
		if err == nil {
			answer.Result, err = op.Do(untilClosed(ctx, conn), h, request)
		}
		if err != nil {
			answer.Error = &api.Error{Code: api.CodeOf(err), Message: err.Error()}
		}
		_ = json.NewEncoder(conn).Encode(answer) // The caller may have gone.
	}}
}

package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/internal/rpc"
)

var (
	self = mcp.Implementation{Name: launchspec.ServerName, Version: "1"}

	errHandshake = errors.New("the handshake has failed")
	errNoStream  = errors.New("it has closed the session's stream")
)

// Dial opens a session in the newest version and transport that the service has. Of wanted it takes the client's
// capabilities, the subscriptions and the log level. Any error is an [*Error].
func Dial(ctx context.Context, options Options, wanted State) (*Conn, error) {
	c := newConn(options, State{Client: passedOn(wanted.Client)})
	greeting, err := c.discover(ctx)
	if err == nil && greeting == nil {
		greeting, err = c.initialize(ctx)
	}
	if err != nil {
		go c.Close(errHandshake)
		return nil, err
	}
	c.change(func(s *State) {
		s.Server = rpc.Get[rpc.Object](greeting, "capabilities")
		s.Instructions = rpc.Get[string](greeting, "instructions")
	})
	// What the service no longer grants is no reason to go without it.
	for _, uri := range wanted.Subscribed {
		_, _ = c.Call(ctx, rpc.Subscribe, rpc.Object{}.With("uri", uri), nil)
	}
	if wanted.LogLevel != "" {
		_, _ = c.Call(ctx, rpc.SetLevel, rpc.Object{}.With("level", wanted.LogLevel), nil)
	}
	return c, nil
}

// passedOn returns those of a client's capabilities that work through berth.
func passedOn(capabilities rpc.Object) rpc.Object {
	return capabilities.Only("elicitation", "sampling", "roots")
}

// Declares reports whether the service was told of just these capabilities of the client.
func (c *Conn) Declares(capabilities rpc.Object) bool {
	return bytes.Equal(rpc.Encode(passedOn(capabilities)), rpc.Encode(c.current().Client))
}

// discover returns the greeting of a service that speaks the stateless version. For any other it returns nil.
func (c *Conn) discover(ctx context.Context) (rpc.Object, error) {
	c.change(func(s *State) { s.Version = rpc.Stateless })
	got, err := c.exchange(ctx, rpc.Discover, c.withClient(nil), c.options.Peer)
	if slices.Contains(rpc.Get[[]string](got.Result, "supportedVersions"), rpc.Stateless) {
		return got.Result, nil
	}
	c.change(func(s *State) { s.Version = "" })
	// An older service refuses the method in any way that it likes.
	if failure, ok := errors.AsType[*Error](err); ok {
		_, busy := failure.RetryAfter()
		if busy || !failure.Sent || ctx.Err() != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (c *Conn) initialize(ctx context.Context) (rpc.Object, error) {
	params := rpc.Object{}.With("protocolVersion", rpc.SessionVersions[0]).With("clientInfo", self).
		With("capabilities", c.current().Client)
	got, err := c.exchange(ctx, rpc.Initialize, params, c.options.Peer)
	if mayBeOlderTransport(err) {
		switch refused := c.openOlderTransport(ctx); {
		case refused == nil:
			got, err = c.exchange(ctx, rpc.Initialize, params, c.options.Peer)
		case refused.Status == http.StatusUnauthorized, refused.Status == http.StatusTooManyRequests:
			err = refused
		}
	}
	version := rpc.Get[string](got.Result, "protocolVersion")
	switch {
	case err != nil:
		return nil, err
	case got.Error != nil:
		return nil, &Error{Cause: errors.New("it refuses the handshake: " + got.Error.Message)}
	case !slices.Contains(rpc.SessionVersions, version):
		return nil, &Error{Cause: fmt.Errorf("it speaks version %q of MCP, which berth does not know", version)}
	}
	c.change(func(s *State) { s.Version = version })
	return got.Result, c.post(ctx, rpc.Message{Method: rpc.Initialized}, nil)
}

func mayBeOlderTransport(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	statuses := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}
	return ok && slices.Contains(statuses, failure.Status)
}

// openOlderTransport opens the stream of the HTTP+SSE transport, whose first event says where to post. The session
// ends with that stream.
func (c *Conn) openOlderTransport(ctx context.Context) *Error {
	defer context.AfterFunc(ctx, func() { c.end(context.Cause(ctx)) })()
	response, err := c.openStream(c.life, position{}) //nolint:bodyclose // The goroutine below closes it.
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	stream := newEventStream(response.Body, &position{})
	name, data, _ := stream.next()
	endpoint, err := response.Request.URL.Parse(string(data))
	if name != "endpoint" || err != nil {
		response.Body.Close()
		return &Error{Cause: errUnreadable}
	}
	c.endpoint = endpoint.String()
	go func() {
		defer response.Body.Close()
		if err := c.follow(stream, nil); errors.Is(err, errTooLarge) {
			c.end(err)
		}
		c.end(errNoStream)
	}()
	return nil
}

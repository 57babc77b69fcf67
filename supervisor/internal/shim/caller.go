package shim

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/rpc"
)

var (
	// errStale means that the bridge has closed, and certainly did not receive the call.
	errStale = errors.New("the turn's bridge has closed")
	errLost  = errors.New("the supervisor went away before the service had answered")
)

// A caller sends a shim's messages to the supervisor.
type caller struct {
	supervisor *api.Client
	service    string
	// hosted is set on a host, which cannot reach the loopback of the supervisor's machine.
	hosted    bool
	transport http.Transport
	// last is the bridge of the previous call. It is used only while a connection to it stays open, and never
	// dialled again, since another program may have its port by then.
	last atomic.Pointer[protocol.Bridge]
}

// mayDial marks the context of a call whose bridge the supervisor has just named.
type mayDial struct{}

func newCaller(supervisor *api.Client, service string, hosted bool) *caller {
	c := &caller{supervisor: supervisor, service: service, hosted: hosted}
	c.transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if ctx.Value(mayDial{}) != nil {
			if conn, err := new(net.Dialer).DialContext(ctx, network, address); err == nil {
				return conn, nil
			}
		}
		return nil, errStale
	}
	return c
}

// ask puts a question about the caller's service to the supervisor.
func ask[Result any](ctx context.Context, c *caller, route string) (Result, error) {
	return protocol.Again(func() (result Result, err error) {
		err = c.supervisor.Call(ctx, http.MethodPost, route, protocol.Named{Name: c.service}, &result)
		return result, err
	})
}

func (c *caller) tools(ctx context.Context) (protocol.ServiceTools, error) {
	return ask[protocol.ServiceTools](ctx, c, "/services/tools")
}

// watch opens the stream of what the service says outside any call.
func (c *caller) watch(ctx context.Context, capabilities rpc.Object) (io.ReadCloser, error) {
	return protocol.Again(func() (io.ReadCloser, error) {
		return c.supervisor.Stream(ctx, "/services/"+c.service+"/watch", protocol.Watch{Capabilities: capabilities})
	})
}

// tell sends a reply or a notification. One that is lost has lost its service's request too.
func (c *caller) tell(ctx context.Context, message rpc.Message) {
	if body, err := c.viaSupervisor(ctx, message); err == nil {
		body.Close()
	}
}

// call sends a request once. It gives hear what the service says about it before the answer.
func (c *caller) call(ctx context.Context, request rpc.Message, hear func(rpc.Message)) rpc.Answer {
	send := c.viaSupervisor
	if request.Method == rpc.CallTool && !c.hosted {
		send = c.viaBridge
	}
	body, err := send(ctx, request)
	if err != nil {
		return rpc.Explain(c.service, request.Method, err)
	}
	defer body.Close()
	answer := readLines(body, hear)
	if !answer.Valid() {
		return rpc.Explain(c.service, request.Method, rpc.UnknownOutcome(errLost))
	}
	_, _ = io.Copy(io.Discard, body) // Only then is the connection used again.
	return answer
}

// readLines gives hear each message up to a response, and returns that. It is not valid if the lines end first.
func readLines(lines io.Reader, hear func(rpc.Message)) rpc.Answer {
	for decoder := json.NewDecoder(lines); ; {
		var message rpc.Message
		if decoder.Decode(&message) != nil {
			return rpc.Answer{}
		}
		if message.Method == "" {
			return message.Answer
		}
		hear(message)
	}
}

func (c *caller) viaSupervisor(ctx context.Context, message rpc.Message) (io.ReadCloser, error) {
	body, err := c.supervisor.Stream(ctx, "/services/"+c.service+"/call?"+protocol.Streamed, message)
	switch {
	case err == nil:
		return body, nil
	case errors.Is(err, api.ErrLost), ctx.Err() != nil:
		return nil, rpc.UnknownOutcome(errLost)
	}
	return nil, rpc.NotMade(err)
}

func (c *caller) viaBridge(ctx context.Context, request rpc.Message) (io.ReadCloser, error) {
	if last := c.last.Load(); last != nil {
		if body, err := c.post(ctx, *last, request); !errors.Is(err, errStale) {
			return body, err
		}
	}
	bridge, err := ask[protocol.Bridge](ctx, c, "/services/bridge")
	if err != nil {
		return nil, rpc.NotMade(err)
	}
	c.last.Store(&bridge)
	return c.post(context.WithValue(ctx, mayDial{}, true), bridge, request)
}

func (c *caller) post(ctx context.Context, bridge protocol.Bridge, message rpc.Message) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, bridge.URL+"?"+protocol.Streamed,
		bytes.NewReader(rpc.Encode(message)))
	if err != nil {
		return nil, rpc.NotMade(err)
	}
	request.Header.Set("Authorization", "Bearer "+string(bridge.Token))
	request.Header.Set("Content-Type", "application/json")
	response, err := c.transport.RoundTrip(request)
	switch {
	case errors.Is(err, errStale):
		return nil, rpc.NotMade(errStale)
	case err != nil:
		return nil, rpc.UnknownOutcome(errLost)
	case response.StatusCode == http.StatusOK:
		return response.Body, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized {
		return nil, rpc.NotMade(errStale)
	}
	reason, _ := io.ReadAll(response.Body)
	return nil, rpc.NotMade(errors.New(string(bytes.TrimSpace(reason))))
}

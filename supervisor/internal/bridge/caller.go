package bridge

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
)

var (
	// errStale means that the bridge has closed, and certainly did not receive the call.
	errStale = errors.New("the turn's bridge has closed")
	errLost  = errors.New("the supervisor went away before the service had answered")
)

// A caller sends a shim's calls to the current turn's bridge.
type caller struct {
	supervisor *api.Client
	service    string
	// hosted is set on a host, from where calls go through the supervisor.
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

func (c *caller) call(ctx context.Context, params callParams) answer {
	if c.hosted {
		return c.callViaSupervisor(ctx, params)
	}
	got, err := answer{}, errStale
	if last := c.last.Load(); last != nil {
		got, err = c.post(ctx, *last, params)
	}
	if errors.Is(err, errStale) {
		bridge, refused := ask[protocol.Bridge](ctx, c, "/services/bridge")
		if refused != nil {
			return errorResult(c.service, notMade(refused))
		}
		c.last.Store(&bridge)
		got, err = c.post(context.WithValue(ctx, mayDial{}, true), bridge, params)
	}
	if err != nil {
		return errorResult(c.service, err)
	}
	return got
}

func (p callParams) request() []byte {
	return encode(rpcRequest{Version: rpcVersion, ID: json.RawMessage("1"), Method: methodCall, Params: p})
}

// callViaSupervisor reaches the bridge through the supervisor. The call is never repeated.
func (c *caller) callViaSupervisor(ctx context.Context, params callParams) (got answer) {
	var body json.RawMessage
	route := "/services/" + c.service + "/call"
	switch err := c.supervisor.Call(ctx, http.MethodPost, route, json.RawMessage(params.request()), &body); {
	case errors.Is(err, api.ErrLost), ctx.Err() != nil, err == nil && json.Unmarshal(body, &got) != nil:
		return errorResult(c.service, unknownOutcome(errLost))
	case err != nil:
		return errorResult(c.service, notMade(err))
	}
	return got
}

func (c *caller) post(ctx context.Context, bridge protocol.Bridge, params callParams) (got answer, err error) {
	body := params.request()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, bridge.URL, bytes.NewReader(body))
	if err != nil {
		return got, notMade(err)
	}
	request.Header.Set("Authorization", "Bearer "+string(bridge.Token))
	request.Header.Set("Content-Type", "application/json")
	response, err := c.transport.RoundTrip(request)
	if errors.Is(err, errStale) {
		return got, notMade(errStale)
	} else if err != nil {
		return got, unknownOutcome(errLost)
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		return got, notMade(errStale)
	case response.StatusCode != http.StatusOK:
		return got, notMade(errors.New(string(bytes.TrimSpace(body))))
	case err != nil || json.Unmarshal(body, &got) != nil:
		return got, unknownOutcome(errLost)
	}
	return got, nil
}

package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"syscall"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/protocol"
)

// Protocol is the API's version, which opens every route.
const Protocol = 1

// Revision goes up with each release that adds to the API or to what is stored.
// It orders two builds that have no version.
const Revision = 2

// A Client calls the supervisor of a place, as the pane of that place's token
// or, without one, as the person.
type Client struct {
	// Prepare, if set, runs before each call.
	Prepare func()

	place home.Place
	start bool
	http  http.Client
}

// NewClient returns a client that fails with [ErrNotRunning] when there is no
// supervisor.
func NewClient(place home.Place) *Client {
	c := &Client{place: place}
	// A connection for each call: a kept one may be to a supervisor that has gone.
	c.http.Transport = &http.Transport{DialContext: c.dial, DisableKeepAlives: true}
	return c
}

// NewStartingClient returns a client that starts the supervisor when there is
// none. Outside a pane that takes a program which is berth.
func NewStartingClient(place home.Place) *Client {
	c := NewClient(place)
	c.start = true
	return c
}

// A startError is a failure to reach the supervisor, before anything was sent.
type startError struct{ error }

func (c *Client) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	h := c.place.Home
	conn, err := home.Dial(ctx, h.Socket())
	if err == nil {
		return conn, nil
	}
	switch {
	case !c.start:
		return nil, startError{ErrNotRunning}
	case c.place.Pane == "":
		err = h.StartSupervisor(ctx)
	default:
		err = c.ownSidecar().StartSupervisor(ctx)
		if err != nil {
			err = fmt.Errorf("this command runs in pane %s, and %w", c.place.Pane, err)
		}
	}
	if err == nil {
		conn, err = home.Dial(ctx, h.Socket())
		if errors.Is(err, syscall.ECONNREFUSED) {
			return nil, err // It has died already, so the caller may try again.
		}
	}
	if err != nil {
		return nil, startError{fmt.Errorf("cannot start the supervisor: %w", err)}
	}
	return conn, nil
}

func (c *Client) ownSidecar() sidecar.Client {
	return sidecar.Client{Socket: c.place.Home.PaneSocket(c.place.Pane)}
}

// open sends a request, and returns the response if it is a success.
func (c *Client) open(ctx context.Context, method, route string, request any) (*http.Response, error) {
	if c.Prepare != nil {
		c.Prepare()
	}
	var body bytes.Buffer
	if request != nil {
		if err := json.NewEncoder(&body).Encode(request); err != nil {
			return nil, err
		}
	}
	if body.Len() > protocol.LargestRequest { // The supervisor would hang up before we could hear why.
		return nil, Errorf(Invalid, "%v", protocol.ErrTooLarge)
	}
	call, err := http.NewRequestWithContext(ctx, method, "http://berth/v"+strconv.Itoa(Protocol)+route, &body)
	if err != nil {
		return nil, err
	}
	token := c.place.Token
	if token == launchspec.TokenWithSidecar {
		token, err = c.ownSidecar().Token(ctx)
		if err != nil {
			return nil, fmt.Errorf("this command runs in pane %s, whose sidecar has its token: %w", c.place.Pane, err)
		}
	}
	if c.place.Token != "" {
		call.Header.Set("Authorization", "Bearer "+string(token))
	}
	response, err := c.http.Do(call)
	if err != nil {
		return nil, lost(ctx, err)
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	var refusal Error
	if json.NewDecoder(response.Body).Decode(&refusal) != nil {
		return nil, fmt.Errorf(`the supervisor answered %q; it may be of another version, `+
			`so try "berth supervisor restart"`, response.Status)
	}
	return nil, &refusal
}

func lost(ctx context.Context, err error) error {
	if early, ok := errors.AsType[startError](err); ok {
		return early.error
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return ErrLost
}

// Call makes one call to a route, such as "/panes", and decodes its JSON into
// result. It is for a route that has no method here.
func (c *Client) Call(ctx context.Context, method, route string, request, result any) error {
	response, err := c.open(ctx, method, route, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(result); err != nil {
		return lost(ctx, err)
	}
	return nil
}

// Stream posts to a route whose answer is lines of JSON. The caller must close them.
func (c *Client) Stream(ctx context.Context, route string, request any) (io.ReadCloser, error) {
	response, err := c.open(ctx, http.MethodPost, route, request)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

func call[Result any](ctx context.Context, c *Client, method, route string, request any) (result Result, err error) {
	err = c.Call(ctx, method, route, request, &result)
	return result, err
}

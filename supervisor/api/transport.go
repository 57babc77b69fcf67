package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
)

// Protocol is the API's version, which opens every route.
const Protocol = 1

// A Client calls the supervisor of a place, as the pane of that place's token
// or, without one, as the person.
type Client struct {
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
		if err = (sidecar.Client{Socket: h.PaneSocket(c.place.Pane)}).StartSupervisor(ctx); err != nil {
			err = fmt.Errorf("this command runs in pane %s, and %w", c.place.Pane, err)
		}
	}
	if err == nil {
		conn, err = home.Dial(ctx, h.Socket())
	}
	if err != nil {
		return nil, startError{fmt.Errorf("cannot start the supervisor: %w", err)}
	}
	return conn, nil
}

// open sends a request, and returns the response if it is a success.
func (c *Client) open(ctx context.Context, method, route string, request any) (*http.Response, error) {
	var body bytes.Buffer
	if request != nil {
		if err := json.NewEncoder(&body).Encode(request); err != nil {
			return nil, err
		}
	}
	call, err := http.NewRequestWithContext(ctx, method, "http://berth/v"+strconv.Itoa(Protocol)+route, &body)
	if err != nil {
		return nil, err
	}
	if c.place.Token != "" {
		call.Header.Set("Authorization", "Bearer "+string(c.place.Token))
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
		return nil, fmt.Errorf(`the supervisor answered %q; it may be of another version, so try "berth supervisor restart"`, response.Status)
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

func call[Result any](ctx context.Context, c *Client, method, route string, request any) (result Result, err error) {
	response, err := c.open(ctx, method, route, request)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&result); err != nil {
		return result, lost(ctx, err)
	}
	return result, nil
}

// again repeats a call that changes nothing, for as long as supervisors come
// and go under it.
func again[Result any](do func() (Result, error)) (result Result, err error) {
	const tries = 10
	for range tries {
		if result, err = do(); !errors.Is(err, ErrLost) {
			break
		}
	}
	return result, err
}

// Package upstream is berth's connection to a remote MCP service, in any version of the protocol and over either
// HTTP transport. To its caller every service looks like one with a session, which may send notifications and
// questions during a call.
//
// The SDK's client does not fit a go-between. It changes what it decodes, does not say which call a question
// belongs to, ends the session at the first HTTP error, and cannot take up a session that another process opened.
package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/supervisor/internal/rpc"
)

// noticeTimeout bounds a message that nobody waits for: a cancellation, a reply or a goodbye.
const noticeTimeout = 5 * time.Second

// A Peer is the client for which berth calls.
type Peer interface {
	Notify(rpc.Message)
	// Ask puts one of the service's requests to the client. ctx ends if the service takes the request back.
	Ask(ctx context.Context, method string, params rpc.Object) rpc.Answer
}

// Options say where and for whom to connect.
type Options struct {
	URL  string
	HTTP *http.Client
	// Peer gets what belongs to no call.
	Peer Peer
}

// State is what it takes to go on with a session.
type State struct {
	// Session is the service's id for it, if there is one.
	Session string `json:"session,omitempty"`
	Version string `json:"version"`
	// Client and Server are the capabilities of the two sides.
	Client       rpc.Object `json:"client"`
	Server       rpc.Object `json:"server"`
	Instructions string     `json:"instructions,omitempty"`
	// Subscribed has the URIs of resources, and LogLevel is the level that the client has asked for.
	Subscribed []string `json:"subscribed,omitempty"`
	LogLevel   string   `json:"log_level,omitempty"`
}

// A Conn is one session with a service.
type Conn struct {
	options Options
	life    context.Context
	end     context.CancelCauseFunc
	// lastID starts at the time, so that a session that is taken up again sees no id twice.
	lastID atomic.Int64
	// endpoint is set with the older SSE transport. Messages are posted there, and all answers come on one stream.
	endpoint string

	mu    sync.Mutex
	state State
	// calls has those that are in flight, oldest first.
	calls []*call
	// questions cancels each of the service's requests that is still open, by its id.
	questions map[string]context.CancelFunc
	// stopListening ends the stream of messages that belong to no call. It is nil if there is none.
	stopListening context.CancelFunc
	listening     context.Context
	// tools is the last list, for the headers that a call must have.
	tools map[string]tool
}

// A call is a request in flight.
type call struct {
	request rpc.Message
	peer    Peer
	// token is the caller's progress token. The service gets the request's id instead, which is unique.
	token  json.RawMessage
	answer chan rpc.Answer
}

func newConn(options Options, state State) *Conn {
	c := &Conn{options: options, state: state, questions: map[string]context.CancelFunc{}}
	c.life, c.end = context.WithCancelCause(context.Background())
	c.lastID.Store(time.Now().UnixMilli())
	return c
}

// Resume takes up a session without asking the service, which may have lost it.
func Resume(options Options, state State) *Conn { return newConn(options, state) }

// State returns the session's state, and whether [Resume] can take it up.
func (c *Conn) State() (_ State, resumable bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state, c.endpoint == ""
}

func (c *Conn) current() State {
	state, _ := c.State()
	return state
}

func (c *Conn) change(edit func(*State)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit(&c.state)
}

func (c *Conn) stateless() bool { return c.current().Version >= rpc.Stateless }

// Call sends a request once, and returns the service's answer. Any error is an [*Error]. With a nil peer, the
// connection's own gets the call's notifications and questions.
func (c *Conn) Call(ctx context.Context, method string, params rpc.Object, peer Peer) (got rpc.Answer, err error) {
	if peer == nil {
		peer = c.options.Peer
	}
	switch {
	case !c.stateless():
		got, err = c.exchange(ctx, method, params, peer)
	case ChangesState(method):
		got = rpc.Done() // That version has no such methods. It is told with each request or stream instead.
	default:
		got, err = c.callInRounds(ctx, method, params, peer)
	}
	if got.Result != nil {
		c.remember(method, params)
	}
	return got, err
}

// ChangesState reports whether a request with that method changes the session's [State].
func ChangesState(method string) bool {
	return method == rpc.Subscribe || method == rpc.Unsubscribe || method == rpc.SetLevel
}

// remember keeps what a request has changed about the session.
func (c *Conn) remember(method string, params rpc.Object) {
	switch method {
	case rpc.SetLevel:
		c.change(func(s *State) { s.LogLevel = rpc.Get[string](params, "level") })
	case rpc.Subscribe, rpc.Unsubscribe:
		uri := rpc.Get[string](params, "uri")
		c.change(func(s *State) {
			s.Subscribed = slices.DeleteFunc(slices.Clone(s.Subscribed), func(u string) bool { return u == uri })
			if method == rpc.Subscribe {
				s.Subscribed = append(s.Subscribed, uri)
			}
		})
		if c.stateless() {
			c.listenAfresh()
		}
	}
}

// exchange sends one request, and waits for its response.
func (c *Conn) exchange(ctx context.Context, method string, params rpc.Object, peer Peer) (rpc.Answer, error) {
	if c.life.Err() != nil {
		return rpc.Answer{}, &Error{SessionLost: true, Cause: context.Cause(c.life)}
	}
	x := c.begin(method, params, peer)
	defer c.finish(x)
	caller := ctx
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.life, func() { cancel(context.Cause(c.life)) })()

	err := c.post(ctx, x.request, x)
	if err == nil {
		select {
		case answer := <-x.answer:
			return answer, nil
		case <-ctx.Done():
			err = &Error{Sent: true, Cause: context.Cause(ctx)}
		}
	}
	switch failure, _ := errors.AsType[*Error](err); {
	case failure.SessionLost && method != rpc.Ping:
		// The same status may be about the request alone.
		_, gone := c.exchange(ctx, rpc.Ping, nil, peer)
		failure.SessionLost = gone != nil
	case failure.Sent && caller.Err() != nil && !c.stateless() && method != rpc.Initialize:
		// Without a session, the end of the request's stream is the cancellation.
		c.tell(rpc.Cancellation(x.request.ID))
	}
	return rpc.Answer{}, err
}

func (c *Conn) begin(method string, params rpc.Object, peer Peer) *call {
	id := rpc.Encode(c.lastID.Add(1))
	x := &call{peer: peer, token: params.Meta()["progressToken"], answer: make(chan rpc.Answer, 1)}
	if x.token != nil {
		params = params.WithMeta("progressToken", id)
	}
	x.request = rpc.Message{ID: id, Method: method, Params: params}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = append(c.calls, x)
	return x
}

func (c *Conn) finish(x *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = slices.DeleteFunc(c.calls, func(other *call) bool { return other == x })
}

// Notify sends a notification, if the protocol version has any from a client.
func (c *Conn) Notify(message rpc.Message) {
	if !c.stateless() {
		c.tell(message)
	}
}

// tell sends a message that has no response. Nothing can be done if it is lost.
func (c *Conn) tell(message rpc.Message) {
	ctx, cancel := context.WithTimeout(context.Background(), noticeTimeout)
	defer cancel()
	_ = c.post(ctx, message, nil)
}

// Leave ends the calls and the streams, and leaves the session open at the service.
func (c *Conn) Leave(cause error) { c.end(cause) }

// Close ends the session.
func (c *Conn) Close(cause error) {
	c.end(cause)
	if c.current().Session == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), noticeTimeout)
	defer cancel()
	if response, err := c.send(ctx, http.MethodDelete, c.options.URL, nil, nil); err == nil {
		response.Body.Close()
	}
}

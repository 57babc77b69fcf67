package bridge

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/internal/rpc"
)

// writeTimeout is how long a shim that has stopped reading holds up its service.
const writeTimeout = 10 * time.Second

// An outlet writes messages to a shim, on the answer to one HTTP request.
type outlet struct {
	secrets *secrets
	// closed is closed once nothing more can be written.
	closed chan struct{}

	mu sync.Mutex
	w  http.ResponseWriter
}

func (s *Session) newOutlet(w http.ResponseWriter) *outlet {
	w.Header().Set("Content-Type", "application/json")
	return &outlet{secrets: &s.secrets, closed: make(chan struct{}), w: w}
}

// send writes a message without the credential, and reports whether it could. The last one closes the outlet.
func (o *outlet) send(message rpc.Message, last bool) bool {
	line := o.secrets.redact(rpc.Encode(message))
	o.mu.Lock()
	defer o.mu.Unlock()
	if wait.Poll(o.closed) || !json.Valid(line) {
		return false
	}
	control := http.NewResponseController(o.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	_, err := o.w.Write(append(line, '\n'))
	if err == nil && !last {
		err = control.Flush()
	}
	_ = control.SetWriteDeadline(time.Time{})
	if err != nil || last {
		close(o.closed)
	}
	return err == nil
}

func (o *outlet) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !wait.Poll(o.closed) {
		close(o.closed)
	}
}

// shims is the shims that watch a session. As an [upstream.Peer] it takes what the service says outside any call.
type shims struct {
	session *Session

	mu       sync.Mutex
	watching []*outlet
	// questions has a channel for the reply to each request that is with the agent, by its id.
	questions map[string]chan rpc.Answer
}

// Watch passes on what the service says outside any call, until ctx or the launch ends.
func (s *Session) Watch(ctx context.Context, w http.ResponseWriter, capabilities rpc.Object) {
	s.introduce(capabilities)
	o := s.newOutlet(w)
	defer o.close()
	o.mu.Lock()
	s.shims.change(func(all []*outlet) []*outlet { return append(all, o) })
	_ = http.NewResponseController(w).Flush() // The shim waits for this before it asks for anything.
	o.mu.Unlock()
	defer s.shims.change(func(all []*outlet) []*outlet {
		return slices.DeleteFunc(all, func(other *outlet) bool { return other == o })
	})
	select {
	case <-ctx.Done():
	case <-s.launch.life.Done():
	case <-o.closed:
	}
}

func (h *shims) change(edit func([]*outlet) []*outlet) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watching = edit(slices.Clone(h.watching))
}

func (h *shims) all() []*outlet {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.watching
}

// Notify tells every shim.
func (h *shims) Notify(message rpc.Message) {
	if message.Method == rpc.ToolsChanged {
		h.session.catalog.Store(nil)
	}
	for _, o := range h.all() {
		o.send(message, false)
	}
}

// announceLists has the agent fetch its lists again.
func (h *shims) announceLists() {
	for _, o := range h.all() {
		for _, method := range rpc.ListChanges {
			o.send(rpc.Message{Method: method}, false)
		}
	}
}

// Ask asks the agent. Between turns, a service may ask only which folders the agent works in.
func (h *shims) Ask(ctx context.Context, method string, params rpc.Object) rpc.Answer {
	if method == rpc.ListRoots {
		return h.ask(ctx, h.session.launch.life, nil, method, params)
	}
	if b := h.session.bridge.Load(); b.isOpen() {
		return h.ask(ctx, b.life, nil, method, params)
	}
	return rpc.Failure(jsonrpc.CodeInternalError, "the agent takes requests only during a turn")
}

// ask sends a request through the outlet, which may be nil, or else to the first shim that watches. It waits for the
// reply until ctx or access ends.
func (h *shims) ask(ctx, access context.Context, on *outlet, method string, params rpc.Object) rpc.Answer {
	id, reply := rpc.Encode(rand.Text()), make(chan rpc.Answer, 1)
	h.mu.Lock()
	h.questions[string(id)] = reply
	h.mu.Unlock()
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.questions, string(id))
	}()
	send := func(message rpc.Message) bool {
		return on != nil && on.send(message, false) ||
			slices.ContainsFunc(h.all(), func(o *outlet) bool { return o.send(message, false) })
	}
	if !send(rpc.Message{ID: id, Method: method, Params: params}) {
		return rpc.Failure(jsonrpc.CodeInternalError, "the agent is not listening")
	}
	select {
	case answer := <-reply:
		return answer
	case <-ctx.Done():
	case <-access.Done():
	}
	send(rpc.Cancellation(id))
	return rpc.Failure(jsonrpc.CodeInternalError, "the agent's turn ended before it had answered")
}

// Take takes a message of the agent's that wants no response: a reply, or a notification.
func (s *Session) Take(message rpc.Message) {
	switch message.Method {
	case "":
		s.shims.mu.Lock()
		defer s.shims.mu.Unlock()
		if reply := s.shims.questions[string(message.ID)]; reply != nil && message.Valid() {
			wait.Offer(reply, message.Answer)
		}
	case rpc.RootsChanged:
		s.mu.Lock()
		k := s.link
		s.mu.Unlock()
		if conn := k.current(); conn != nil {
			go conn.Notify(rpc.Message{Method: rpc.RootsChanged})
		}
	}
}

// A caller is the shim that has made a call, as an [upstream.Peer].
type caller struct {
	*shims
	// on is nil if the shim takes only the response.
	on *outlet
	// access ends with the caller's right to the service.
	access context.Context
}

func (c caller) Notify(message rpc.Message) {
	if message.Method == rpc.ToolsChanged {
		c.session.catalog.Store(nil)
	}
	if (c.on == nil || !c.on.send(message, false)) && message.Method != rpc.Progress {
		c.shims.Notify(message)
	}
}

func (c caller) Ask(ctx context.Context, method string, params rpc.Object) rpc.Answer {
	return c.ask(ctx, c.access, c.on, method, params)
}

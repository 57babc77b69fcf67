package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/rpc"
)

// A Request is a shim's message, and the way to answer it.
type Request struct {
	rpc.Message
	ctx      context.Context
	w        http.ResponseWriter
	streamed bool
}

// ReadRequest reads a shim's HTTP request.
func ReadRequest(w http.ResponseWriter, request *http.Request) (Request, error) {
	r := Request{ctx: request.Context(), w: w, streamed: request.URL.Query().Has(protocol.Streamed)}
	// The server notices that a client has disconnected only after the body has been read to its end.
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, rpc.MaxMessage))
	if err != nil || request.Method != http.MethodPost || json.Unmarshal(body, &r.Message) != nil {
		return r, errors.New("the bridge takes a POST of one JSON-RPC message")
	}
	return r, nil
}

// A Need is what a method takes to be passed on.
type Need int

const (
	// NeedsTurn is for the calls of tools, and any method that berth does not know.
	NeedsTurn Need = iota
	// NeedsPrompt is for what an agent fetches to put a prompt together, before that prompt begins its turn.
	NeedsPrompt
	// NeedsLaunch is for what an agent asks as it starts: what there is, and to be told of changes.
	NeedsLaunch
)

// Need returns what the request takes.
func (r Request) Need() Need {
	switch r.Method {
	case rpc.GetPrompt, rpc.ReadResource, rpc.Complete:
		return NeedsPrompt
	case rpc.ListPrompts, rpc.ListResources, rpc.ListTemplates, rpc.Subscribe, rpc.Unsubscribe, rpc.SetLevel:
		return NeedsLaunch
	}
	return NeedsTurn
}

// ServeBetweenTurns answers a request that needs no turn.
func (s *Session) ServeBetweenTurns(r Request) {
	s.serve(r.ctx, r.ctx, r, s.pass)
}

// serve answers a request with the pass that signIn gives. The service's questions stay open for as long as access.
func (s *Session) serve(ctx, access context.Context, r Request, signIn func(context.Context) (pass, error)) {
	o := s.newOutlet(r.w)
	defer o.close()
	peer := caller{shims: &s.shims, access: access}
	if r.streamed {
		peer.on = o
	}
	response := rpc.Message{ID: r.ID}
	switch p, err := signIn(ctx); {
	case r.Method == rpc.Initialize, r.Method == rpc.Discover, r.Method == rpc.Listen, !r.IsRequest():
		response.Answer = rpc.Unsupported() // The session itself is berth's.
	case err != nil:
		response.Answer = rpc.Explain(s.service, r.Method, rpc.NotMade(err))
	default:
		response.Answer = s.call(ctx, p, r.Message, peer)
	}
	if !o.send(response, true) {
		o.send(rpc.Message{ID: r.ID, Answer: rpc.Explain(s.service, r.Method, rpc.UnknownOutcome(errGarbled))}, true)
	}
}

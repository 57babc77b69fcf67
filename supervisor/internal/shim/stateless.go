package shim

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/internal/rpc"
)

// keepResult is how long the result of a call is kept for an agent that has not come back with its input.
const keepResult = 10 * time.Minute

// answerStateless answers a request of the version that has no handshake.
func (s *shim) answerStateless(ctx context.Context, request rpc.Message) rpc.Answer {
	meta := request.Params.Meta()
	agent := client{
		rpc.Get[string](meta, mcp.MetaKeyProtocolVersion), rpc.Get[rpc.Object](meta, mcp.MetaKeyClientCapabilities),
	}
	supported := append([]string{rpc.Stateless}, rpc.SessionVersions...)
	if agent.version != rpc.Stateless {
		refusal := rpc.Failure(mcp.CodeUnsupportedProtocolVersion, "unsupported protocol version")
		refusal.Error.Data = rpc.Encode(
			mcp.UnsupportedProtocolVersionData{Supported: supported, Requested: agent.version})
		return refusal
	}
	request.Params = request.Params.WithoutMeta(
		mcp.MetaKeyProtocolVersion, mcp.MetaKeyClientCapabilities, mcp.MetaKeyClientInfo)
	greeting := s.greet(agent)
	got, own := s.answerFromCatalog(ctx, request)
	switch {
	case own:
	case request.Method == rpc.Discover:
		got = rpc.Answer{Result: greeting.With("supportedVersions", supported)}
	case request.Method == rpc.Listen:
		got = s.listen(ctx, request)
	default:
		got = s.callInRounds(ctx, request, agent)
	}
	if got.Result == nil || got.Result["resultType"] != nil {
		return got
	}
	got.Result = got.Result.With("resultType", "complete").WithMeta(mcp.MetaKeyServerInfo, s.identity())
	if strings.HasSuffix(request.Method, "/list") ||
		request.Method == rpc.ReadResource || request.Method == rpc.Discover {
		got.Result = got.Result.With("ttlMs", 0).With("cacheScope", "private") // The login may change.
	}
	return got
}

// answerOutsideCall answers a request of the service's in the agent's place, since this version has them only as part
// of a call. Many services ask for the roots just once, after the handshake. The shim runs in the agent's folder.
func answerOutsideCall(agent client, request rpc.Message) rpc.Answer {
	dir, err := os.Getwd()
	if request.Method != rpc.ListRoots || agent.capabilities["roots"] == nil || err != nil {
		return rpc.Unsupported()
	}
	root := rpc.Object{}.With("uri", (&url.URL{Scheme: "file", Path: dir}).String())
	return rpc.Answer{Result: rpc.Object{}.With("roots", []rpc.Object{root})}
}

// A flight is a call that the service is working on. When the service asks something, the agent's request is answered
// with that question. The flight stays open, and the agent's next request, which has the reply, takes it up.
type flight struct {
	cancel context.CancelFunc
	// questions has the service's requests, and done is closed once there is an answer.
	questions chan rpc.Message
	done      chan struct{}
	answer    rpc.Answer
	// asked is the question that the agent has.
	asked rpc.Message
	// meta is that of the agent's request that is waiting, or nil.
	meta atomic.Pointer[rpc.Object]
}

// questionKey names the one question of a round.
const questionKey = "question"

func (s *shim) callInRounds(ctx context.Context, request rpc.Message, agent client) rpc.Answer {
	f := s.takeUp(request)
	if f == nil {
		// To make the call afresh could repeat a write.
		return rpc.Explain(s.service, request.Method, rpc.UnknownOutcome(errors.New("its requestState has expired")))
	}
	defer f.meta.Store(nil)
	for {
		select {
		case <-f.done:
			return f.answer
		case <-ctx.Done():
			f.cancel()
			return rpc.Answer{}
		case question := <-f.questions:
			if capability, _, _ := strings.Cut(question.Method, "/"); agent.capabilities[capability] != nil {
				return s.park(f, question)
			}
			s.lender.tell(ctx, rpc.Message{ID: question.ID, Answer: rpc.Unsupported()})
		}
	}
}

// takeUp returns the flight that a request starts or goes on with. It is nil if that one is gone.
func (s *shim) takeUp(request rpc.Message) *flight {
	if request.Params["requestState"] == nil {
		return s.start(request)
	}
	f := s.unpark(rpc.Get[string](request.Params, "requestState"))
	if f == nil {
		return nil
	}
	f.meta.Store(new(request.Params.Meta()))
	replies := rpc.Get[rpc.Object](request.Params, "inputResponses")
	reply := rpc.Answer{Result: rpc.Get[rpc.Object](replies, questionKey)}
	if !reply.Valid() {
		reply = rpc.Failure(jsonrpc.CodeInternalError, "the agent gave no answer")
	}
	s.lender.tell(s.life, rpc.Message{ID: f.asked.ID, Answer: reply})
	return f
}

func (s *shim) start(request rpc.Message) *flight {
	ctx, cancel := context.WithCancel(s.life)
	f := &flight{cancel: cancel, questions: make(chan rpc.Message), done: make(chan struct{})}
	f.meta.Store(new(request.Params.Meta()))
	hear := func(message rpc.Message) {
		meta := f.meta.Load()
		switch {
		case message.IsRequest():
			go func() { _ = wait.Send(ctx, f.questions, message) }()
		case message.Method != rpc.Progress && message.Method != rpc.Log:
			s.hear(message)
		case meta == nil:
		case message.Method == rpc.Progress && (*meta)["progressToken"] != nil:
			message.Params = message.Params.With("progressToken", (*meta)["progressToken"])
			s.write(message)
		case message.Method == rpc.Log && (*meta)[rpc.LogLevelKey] != nil:
			s.write(message)
		}
	}
	go func() {
		defer cancel()
		defer close(f.done)
		f.answer = s.lender.call(ctx, request, hear)
	}()
	return f
}

// park keeps a flight until the agent comes back, and returns the result that asks it to.
func (s *shim) park(f *flight, question rpc.Message) rpc.Answer {
	state := rand.Text()
	s.mu.Lock()
	f.asked, s.waiting[state] = question, f
	s.mu.Unlock()
	wait.Go(f.done, func() { time.AfterFunc(keepResult, func() { s.unpark(state) }) })
	input := rpc.Object{}.With("method", question.Method)
	if question.Params != nil {
		input = input.With("params", question.Params)
	}
	return rpc.Answer{Result: rpc.Object{}.With("resultType", "input_required").With("requestState", state).
		With("inputRequests", rpc.Object{}.With(questionKey, input))}
}

func (s *shim) unpark(state string) *flight {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.waiting[state]
	delete(s.waiting, state)
	return f
}

// listen serves a subscription, until the agent cancels it.
func (s *shim) listen(ctx context.Context, request rpc.Message) rpc.Answer {
	wanted := rpc.Get[mcp.NotificationSubscriptions](request.Params, "notifications")
	tell := func(method, uri string) (failed bool) {
		change := rpc.Message{ID: request.ID, Method: method, Params: rpc.Object{}.With("uri", uri)}
		return s.lender.call(s.life, change, s.hear).Error != nil
	}
	wanted.ResourceSubscriptions = slices.DeleteFunc(wanted.ResourceSubscriptions,
		func(uri string) bool { return tell(rpc.Subscribe, uri) })
	s.mu.Lock()
	s.write(rpc.Message{
		Method: rpc.Acknowledged,
		Params: rpc.Object{}.With("notifications", wanted).WithMeta(mcp.MetaKeySubscriptionID, request.ID),
	})
	s.listeners[string(request.ID)] = wanted
	s.mu.Unlock()

	<-ctx.Done()
	s.mu.Lock()
	delete(s.listeners, string(request.ID))
	s.mu.Unlock()
	for _, uri := range wanted.ResourceSubscriptions {
		if len(s.listenersOf(rpc.ResourceUpdated, uri)) == 0 {
			tell(rpc.Unsubscribe, uri)
		}
	}
	return rpc.Done()
}

// listenersOf returns the ids of the subscriptions that take a notification.
func (s *shim) listenersOf(method, uri string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.listeners)), func(id string) bool {
		wanted := s.listeners[id]
		return !map[string]bool{
			rpc.ToolsChanged: wanted.ToolsListChanged, rpc.PromptsChanged: wanted.PromptsListChanged,
			rpc.ResourcesChanged: wanted.ResourcesListChanged,
			rpc.ResourceUpdated:  slices.Contains(wanted.ResourceSubscriptions, uri),
		}[method]
	})
}

// publish passes a notification to the subscriptions that take it.
func (s *shim) publish(message rpc.Message) {
	for _, id := range s.listenersOf(message.Method, rpc.Get[string](message.Params, "uri")) {
		s.write(rpc.Message{
			Method: message.Method, Params: message.Params.WithMeta(mcp.MetaKeySubscriptionID, json.RawMessage(id)),
		})
	}
}

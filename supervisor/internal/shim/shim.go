// Package shim is the MCP server that an agent runs for a service, and keeps across turns. It speaks the agent's
// version of the protocol, whichever the service speaks, and holds no credential.
package shim

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/rpc"
)

// A lender is the supervisor, as a shim sees it. [caller] has the methods' descriptions.
type lender interface {
	tools(context.Context) (protocol.ServiceTools, error)
	watch(ctx context.Context, capabilities rpc.Object) (io.ReadCloser, error)
	call(ctx context.Context, request rpc.Message, hear func(rpc.Message)) rpc.Answer
	tell(context.Context, rpc.Message)
}

// A shim serves one service to one agent.
type shim struct {
	life             context.Context
	service, version string
	lender           lender
	// listed tells the sidecar that the agent has been sent the tools with that digest.
	listed  func(digest string)
	catalog catalog

	writing sync.Mutex
	out     io.Writer

	mu sync.Mutex
	// agent is zero until the agent has made itself known.
	agent client
	// running cancels each of the agent's requests that has no response yet, by its id.
	running map[string]context.CancelFunc
	// asked has the ids of the service's requests that the agent has not replied to.
	asked map[string]bool
	// listeners and waiting are for the stateless version: its open subscriptions by their ids, and the calls that
	// wait for the agent's input by their request states.
	listeners map[string]mcp.NotificationSubscriptions
	waiting   map[string]*flight
}

// A client is what an agent has said about itself.
type client struct {
	version      string
	capabilities rpc.Object
}

func (c client) stateless() bool { return c.version >= rpc.Stateless }

// Serve serves one service of that place's pane, on standard input and output.
func Serve(ctx context.Context, place home.Place, service, version string) error {
	if place.Pane == "" {
		return errors.New("a service's shim runs only inside an agent's pane")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pane := sidecar.Client{Socket: place.Home.PaneSocket(place.Pane)}
	s := newShim(ctx, service, newCaller(api.NewStartingClient(place), service, place.Home.Hosted()), os.Stdout)
	s.version = version
	// The sidecar delays the turn until it gets this notice, or times out.
	s.listed = func(digest string) { _ = pane.ServiceListed(ctx, service, digest) }
	go s.followTurns(pane)
	return s.read(os.Stdin)
}

func newShim(life context.Context, service string, lender lender, out io.Writer) *shim {
	return &shim{
		life: life, service: service, lender: lender, out: out, listed: func(string) {},
		running: map[string]context.CancelFunc{}, waiting: map[string]*flight{},
		listeners: map[string]mcp.NotificationSubscriptions{}, asked: map[string]bool{},
	}
}

// read handles the agent's messages, until it sends no more.
func (s *shim) read(in io.Reader) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, rpc.MaxMessage)
	for lines.Scan() {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		messages, err := rpc.Decode(lines.Bytes())
		if err != nil {
			s.write(rpc.Message{ID: rpc.Encode(nil), Answer: rpc.Failure(jsonrpc.CodeParseError, "%v", err)})
			continue
		}
		for _, message := range messages {
			s.receive(message)
		}
	}
	return lines.Err()
}

func (s *shim) receive(message rpc.Message) {
	switch {
	case message.IsRequest():
		ctx, cancel := context.WithCancel(s.life)
		s.mu.Lock()
		s.running[string(message.ID)] = cancel
		s.mu.Unlock()
		go func() {
			answer := s.answer(ctx, message)
			wanted := ctx.Err() == nil
			s.cancel(message.ID)
			if wanted {
				s.write(rpc.Message{ID: message.ID, Answer: answer})
			}
		}()
	case message.Method == rpc.Cancelled:
		s.cancel(message.Params["requestId"])
	case message.Method == "", message.Method == rpc.RootsChanged:
		s.noteRequest(message)
		go s.lender.tell(s.life, message)
	}
}

func (s *shim) cancel(id []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.running[string(id)]; cancel != nil {
		cancel()
		delete(s.running, string(id))
	}
}

func (s *shim) write(message rpc.Message) {
	s.writing.Lock()
	defer s.writing.Unlock()
	_, _ = s.out.Write(append(rpc.Encode(message), '\n')) // An agent that has gone closes the input too.
}

func (s *shim) client() client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.agent
}

func (s *shim) answer(ctx context.Context, request rpc.Message) rpc.Answer {
	if request.Params.Meta()[mcp.MetaKeyProtocolVersion] != nil && request.Method != rpc.Initialize {
		return s.answerStateless(ctx, request)
	}
	switch request.Method {
	case rpc.Initialize:
		return s.initialize(request.Params)
	case rpc.Ping:
		return rpc.Done()
	}
	got, own := s.answerFromCatalog(ctx, request)
	if !own {
		got = s.lender.call(ctx, request, s.hear)
	}
	got.Result = downgrade(got.Result, s.client().version)
	return got
}

// hear passes on a notification or a request of the service's.
func (s *shim) hear(message rpc.Message) {
	if message.Method == rpc.ToolsChanged {
		s.catalog.markChanged()
	}
	switch agent := s.client(); {
	case agent.stateless() && message.IsRequest():
		go s.lender.tell(s.life, rpc.Message{ID: message.ID, Answer: answerOutsideCall(agent, message)})
	case agent.stateless():
		s.publish(message)
	case s.catalog.mayAnnounce(message.Method):
		s.noteRequest(message)
		s.write(message)
	}
}

// noteRequest follows the service's requests: a message may be one, the reply to one, or its cancellation.
func (s *shim) noteRequest(message rpc.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case message.IsRequest():
		s.asked[string(message.ID)] = true
	case message.Method == rpc.Cancelled:
		delete(s.asked, string(message.Params["requestId"]))
	default:
		delete(s.asked, string(message.ID))
	}
}

// withdrawRequests is for when the supervisor has gone. A form would otherwise take an answer that nobody gets.
func (s *shim) withdrawRequests() {
	s.mu.Lock()
	asked := s.asked
	s.asked = map[string]bool{}
	s.mu.Unlock()
	for id := range asked {
		s.write(rpc.Cancellation([]byte(id)))
	}
}

package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/protocol"
)

// launchPatience is how long the greeting waits for the first list of tools.
// Some agents give a server ten seconds to start.
const launchPatience = 8 * time.Second

const instructions = "These tools are the person's service %[1]q, signed in as the account that they chose for this session. " +
	"Use them for everything that concerns %[1]q, in place of any other server or command for the same service, " +
	"which may be signed in to another account. Never make the same change through both."

// A shim is the MCP server that an agent keeps across turns.
type shim struct {
	service    string
	supervisor *api.Client
	sidecar    sidecar.Client
	caller     *caller

	mu sync.Mutex
	// offer is the last known, and server nil until the agent is served.
	offer  protocol.ServiceTools
	server *mcp.Server
}

// ServeShim serves one service of that place's pane, on standard input and output.
func ServeShim(ctx context.Context, place home.Place, service, version string) error {
	if place.Pane == "" {
		return errors.New("a service's shim runs only inside an agent's pane")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	supervisor := api.NewStartingClient(place)
	s := &shim{
		service: service, supervisor: supervisor, sidecar: sidecar.Client{Socket: place.Home.PaneSocket(place.Pane)},
		caller: newCaller(supervisor, service, place.Home.Hosted()), offer: protocol.ServiceTools{Tools: []json.RawMessage{}},
	}
	fetched := make(chan struct{})
	go func() {
		s.fetch(ctx)
		close(fetched)
		s.follow(ctx)
	}()
	select {
	case <-fetched:
	case <-time.After(launchPatience):
	}
	return s.newServer(version).Run(ctx, &mcp.StdioTransport{})
}

func (s *shim) newServer(version string) *mcp.Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	options := &mcp.ServerOptions{
		Instructions: fmt.Sprintf(instructions, s.service),
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
	}
	if s.offer.Instructions != "" {
		options.Instructions += "\n\n" + s.offer.Instructions
	}
	s.server = mcp.NewServer(&mcp.Implementation{Name: launchspec.Service{Name: s.service}.ServerName(), Version: version}, options)
	s.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if call, ok := request.(*mcp.CallToolRequest); ok && call.Params != nil {
				return s.caller.call(ctx, callParams{call.Params.Name, call.Params.Arguments}).forAgent()
			}
			if method != methodList {
				return next(ctx, method, request)
			}
			offer := s.known()
			// The sidecar holds a turn for this, though not for ever.
			_ = s.sidecar.ServiceListed(ctx, s.service, digestOf(offer))
			return listOf(offer.Tools), nil
		}
	})
	return s.server
}

func (s *shim) known() protocol.ServiceTools {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.offer
}

// fetch keeps the last known tools if it fails. The next prompt meets the same
// fault, and shows it to the person.
func (s *shim) fetch(ctx context.Context) {
	offer, err := ask[protocol.ServiceTools](ctx, s.supervisor, "/services/tools", s.service)
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.offer = offer; s.server != nil {
		// The SDK announces a change only of its own list, which no agent gets to see.
		s.server.AddTool(&mcp.Tool{Name: "changed", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	}
}

// follow fetches the tools again whenever a turn begins with others.
func (s *shim) follow(ctx context.Context) {
	status, err := s.sidecar.Status(ctx)
	if err != nil {
		return
	}
	var last string
	_ = s.sidecar.Watch(ctx, status.Seq-1, func(status sidecar.Status) {
		if status.Loan == nil || status.Loan.Turn == last {
			return
		}
		if terms, lent := status.Loan.Terms[s.service]; lent {
			if last = status.Loan.Turn; terms.Tools != digestOf(s.known()) {
				s.fetch(ctx)
			}
		}
	})
}

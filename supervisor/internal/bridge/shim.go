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
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/protocol"
)

// firstListTimeout is how long the handshake waits for the first list of tools. Some agents give a server ten
// seconds to start.
const firstListTimeout = 8 * time.Second

const instructions = "These tools are the person's service %[1]q, signed in as the account that they chose " +
	"for this session. Use them for everything that concerns %[1]q, in place of any other server or command for " +
	"the same service, which may be signed in to another account. Never make the same change through both."

// A shim is the MCP server that an agent keeps across turns.
type shim struct {
	*caller
	sidecar sidecar.Client

	mu sync.Mutex
	// catalog is the last known list of tools. server is nil until the shim starts to serve.
	catalog protocol.ServiceTools
	server  *mcp.Server
}

// ServeShim serves one service of that place's pane, on standard input and output.
func ServeShim(ctx context.Context, place home.Place, service, version string) error {
	if place.Pane == "" {
		return errors.New("a service's shim runs only inside an agent's pane")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &shim{
		caller:  newCaller(api.NewStartingClient(place), service, place.Home.Hosted()),
		sidecar: sidecar.Client{Socket: place.Home.PaneSocket(place.Pane)},
		catalog: protocol.ServiceTools{Tools: []json.RawMessage{}},
	}
	fetched := make(chan struct{})
	go func() {
		s.fetch(ctx)
		close(fetched)
		s.follow(ctx)
	}()
	wait.Within(firstListTimeout, fetched)
	return s.newServer(version).Run(ctx, &mcp.StdioTransport{})
}

func (s *shim) newServer(version string) *mcp.Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	options := &mcp.ServerOptions{
		Instructions: fmt.Sprintf(instructions, s.service),
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
	}
	if s.catalog.Instructions != "" {
		options.Instructions += "\n\n" + s.catalog.Instructions
	}
	name := launchspec.Service{Name: s.service}.ServerName()
	s.server = mcp.NewServer(&mcp.Implementation{Name: name, Version: version}, options)
	s.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if call, ok := request.(*mcp.CallToolRequest); ok && call.Params != nil {
				return s.call(ctx, callParams{call.Params.Name, call.Params.Arguments}).forAgent()
			}
			if method != methodList {
				return next(ctx, method, request)
			}
			catalog := s.known()
			// The sidecar delays the turn until it gets this notice, or times out.
			_ = s.sidecar.ServiceListed(ctx, s.service, digestOf(catalog))
			return listOf(catalog.Tools), nil
		}
	})
	return s.server
}

func (s *shim) known() protocol.ServiceTools {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.catalog
}

// fetch gets the list of tools, and keeps the last known one if that fails. The next prompt meets the same
// error, and shows it to the person.
func (s *shim) fetch(ctx context.Context) {
	catalog, err := ask[protocol.ServiceTools](ctx, s.caller, "/services/tools")
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catalog = catalog
	if s.server != nil {
		// The SDK announces only changes to its own list of tools, so add a dummy there. No agent sees that list.
		s.server.AddTool(&mcp.Tool{Name: "changed", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	}
}

// follow fetches the tools again whenever a turn begins with a different list.
func (s *shim) follow(ctx context.Context) {
	status, err := s.sidecar.Status(ctx)
	if err != nil {
		return
	}
	var last string
	_ = s.sidecar.Watch(ctx, status.Seq-1, func(status sidecar.Status) {
		if status.Services == nil || status.Services.Turn == last {
			return
		}
		if terms, lent := status.Services.Terms[s.service]; lent {
			last = status.Services.Turn
			if terms.Tools != digestOf(s.known()) {
				s.fetch(ctx)
			}
		}
	})
}

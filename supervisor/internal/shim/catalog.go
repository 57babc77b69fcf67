package shim

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/rpc"
)

const (
	// greetingTimeout is how long the handshake waits for the service. Some agents give a server ten seconds to start.
	greetingTimeout = 8 * time.Second
	// firstListTimeout is how much longer the first list of tools waits, since some agents never ask for a second.
	// Together they last as long as a sign-in may.
	firstListTimeout = 18 * time.Second
)

const instructions = "These tools are the person's service %[1]q, signed in as the account that they chose " +
	"for this session. Use them for everything that concerns %[1]q, in place of any other server or command for " +
	"the same service, which may be signed in to another account. Never make the same change through both."

// A catalog is what the service offered when it last answered, and what the agent has been told of that.
type catalog struct {
	// fetching is held while the service is asked, and opening while the watch is opened.
	fetching, opening sync.Mutex
	first             sync.Once
	// late is set if the first answer has missed the greeting. It is closed when that has come.
	late atomic.Pointer[<-chan struct{}]

	mu sync.Mutex
	// known is nil until the service has answered.
	known *protocol.ServiceTools
	// changed is set if the service has other tools by now.
	changed bool
	// declared has the capabilities in the greeting. It is nil before that.
	declared rpc.Object
	watching bool
}

func (c *catalog) markChanged() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changed = true
}

func (c *catalog) last() (_ protocol.ServiceTools, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil {
		return protocol.ServiceTools{Tools: []json.RawMessage{}}, false
	}
	return *c.known, true
}

// mayAnnounce reports whether the agent expects a message, after what it was told in the greeting.
func (c *catalog) mayAnnounce(method string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	list, isChange := map[string]string{
		rpc.ToolsChanged: "tools", rpc.PromptsChanged: "prompts", rpc.ResourcesChanged: "resources",
	}[method]
	return !isChange || c.declared[list] != nil
}

// fetch asks for the catalog, and keeps the last one if that fails. The next prompt meets the same error, and shows
// it to the person.
func (s *shim) fetch(ctx context.Context, onlyIfChanged bool) {
	c := &s.catalog
	c.mu.Lock()
	wanted := c.changed || !onlyIfChanged
	c.changed = false
	c.mu.Unlock()
	if !wanted {
		return
	}
	s.keepWatching()
	if fetched, err := s.lender.tools(ctx); err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.known = &fetched
	}
}

// current returns the catalog, with any change that the service has announced.
func (s *shim) current(ctx context.Context) protocol.ServiceTools {
	s.catalog.fetching.Lock()
	defer s.catalog.fetching.Unlock()
	s.fetch(context.WithoutCancel(ctx), true)
	known, _ := s.catalog.last()
	return known
}

// keepWatching opens the watch, unless it is open. It is not opened again as soon as it ends, which would start a
// supervisor that the person has stopped.
func (s *shim) keepWatching() {
	c := &s.catalog
	c.opening.Lock()
	defer c.opening.Unlock()
	agent := s.client()
	if c.watching || agent.version == "" {
		return
	}
	lines, err := s.lender.watch(s.life, agent.capabilities)
	if err != nil {
		return
	}
	c.watching = true
	go func() {
		defer lines.Close()
		readLines(lines, s.hear)
		s.withdrawRequests()
		c.opening.Lock()
		defer c.opening.Unlock()
		c.watching = false
	}()
}

// greet notes who the agent is, and returns the part of the greeting that all versions have. The service is asked
// only now, because what it offers may depend on the agent's capabilities.
func (s *shim) greet(agent client) rpc.Object {
	s.mu.Lock()
	s.agent = agent
	s.mu.Unlock()
	s.catalog.first.Do(func() {
		fetched := wait.Go(nil, func() { s.fetch(s.life, false) })
		if !wait.Within(greetingTimeout, fetched) {
			s.catalog.late.Store(&fetched)
			wait.Go(fetched, s.announceLists)
		}
	})
	offered, known := s.catalog.last()
	declared := capabilities(offered.Capabilities, known)
	s.catalog.mu.Lock()
	s.catalog.declared = declared
	s.catalog.mu.Unlock()
	text := fmt.Sprintf(instructions, s.service)
	if offered.Instructions != "" {
		text += "\n\n" + offered.Instructions
	}
	return rpc.Object{}.With("capabilities", declared).With("instructions", text)
}

// capabilities returns the shim's own. Each list may change, since the login may. If the service has not answered
// yet, it may turn out to have any list.
func capabilities(offered rpc.Object, known bool) rpc.Object {
	declared := offered.Only("completions", "logging")
	for _, list := range []string{"tools", "prompts", "resources"} {
		if offered[list] != nil || !known || list == "tools" {
			declared = declared.With(list, rpc.Get[rpc.Object](offered, list).With("listChanged", true))
		}
	}
	return declared
}

func (s *shim) identity() mcp.Implementation {
	return mcp.Implementation{Name: launchspec.Service{Name: s.service}.ServerName(), Version: s.version}
}

func (s *shim) initialize(params rpc.Object) rpc.Answer {
	agent := client{rpc.Get[string](params, "protocolVersion"), rpc.Get[rpc.Object](params, "capabilities")}
	if !slices.Contains(rpc.SessionVersions, agent.version) {
		agent.version = rpc.SessionVersions[0]
	}
	return rpc.Answer{Result: s.greet(agent).With("protocolVersion", agent.version).With("serverInfo", s.identity())}
}

// answerFromCatalog answers the list of tools, and any list that the service does not have.
func (s *shim) answerFromCatalog(ctx context.Context, request rpc.Message) (_ rpc.Answer, answered bool) {
	empty := func(capability, field string) (rpc.Answer, bool) {
		return rpc.Answer{Result: rpc.Object{}.With(field, []any{})}, s.current(ctx).Capabilities[capability] == nil
	}
	switch request.Method {
	case rpc.ListTools: // All pages go on one, since not every agent asks for a second.
		if late := s.catalog.late.Load(); late != nil {
			wait.Within(firstListTimeout, *late)
		}
		known := s.current(ctx)
		s.listed(known.Digest())
		return rpc.Answer{Result: rpc.Object{}.With("tools", known.Tools)}, true
	case rpc.ListPrompts:
		return empty("prompts", "prompts")
	case rpc.ListResources:
		return empty("resources", "resources")
	case rpc.ListTemplates:
		return empty("resources", "resourceTemplates")
	}
	s.keepWatching()
	return rpc.Answer{}, false
}

func (s *shim) announceLists() {
	for _, method := range rpc.ListChanges {
		s.hear(rpc.Message{Method: method})
	}
}

// followTurns has the agent fetch its lists again whenever a turn begins with other tools.
func (s *shim) followTurns(pane sidecar.Client) {
	status, err := pane.Status(s.life)
	if err != nil {
		return
	}
	var last string
	_ = pane.Watch(s.life, status.Seq-1, func(status sidecar.Status) {
		if status.Services == nil || status.Services.Turn == last {
			return
		}
		if terms, lent := status.Services.Terms[s.service]; lent {
			last = status.Services.Turn
			s.keepWatching()
			if known, _ := s.catalog.last(); terms.Tools != "" && terms.Tools != known.Digest() {
				s.announceLists()
			}
		}
	})
}

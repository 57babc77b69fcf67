package pane

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// toolsIntake is how long an agent on a busy machine takes to put a tool
	// list to use. No signal tells when it has.
	toolsIntake = 750 * time.Millisecond
	// toolsLag is the least that a fresh list has before a turn goes ahead.
	toolsLag = 250 * time.Millisecond
	// toolsFresh is how long after the list a busy agent may still lack it.
	toolsFresh = 3 * time.Second
	// A turn waits only so long for the list. A server that is not berth's own
	// may never tell us that it has sent one.
	ownServerPatience   = 15 * time.Second
	otherServerPatience = 3 * time.Second
)

// ownTools stands for berth's own server, among the names of services.
const ownTools = ""

// A toolsGate holds the first turn until the agent has berth's tools, and those
// of its services. Agents start their MCP servers in the background, and do not
// wait for them.
type toolsGate struct {
	patience time.Duration
	open     chan struct{}
	once     sync.Once
	// opened is when the last list was sent. It is set before open is closed.
	opened time.Time

	mu sync.Mutex
	// awaited has the servers that have sent no list yet.
	awaited map[string]bool
	// foreign is set if the recipe is not berth's own, and so tells of no list.
	foreign bool
	// lists has the digest of each service's list, as last sent or waited for.
	lists map[string]string
	// ignored has the services whose changed tools the agent did not fetch.
	ignored map[string]bool
	// relisted holds a token when a list was sent.
	relisted chan struct{}
}

func newToolsGate(plan launchspec.Plan, berth string) *toolsGate {
	g := &toolsGate{
		patience: otherServerPatience, open: make(chan struct{}),
		awaited: map[string]bool{}, lists: map[string]string{}, ignored: map[string]bool{}, relisted: make(chan struct{}, 1),
	}
	if plan.MCP != nil {
		g.awaited[ownTools] = true
	}
	for _, service := range plan.Services {
		g.awaited[service.Name] = true
	}
	if g.foreign = plan.MCP != nil && plan.MCP.Command != berth; len(g.awaited) == 0 {
		g.pass(time.Time{})
	} else if !g.foreign {
		g.patience = ownServerPatience
	}
	return g
}

// listed notes that the agent has been sent a service's tools, or ownTools.
func (g *toolsGate) listed(service, digest string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lists[service] = digest
	if delete(g.awaited, service); len(g.awaited) == 0 {
		g.pass(time.Now())
	}
	select {
	case g.relisted <- struct{}{}:
	default:
	}
}

// current gives the agent time to fetch the tools of a service that now has
// others. Not every agent does, so each change is waited for only once.
func (g *toolsGate) current(ctx context.Context, terms map[string]wire.Terms) {
	overdue := time.After(otherServerPatience)
	for len(g.outdated(terms)) > 0 {
		select {
		case <-g.relisted:
			time.Sleep(toolsLag)
		case <-ctx.Done():
			return
		case <-overdue:
			for _, service := range g.outdated(terms) {
				g.mu.Lock()
				if g.lists[service] = terms[service].Tools; !g.awaited[service] {
					g.ignored[service] = true
				}
				g.mu.Unlock()
			}
			return
		}
	}
}

func (g *toolsGate) outdated(terms map[string]wire.Terms) []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Keys(terms)), func(service string) bool { return g.lists[service] == terms[service].Tools })
}

// takeIgnored names each ignored change once.
func (g *toolsGate) takeIgnored() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	defer clear(g.ignored)
	return slices.Sorted(maps.Keys(g.ignored))
}

// abandon gives up on the lists that have not come, and names their servers.
func (g *toolsGate) abandon() (servers []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, service := range slices.Sorted(maps.Keys(g.awaited)) {
		if service != ownTools {
			servers = append(servers, launchspec.Service{Name: service}.ServerName())
		} else if !g.foreign {
			servers = append(servers, launchspec.ServerName)
		}
	}
	clear(g.awaited)
	g.pass(time.Time{})
	return servers
}

func (g *toolsGate) pass(at time.Time) {
	g.once.Do(func() {
		g.opened = at
		close(g.open)
	})
}

// taken waits for the list, and until the agent can be trusted to have it.
func (g *toolsGate) taken(ctx context.Context) {
	if g.wait(ctx); ctx.Err() == nil {
		time.Sleep(time.Until(g.opened.Add(toolsIntake)))
	}
}

// settle waits for the list, and then gives the agent time to take it in.
func (g *toolsGate) settle(ctx context.Context) {
	if g.wait(ctx); ctx.Err() == nil && time.Since(g.opened) < toolsFresh {
		time.Sleep(toolsLag)
	}
}

func (g *toolsGate) wait(ctx context.Context) {
	select {
	case <-g.open:
	case <-ctx.Done():
	case <-time.After(g.patience):
		g.pass(time.Time{})
	}
}

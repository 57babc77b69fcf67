package pane

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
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

// A toolsGate holds the first turn until the agent has berth's tools. Agents
// start their MCP servers in the background, and do not wait for them.
type toolsGate struct {
	patience time.Duration
	open     chan struct{}
	once     sync.Once
	// opened is when the list was sent. It is set before open is closed.
	opened time.Time
}

func newToolsGate(recipe *launchspec.MCPRecipe, berth string) *toolsGate {
	g := &toolsGate{patience: otherServerPatience, open: make(chan struct{})}
	if recipe == nil {
		g.pass(time.Time{})
	} else if recipe.Command == berth {
		g.patience = ownServerPatience
	}
	return g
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

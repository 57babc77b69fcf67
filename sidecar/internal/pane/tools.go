package pane

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
)

const (
	// toolsLag is how long an agent takes to put a tool list to use.
	toolsLag = 300 * time.Millisecond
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
}

func newToolsGate(recipe *launchspec.MCPRecipe, berth string) *toolsGate {
	g := &toolsGate{patience: otherServerPatience, open: make(chan struct{})}
	if recipe == nil {
		g.pass()
	} else if recipe.Command == berth {
		g.patience = ownServerPatience
	}
	return g
}

func (g *toolsGate) pass() { g.once.Do(func() { close(g.open) }) }

func (g *toolsGate) listed() { time.AfterFunc(toolsLag, g.pass) }

func (g *toolsGate) wait(ctx context.Context) {
	select {
	case <-g.open:
	case <-ctx.Done():
	case <-time.After(g.patience):
		g.pass()
	}
}

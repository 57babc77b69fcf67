package turn

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/checkpoint"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

const (
	// stopHooksID is the id under which the person's hooks at the end of a turn are recorded, like a tool call.
	stopHooksID = "stop hooks"
	// hookLag is how long the person's hooks may have run when berth's own reaches the sidecar.
	hookLag = 100 * time.Millisecond
)

// A Recorder is a [checkpoint.Recorder].
type Recorder interface {
	Store() *checkpoint.Store
	MoveTo(*checkpoint.Store)
	Begin(id string)
	BeginLate(id string, late toolcall.Late)
	End() (wait func())
	Watch()
	BeforeTool(toolcall.Call)
	AfterTool(toolcall.End)
	AfterHooks(id string, at time.Time)
	Asking(bool)
	BeforeAnswer()
}

// Checkpoints is the hook that records the working folder around each turn and each tool call.
type Checkpoints struct {
	// Life ends with the program.
	Life     context.Context
	Recorder Recorder
	// Open returns the store of a folder, or nil if checkpoints are off.
	Open func(dir string) *checkpoint.Store
	// ReadOwnHooks finds the person's own hooks in the agent's configuration.
	ReadOwnHooks func() agent.OwnHooks
	// OnlyInTurns is set for a program that may never have a turn, so that no folder is read ahead of one.
	OnlyInTurns bool

	mu sync.Mutex
	// ownHooks is read again in each turn, because agents take a change without a restart.
	ownHooks *agent.OwnHooks
	// state is the last State event. Those come one at a time.
	state State
}

// Observe is the hook's [Hook.Observe].
func (c *Checkpoints) Observe(event Event) {
	switch e := event.(type) {
	case Launched:
		go c.warm()
	case Folder:
		c.Recorder.MoveTo(c.Open(e.Dir))
		go c.warm()
	case Start:
		c.mu.Lock()
		c.ownHooks = nil
		c.mu.Unlock()
		if e.Late != nil {
			c.Recorder.BeginLate(e.ID, *e.Late)
		} else {
			c.Recorder.Begin(e.ID)
		}
	case End:
		if e.ID != "" && c.Recorder.Store() != nil {
			e.Defer(c.Recorder.End())
		}
	case Exit:
		wait := c.Recorder.End()
		wait()
	case ToolStart:
		e.Hooked = e.Hooked || e.Writes != toolcall.Nothing && c.own().Tools
		c.Recorder.AfterHooks(stopHooksID, time.Now()) // If stop hooks ran, they have made the agent continue.
		c.Recorder.BeforeTool(toolcall.Call(e))
	case ToolEnd:
		c.Recorder.AfterTool(toolcall.End(e))
	case ToolHooksEnd:
		c.Recorder.AfterHooks(e.ID, e.At)
	case StopHooks:
		if c.own().Stop {
			call := toolcall.Call{ID: stopHooksID, Tool: "the end of the turn", Writes: toolcall.Nothing}
			call.Hooked, call.Began = true, time.Now().Add(-hookLag)
			c.Recorder.BeforeTool(call)
		}
	case Unannounced:
		c.Recorder.Watch()
	case State:
		if !e.Blocked || e != c.state { // An agent may report one question twice.
			c.Recorder.Asking(e.Blocked)
		}
		c.state = e
	case Input:
		c.Recorder.BeforeAnswer()
	}
}

// warm reads the folder once, so that the first turn need not wait for that.
func (c *Checkpoints) warm() {
	if store := c.Recorder.Store(); store != nil && !c.OnlyInTurns {
		_ = store.Warm(c.Life) // A turn would meet the same error, and record it.
	}
}

func (c *Checkpoints) own() agent.OwnHooks {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ownHooks == nil {
		c.ownHooks = new(c.ReadOwnHooks())
	}
	return *c.ownHooks
}

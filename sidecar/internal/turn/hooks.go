// Package turn has what happens around an agent's turns and tool calls, as an ordered list of
// hooks. [Hooks] runs the list and knows none of its members. Each other file is one hook.
package turn

import (
	"context"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

// A Hook takes part in turns. Either function may be nil, and the agent waits for both.
type Hook struct {
	Name string
	// Admit is called before the model sees a prompt. An error refuses the prompt.
	Admit func(context.Context) error
	// Observe is called with each event, and ignores those that do not concern it.
	Observe func(Event)
}

// An Event is a value of one of the types below.
type Event any

type (
	// Launched says that the program runs.
	Launched struct{}
	// Cancelled says that a prompt was refused after Admit, because its sender gave it up.
	Cancelled struct{}
	// Admitted says that a prompt goes to the model.
	Admitted struct{ Prompt string }
	// Answered comes ahead of the End of a turn that the model has finished.
	Answered struct{}
	// Dropped says that the agent forgets the prompt of a turn that a usage limit has ended.
	Dropped struct{}
	// Left says that the person has left a saved conversation from inside the agent, as with /clear.
	Left struct{}
	// Start says that the agent works on the prompt with this id. Late is set if it has been for a moment.
	Start struct {
		ID   string
		Late *toolcall.Late
	}
	// End says that a turn is over. ID is "" if it had no Start. A hook may pass a
	// function to Defer, and the pane does not become idle until that has returned.
	End struct {
		ID    string
		Defer func(wait func())
	}
	// ToolStart comes before a tool runs.
	ToolStart toolcall.Call
	// ToolEnd says that a tool has returned.
	ToolEnd toolcall.End
	// ToolHooksEnd says when the person's own hooks after a tool call were over.
	ToolHooksEnd struct {
		ID string
		At time.Time
	}
	// StopHooks says that the agent runs the person's own hooks for the end of a turn.
	StopHooks struct{}
	// Unannounced says that in this turn tools may run before their ToolStart.
	Unannounced struct{}
	// State comes before a reported state is published.
	State struct {
		Blocked  bool
		Question agent.Blocked
	}
	// Input comes before an answer, or keys that may be one, go to the agent.
	Input struct{}
	// Folder says that the agent has moved to another folder.
	Folder struct{ Dir string }
	// ServersRejected says that the agent runs without any of berth's MCP servers.
	ServersRejected struct{}
	// Revoke says that the agent must lose what it was given for the turn, ahead of the End.
	Revoke struct{}
	// Exit says that the program has exited, and that no more events come.
	Exit struct{}
)

// Hooks is the hooks of one launch, in the order in which they run. It implements [agent.Tools].
type Hooks []Hook

// Admit asks each hook about a prompt, and stops at the first that refuses it.
func (hooks Hooks) Admit(ctx context.Context) error {
	for _, hook := range hooks {
		if hook.Admit == nil {
			continue
		}
		if err := hook.Admit(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Notify shows an event to each hook.
func (hooks Hooks) Notify(event Event) {
	for _, hook := range hooks {
		if hook.Observe != nil {
			hook.Observe(event)
		}
	}
}

// NotifyEnd shows [End] to each hook, and calls done when what they deferred is over. It does not wait for that.
func (hooks Hooks) NotifyEnd(id string, done func()) {
	var waits []func()
	hooks.Notify(End{ID: id, Defer: func(wait func()) { waits = append(waits, wait) }})
	if len(waits) == 0 {
		done()
		return
	}
	go func() {
		for _, wait := range waits {
			wait()
		}
		done()
	}()
}

// BeforeTool shows [ToolStart] to each hook.
func (hooks Hooks) BeforeTool(call toolcall.Call) { hooks.Notify(ToolStart(call)) }

// AfterTool shows [ToolEnd] to each hook.
func (hooks Hooks) AfterTool(end toolcall.End) { hooks.Notify(ToolEnd(end)) }

// AfterHooks shows [ToolHooksEnd] to each hook.
func (hooks Hooks) AfterHooks(id string, at time.Time) { hooks.Notify(ToolHooksEnd{id, at}) }

// BeforeStopHooks shows [StopHooks] to each hook.
func (hooks Hooks) BeforeStopHooks() { hooks.Notify(StopHooks{}) }

// WatchFolder shows [Unannounced] to each hook.
func (hooks Hooks) WatchFolder() { hooks.Notify(Unannounced{}) }

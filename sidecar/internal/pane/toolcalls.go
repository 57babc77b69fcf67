package pane

import (
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

const (
	// stopHooksID stands for the hooks at the end of a turn, among its tool calls.
	stopHooksID = "stop hooks"
	// hookLag is how long the person's hooks may have run when berth's own reaches the sidecar.
	hookLag = 100 * time.Millisecond
)

// ownHooks says where the person has hooks. It reads the agent's configuration once
// in each turn, since agents take a change without a restart.
type ownHooks struct {
	read func() agent.OwnHooks

	mu    sync.Mutex
	known *agent.OwnHooks
}

func (h *ownHooks) get() agent.OwnHooks {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.known == nil {
		h.known = new(h.read())
	}
	return *h.known
}

func (h *ownHooks) forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.known = nil
}

// BeforeTool implements [agent.Tools].
func (r *run) BeforeTool(call toolcall.Call) {
	// In the chat and ACP lanes only a prompt opens a loan. A late call cannot wait for one.
	if r.chat == nil && call.Began.IsZero() {
		r.lender.resume(r.turns.working)
	}
	if call.Writes != toolcall.Nothing && r.turns.hooks.get().Tools {
		call.Hooked = true
	}
	r.turns.files.AfterHooks(stopHooksID, time.Now()) // One of them has had the agent go on.
	r.turns.files.BeforeTool(call)
}

// AfterTool implements [agent.Tools].
func (r *run) AfterTool(end toolcall.End) { r.turns.files.AfterTool(end) }

// AfterHooks implements [agent.Tools].
func (r *run) AfterHooks(id string, at time.Time) { r.turns.files.AfterHooks(id, at) }

// BeforeStopHooks implements [agent.Tools].
func (r *run) BeforeStopHooks() {
	if r.turns.hooks.get().Stop {
		r.turns.files.BeforeTool(toolcall.Call{
			ID: stopHooksID, Tool: "the end of the turn", Writes: toolcall.Nothing, Hooked: true, Began: time.Now().Add(-hookLag),
		})
	}
}

// WatchFolder implements [agent.Tools].
func (r *run) WatchFolder() { r.turns.files.Watch() }

// BeforeKeys implements [console.Owner]. Any key may answer a question.
func (p *pane) BeforeKeys() {
	if r := p.running(); r != nil {
		r.turns.files.BeforeAnswer()
	}
}

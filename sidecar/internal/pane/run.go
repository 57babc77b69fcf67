package pane

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A run is one launch of a program in the pane.
type run struct {
	pane          *pane
	stopIdleAfter time.Duration
	session       *console.Session
	job           *job.Job
	// driver is nil for a plain program.
	driver agent.Driver
	tools  *toolsGate

	// chat is set in the chat lane.
	chat  *chatLane
	turns *turns

	// retained keeps the pane when the program exits. It is guarded by the pane's mu.
	retained bool
	// gone is closed once the program's processes have ended, and its reports.
	gone     chan struct{}
	exitCode int
	// conversing keeps changes of the conversation in order.
	conversing sync.Mutex
}

func (p *pane) newRun(spec launchspec.Spec, request wire.Start) *run {
	plan := spec.Plan()
	r := &run{
		pane:          p,
		stopIdleAfter: request.StopIdleAfter,
		tools:         newToolsGate(plan.MCP, p.binary),
		turns:         &turns{journal: p.journal, pane: p.id},
		retained:      request.Prove,
		gone:          make(chan struct{}),
	}
	if request.Checkpoints && spec.Kind().IsAgent() {
		r.turns.store = Checkpoints(p.home, plan.Dir, request.Environ)
	}
	return r
}

// follow sees the program through to its end.
func (r *run) follow() {
	p := r.pane
	ctx, done := context.WithCancel(p.life)
	defer done()
	go r.session.Relay()
	go r.turns.warm(ctx)
	if r.stopIdleAfter > 0 {
		go r.stopWhenIdle(ctx)
	}
	r.exitCode = r.job.Wait(func() {
		p.journal.update(func(s *wire.Status) { s.Suspended = true })
		p.console.Suspend()
	})
	if r.chat != nil {
		r.driver.Exited()
		r.chat.close()
	}
	r.session.Close()
	if r.driver != nil && r.chat == nil {
		r.driver.Exited()
	}
	r.turns.close()

	p.mu.Lock()
	retained := r.retained
	if retained {
		p.run, p.ready = nil, make(chan struct{})
	}
	p.mu.Unlock()
	if retained {
		p.journal.update(func(s *wire.Status) { s.State, s.Question, s.PID, s.Suspended = wire.Starting, "", 0, false })
	} else {
		p.finish(r.exitCode)
	}
	close(r.gone)
}

func (r *run) stopWhenIdle(ctx context.Context) {
	timer := time.AfterFunc(r.stopIdleAfter, func() {
		r.pane.log.Info("sidecar.stopped_idle", "after", r.stopIdleAfter.String())
		r.job.End()
	})
	defer timer.Stop()
	_, _ = r.pane.journal.await(ctx, func(s wire.Status) bool {
		if s.State == wire.Idle && s.Clients == 0 {
			timer.Reset(r.stopIdleAfter)
		} else {
			timer.Stop()
		}
		return false
	})
}

// SetState implements [agent.Pane].
func (r *run) SetState(state wire.State, question string) { r.turns.setState(state, question) }

// Converse implements [agent.Pane].
func (r *run) Converse(change func(*launchspec.Conversation)) {
	p := r.pane
	r.conversing.Lock()
	defer r.conversing.Unlock()
	status := p.journal.current()
	before := status.Conversation
	if change(&status.Conversation); status.Conversation == before {
		return
	}
	// If another pane has this conversation, BeginTurn will say so.
	_ = p.claim.take(status.Conversation.ID)
	p.journal.update(func(s *wire.Status) { s.Conversation = status.Conversation })
	if status.Conversation.ID != before.ID {
		p.save(status)
	}
}

// AwaitTools implements [agent.Pane].
func (r *run) AwaitTools(ctx context.Context) { r.tools.taken(ctx) }

// BeginTurn implements [agent.Pane].
func (r *run) BeginTurn(ctx context.Context) error {
	r.tools.settle(ctx)
	return r.pane.claim.take(r.pane.journal.current().Conversation.ID)
}

// WorkOn implements [agent.Pane].
func (r *run) WorkOn(id string, begun bool) { r.turns.workOn(id, begun) }

// BeforeTool implements [agent.Pane].
func (r *run) BeforeTool() { r.turns.beforeTool() }

// EndTurn implements [agent.Pane].
func (r *run) EndTurn(turn wire.Turn) { r.turns.end(turn) }

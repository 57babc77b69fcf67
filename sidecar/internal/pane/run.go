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
	pane *pane
	// environment stays in memory, for the panes that this one opens.
	environment   wire.Environment
	stopIdleAfter time.Duration
	session       *console.Session
	job           *job.Job
	// driver is nil for a plain program.
	driver agent.Driver
	tools  *toolsGate

	mu sync.Mutex
	// turnWaiters each get the end of the next turn.
	turnWaiters []chan<- wire.Turn
}

func (p *pane) newRun(spec launchspec.Spec, request wire.Start, removed []string) *run {
	return &run{
		pane:          p,
		environment:   wire.Environment{Environ: request.Environ, Umask: request.Umask, Removed: removed},
		stopIdleAfter: request.StopIdleAfter,
		tools:         newToolsGate(spec.Plan().MCP, p.binary),
	}
}

// follow sees the program through to its end.
func (r *run) follow() {
	p := r.pane
	ctx, done := context.WithCancel(p.life)
	defer done()
	go r.session.Relay()
	if r.stopIdleAfter > 0 {
		go r.stopWhenIdle(ctx)
	}
	exitCode := r.job.Wait(func() {
		p.journal.update(func(s *wire.Status) { s.Suspended = true })
		p.console.Suspend()
	})
	r.session.Close()
	if r.driver != nil {
		r.driver.Exited()
	}
	p.finish(exitCode)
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
func (r *run) SetState(state wire.State, question string) {
	r.pane.journal.update(func(s *wire.Status) { s.State, s.Question = state, question })
}

// Converse implements [agent.Pane].
func (r *run) Converse(change func(*launchspec.Conversation)) {
	p := r.pane
	r.mu.Lock()
	defer r.mu.Unlock()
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
func (r *run) AwaitTools(ctx context.Context) { r.tools.wait(ctx) }

// BeginTurn implements [agent.Pane].
func (r *run) BeginTurn(ctx context.Context) error {
	r.tools.settle(ctx)
	return r.pane.claim.take(r.pane.journal.current().Conversation.ID)
}

// EndTurn implements [agent.Pane].
func (r *run) EndTurn(turn wire.Turn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, waiter := range r.turnWaiters {
		waiter <- turn
	}
	r.turnWaiters = nil
}

// nextTurn returns a channel that gets the end of the next turn.
func (r *run) nextTurn() <-chan wire.Turn {
	r.mu.Lock()
	defer r.mu.Unlock()
	waiter := make(chan wire.Turn, 1)
	r.turnWaiters = append(r.turnWaiters, waiter)
	return waiter
}

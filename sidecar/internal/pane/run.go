package pane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/checkpoint"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A run is one launch of a program in the pane.
type run struct {
	pane          *pane
	stopIdleAfter time.Duration
	// moved is set if the launch is a move's, and skipsProject as in [Rendered].
	moved, skipsProject bool
	session             *console.Session
	job                 *job.Job
	// life ends, by leave, with the program. environ is the program's.
	life    context.Context
	leave   context.CancelFunc
	environ launchspec.Environ
	// driver is nil for a plain program.
	driver agent.Driver
	tools  *toolsGate
	lender *lender

	// chat is set in the chat lane.
	chat     *chatLane
	turns    *turns
	attempts attempts

	folder  workingFolder
	loading loading
	// asking is done once the program is no longer being asked for its version.
	asking sync.WaitGroup
	// old is set if that is older than any that berth is tested with.
	old atomic.Bool

	// retained keeps the pane when the program exits. It is guarded by the pane's mu.
	retained bool
	// replaced is set when a halt ends the program, whose other processes then go on.
	replaced atomic.Bool
	// gone is closed once the program's processes have ended, and its reports.
	gone     chan struct{}
	exitCode int
	// conversing keeps changes of the conversation in order.
	conversing sync.Mutex
	// known is set once the agent has reported a state, and pending waits for that.
	knowing sync.Mutex
	known   bool
	pending func()
}

func (p *pane) newRun(spec launchspec.Spec, request wire.Start) *run {
	plan := spec.Plan()
	r := &run{
		pane:          p,
		stopIdleAfter: request.StopIdleAfter,
		moved:         request.Move,
		tools:         newToolsGate(plan, p.binary),
		turns:         newTurns(p, spec, request.Environ),
		retained:      request.Prove,
		gone:          make(chan struct{}),
		pending:       func() {},
	}
	r.life, r.leave = context.WithCancel(p.life)
	if r.lender = (&lender{pane: p, tools: r.tools}); len(plan.Services) > 0 {
		r.lender.token = request.Token
	}
	r.folder.launched, r.folder.current = plan.Dir, plan.Dir
	r.folder.checkpoints = func(dir string) *checkpoint.Store {
		if !request.Checkpoints || !spec.Kind().IsAgent() {
			return nil
		}
		return Checkpoints(p.home, dir, request.Environ)
	}
	r.turns.files.MoveTo(r.folder.checkpoints(plan.Dir))
	p.journal.update(func(s *wire.Status) { s.Dir = "" })
	r.loading.done = make(chan struct{})
	if plan.Conversation.Saved {
		r.loading.conversation = plan.Conversation.ID
	} else {
		r.Loaded()
	}
	return r
}

// follow sees the program through to its end.
func (r *run) follow() {
	p := r.pane
	go r.session.Relay()
	go r.turns.warm(r.life)
	if r.stopIdleAfter > 0 {
		go r.stopWhenIdle()
	}
	var left job.Survivors
	r.exitCode, left = r.job.Wait(func() {
		p.journal.update(func(s *wire.Status) { s.Suspended = true })
		p.console.Suspend()
	})
	r.settleProcesses(left)
	r.leave()
	r.asking.Wait()
	r.lender.close()
	if r.chat != nil {
		r.driver.Exited()
		r.chat.close()
	}
	r.session.Close()
	if r.driver != nil && r.chat == nil {
		r.driver.Exited()
	}
	last := r.turns.close()
	r.leaveRemovedFolder()
	r.showFault()
	if warning := p.salvage(); warning != "" {
		p.console.Print("berth: warning: " + warning)
	}

	p.mu.Lock()
	retained := r.retained
	if retained {
		p.run, p.ready = nil, make(chan struct{})
	}
	p.mu.Unlock()
	if retained {
		p.journal.update(func(s *wire.Status) { s.State, s.Question, s.PID, s.Suspended = wire.Starting, "", 0, false })
	} else {
		p.journal.update(func(s *wire.Status) {
			s.Cut = s.Cut || r.wasCut()
			endUnfinished(s, last)
		})
		p.finish(r.exitCode)
	}
	close(r.gone)
}

// salvage carries home what the last agent has left, and reports what it cannot.
func (p *pane) salvage() (warning string) {
	warning = SalvageWarning(p.home, p.id)
	if warning != p.journal.current().Warning {
		p.journal.update(func(s *wire.Status) { s.Warning = warning })
	}
	if warning != "" {
		p.log.Warn("sidecar.salvage_failed", "reason", warning)
	}
	return warning
}

// wasCut reports whether the program was ended from outside, as by a shutdown that
// has yet to come to the sidecar. An agent catches the signal, and tells by its
// exit code; a shell's may be that of its last command.
func (r *run) wasCut() bool {
	signalled := slices.Contains([]syscall.Signal{syscall.SIGHUP, syscall.SIGKILL, syscall.SIGTERM}, syscall.Signal(r.exitCode-128))
	return signalled && !r.job.Asked() && (r.job.Killed() || r.driver != nil)
}

// SetState implements [agent.Pane].
func (r *run) SetState(state wire.State) { r.report(state, agent.Question{}) }

// Block implements [agent.Pane].
func (r *run) Block(question agent.Question) { r.report(wire.Blocked, question) }

func (r *run) report(state wire.State, question agent.Question) {
	r.knowing.Lock()
	if !r.known && state != wire.Starting {
		r.known = true
		r.pending()
	}
	r.knowing.Unlock()
	r.turns.setState(state, question)
}

// onceKnown does something at once, or else just before the agent's first state
// is published. A launch waits only so long for that.
func (r *run) onceKnown(do func()) {
	r.knowing.Lock()
	defer r.knowing.Unlock()
	if r.pending = do; r.known {
		do()
	}
}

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
	if p.claim.take(status.Conversation.ID) != nil {
		p.claim.release()
	}
	p.journal.update(func(s *wire.Status) {
		if s.Conversation = status.Conversation; before.ID != "" && before.ID != s.Conversation.ID && s.State != wire.Starting {
			s.LastTurn = wire.LastTurn{} // That was a turn of another conversation.
		}
	})
	if status.Conversation.ID != before.ID {
		p.save()
	}
}

// Claim implements [agent.Pane].
func (r *run) Claim(conversation string) error {
	err := r.pane.claim.take(conversation)
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.HeldBy != "" {
		return fmt.Errorf(`%w, which "berth attach %s" shows`, err, refusal.HeldBy)
	}
	return nil // A claim that cannot be written, as on a full disk, is for BeginTurn to report.
}

// AwaitTools implements [agent.Pane].
func (r *run) AwaitTools(ctx context.Context) { r.tools.taken(ctx) }

// BeginTurn implements [agent.Pane].
func (r *run) BeginTurn(ctx context.Context, prompt string) error {
	a := r.attempts.claim(prompt)
	r.turns.callOff(false)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(a.abandoned, stop)()
	r.tools.settle(ctx)
	if err := r.pane.claim.take(r.pane.journal.current().Conversation.ID); err != nil {
		return err
	}
	err := r.lender.begin(ctx)
	if err != nil && a.abandoned.Err() == nil {
		return err
	}
	if err := a.admit(); err != nil {
		r.turns.callOff(true)
		if !r.turns.working() {
			r.lender.end()
		}
		return err
	}
	r.pane.journal.update(func(s *wire.Status) { s.Prompt = agent.Gist(prompt) })
	return nil
}

// recallPrompt reports the last prompt of a conversation that was resumed.
func (r *run) recallPrompt(cli agent.Agent, conversation launchspec.Conversation) {
	transcript, err := cli.Read(conversation)
	if err != nil || len(transcript.Turns()) == 0 {
		return
	}
	turns := transcript.Turns()
	r.pane.journal.update(func(s *wire.Status) {
		if s.Conversation.ID == conversation.ID && s.Prompt == "" {
			s.Prompt = agent.Gist(turns[len(turns)-1].Prompt)
		}
	})
}

// WorkOn implements [agent.Pane].
func (r *run) WorkOn(id string, begun bool) { r.turns.workOn(id, begun) }

// EndTurn implements [agent.Pane].
func (r *run) EndTurn(turn wire.Turn) {
	r.turns.end(turn)
	r.lender.end()
}

package pane

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/checkpoint"
	"github.com/berth/berth/sidecar/internal/wire"
)

// CheckpointRoot is the folder of all checkpoint stores.
func CheckpointRoot(h home.Home) string { return h.Path("checkpoints") }

// Checkpoints returns the store of a working folder. git gets the launcher's
// environment, less its credentials and any other launch's mark.
func Checkpoints(h home.Home, dir string, environ launchspec.Environ) *checkpoint.Store {
	return checkpoint.Open(CheckpointRoot(h), dir, launchspec.EnvPolicy{}.Scrub(environ, nil).Env)
}

// turns follows one agent's turns. It takes a checkpoint at each end of a
// turn, and keeps the pane working until the closing one is done.
type turns struct {
	journal *journal
	files   *checkpoint.Recorder
	hooks   ownHooks
	// zone names the agent's time zone, in which it says when a limit resets.
	zone string

	mu sync.Mutex
	// open is the prompt being worked on, and closed the one before it.
	open, closed string
	// closing counts the turns that wait for their closing checkpoint, and
	// resting says that the agent has gone idle meanwhile.
	closing int
	resting bool
	// answered is the last prompt whose turn was completed.
	answered string
	waiters  []chan<- wire.Turn
	// last is the end of a turn, until it is published with the state Idle.
	last wire.LastTurn
	// earlier is the end of the turn before the latest, which stands if that one is calledOff.
	earlier   wire.LastTurn
	calledOff bool
	// busy is set from the report that the agent works until its turn's end.
	busy bool
	// question is what the agent last reported with its state.
	question agent.Question
	// muted is set once the agent is being halted, and no longer has a state.
	muted bool
}

func newTurns(p *pane, spec launchspec.Spec, environ launchspec.Environ) *turns {
	t := &turns{journal: p.journal, files: checkpoint.NewRecorder(nil, p.id), zone: environ.Get("TZ")}
	t.hooks.read = func() agent.OwnHooks { return AgentOf(spec.Kind()).OwnHooks(spec.Plan(), environ) }
	return t
}

// warm reads the folder once, so that the first turn need not wait for that.
func (t *turns) warm(ctx context.Context) {
	if store := t.files.Store(); store != nil {
		_ = store.Warm(ctx) // A turn meets the same fault, and records it.
	}
}

func (t *turns) setState(state wire.State, question agent.Question) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if state != wire.Blocked || question != t.question {
		t.files.Asking(state == wire.Blocked)
	}
	t.question = question
	if state == wire.Working {
		t.last = wire.LastTurn{}
	}
	t.busy = state == wire.Working || t.busy && state == wire.Blocked
	if t.resting && state == wire.Blocked { // The turn is over, and a question has followed it.
		t.publish(wire.Idle, agent.Question{})
	}
	if t.resting = state == wire.Idle && t.closing > 0; !t.resting {
		t.publish(state, question)
	}
}

func (t *turns) working() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.busy
}

// publish is called with mu held, as is closeOpen.
func (t *turns) publish(state wire.State, question agent.Question) {
	if t.muted {
		return
	}
	t.journal.update(func(s *wire.Status) {
		if s.Cut || s.Stopped { // What an agent says of its turn as it is being ended is no outcome.
			return
		}
		if state == wire.Idle && s.State != wire.Idle {
			s.Rested, s.Answered = time.Now(), t.answered
		}
		t.applyOutcome(s, state)
		s.State, s.Question, s.Choice = state, question.Text, question.Choice
	})
}

// closeOpen asks for the closing checkpoint, and returns a wait for it, if there is one.
func (t *turns) closeOpen() (wait func()) {
	if t.open == "" {
		return nil
	}
	t.open, t.closed = "", t.open
	if t.files.Store() == nil {
		return nil
	}
	return t.files.End()
}

func (t *turns) workOn(id string, begun bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if id == "" || id == t.open || id == t.closed || t.open != "" && !begun {
		return
	}
	t.closeOpen() // The next tool waits for it, behind the opening checkpoint.
	t.open = id
	t.hooks.forget()
	t.files.Begin(id)
}

// next returns a channel that gets the end of the next turn.
func (t *turns) next() <-chan wire.Turn {
	t.mu.Lock()
	defer t.mu.Unlock()
	waiter := make(chan wire.Turn, 1)
	t.waiters = append(t.waiters, waiter)
	return waiter
}

func (t *turns) end(turn wire.Turn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.busy, t.last = false, wire.LastTurn{Outcome: turn.Outcome}
	switch turn.Outcome {
	case wire.Failed:
		t.last.Failure = t.readFailure(turn.Code, turn.Answer)
	case wire.Cut:
		turn.Outcome = wire.Failed // That is what a prompt's caller is told.
	}
	for _, waiter := range t.waiters {
		waiter <- turn
	}
	if t.waiters, t.answered = nil, ""; turn.Outcome == wire.Done {
		t.answered = t.open
	}
	wait := t.closeOpen()
	if wait == nil {
		return
	}
	t.closing++
	go func() {
		wait()
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.closing--; t.closing == 0 && t.resting {
			t.publish(wire.Idle, agent.Question{})
		}
	}()
}

// mute takes the state away from an agent that is being halted.
func (t *turns) mute() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.publish(wire.Starting, agent.Question{})
	t.muted = true
}

// close ends the turn of an agent that has exited in the middle of it. It returns the
// end of a turn that is yet to be published, if there is one.
func (t *turns) close() wire.LastTurn {
	t.mu.Lock()
	t.muted = true
	t.closeOpen()
	last := t.last
	t.mu.Unlock()
	wait := t.files.End()
	wait()
	return last
}

package pane

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/checkpoint"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// checkpointPatience is the most that an agent waits for a checkpoint.
	checkpointPatience = 2 * time.Second
	// checkpointLimit bounds one that nobody waits for any more.
	checkpointLimit = 2 * time.Minute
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
	pane    string
	// store is nil with checkpoints turned off.
	store *checkpoint.Store

	mu sync.Mutex
	// open is the prompt being worked on, and closed the one before it.
	open, closed string
	// opened is closed once open has its first checkpoint, and last once the
	// latest checkpoint asked for is done.
	opened, last chan struct{}
	// closing counts the turns that wait for their closing checkpoint, and
	// resting says that the agent has gone idle meanwhile.
	closing int
	resting bool
	// answered is the last prompt whose turn was completed.
	answered string
	waiters  []chan<- wire.Turn
	// busy is set from the report that the agent works until its turn's end.
	busy bool
	// muted is set once the agent is being halted, and no longer has a state.
	muted bool
}

// warm reads the folder once, so that the first turn need not wait for that.
func (t *turns) warm(ctx context.Context) {
	if t.store != nil {
		_ = t.store.Warm(ctx) // A turn meets the same fault, and records it.
	}
}

func (t *turns) setState(state wire.State, question string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.busy = state == wire.Working || t.busy && state == wire.Blocked
	if t.resting = state == wire.Idle && t.closing > 0; !t.resting {
		t.publish(state, question)
	}
}

func (t *turns) working() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.busy
}

// publish is called with mu held, as are queue and closeOpen.
func (t *turns) publish(state wire.State, question string) {
	if t.muted {
		return
	}
	t.journal.update(func(s *wire.Status) {
		if state == wire.Idle && s.State != wire.Idle {
			s.Rested, s.Answered = time.Now(), t.answered
		}
		s.State, s.Question = state, question
	})
}

// queue takes a checkpoint after those asked for before it.
func (t *turns) queue(take func(context.Context) error) chan struct{} {
	before, done := t.last, make(chan struct{})
	t.last = done
	go func() {
		defer close(done)
		if before != nil {
			<-before
		}
		ctx, cancel := context.WithTimeout(context.Background(), checkpointLimit)
		defer cancel()
		_ = take(ctx) // The store keeps the fault as the turn's reason.
	}()
	return done
}

// closeOpen asks for the closing checkpoint, and returns a wait for it.
func (t *turns) closeOpen() (wait func()) {
	id := t.open
	if id == "" {
		return nil
	}
	if t.open, t.closed = "", id; t.store == nil {
		return nil
	}
	done := t.queue(func(ctx context.Context) error { return t.store.End(ctx, id) })
	return func() { t.await(id, done, "closing") }
}

func (t *turns) await(id string, done <-chan struct{}, which string) {
	select {
	case <-done:
	case <-time.After(checkpointPatience):
		t.store.Spoil(id, "its "+which+" checkpoint took more than "+checkpointPatience.String())
	}
}

func (t *turns) workOn(id string, begun bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if id == "" || id == t.open || id == t.closed || t.open != "" && !begun {
		return
	}
	t.closeOpen() // The next tool waits for it, behind the opening checkpoint.
	if t.open = id; t.store != nil {
		t.opened = t.queue(func(ctx context.Context) error { return t.store.Begin(ctx, id, t.pane) })
	}
}

// beforeTool waits for the opening checkpoint, once in each turn.
func (t *turns) beforeTool() {
	t.mu.Lock()
	id, opened := t.open, t.opened
	t.mu.Unlock()
	if id == "" || opened == nil {
		return
	}
	t.await(id, opened, "opening")
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.opened == opened {
		t.opened = nil
	}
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
	t.busy = false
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
			t.publish(wire.Idle, "")
		}
	}()
}

// mute takes the state away from an agent that is being halted.
func (t *turns) mute() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.publish(wire.Starting, "")
	t.muted = true
}

// close ends the turn of an agent that has exited in the middle of it.
func (t *turns) close() {
	t.mu.Lock()
	t.muted = true
	wait, last, id := t.closeOpen(), t.last, t.closed
	t.mu.Unlock()
	if wait != nil {
		wait()
	} else if last != nil {
		t.await(id, last, "closing")
	}
}

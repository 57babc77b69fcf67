package pane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// stopTimeout is how long a prompt that has timed out waits for its typing to stop.
	stopTimeout = 700 * time.Millisecond
	// mostAbandoned bounds the prompts that are remembered for an agent that reads none.
	mostAbandoned = 16
)

// An attempt is one prompt on its way to the model. It is either admitted or abandoned,
// whichever comes first, so that its caller is told the truth at any moment.
type attempt struct {
	gist string
	// abandoned ends, with the reason, if the attempt does.
	abandoned context.Context
	end       context.CancelCauseFunc

	mu       sync.Mutex
	admitted bool
	// submitted is set once the key that submits is being pressed.
	submitted atomic.Bool
}

// admit lets the prompt pass, unless it has been abandoned.
func (a *attempt) admit() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.abandoned.Err() != nil {
		return fmt.Errorf("%w, so the prompt was not sent", context.Cause(a.abandoned))
	}
	a.admitted = true
	return nil
}

// abandon gives the prompt up, and reports false if it is too late for that.
func (a *attempt) abandon(cause error) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.admitted {
		a.end(cause)
	}
	return !a.admitted
}

// attempts has berth's own prompts that the agent has yet to show to BeginTurn.
type attempts struct {
	mu      sync.Mutex
	current *attempt
	// abandoned has those that were given up after they had been submitted.
	abandoned []*attempt
}

func (all *attempts) begin(a *attempt) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.current = a
}

// finish ends an attempt that has failed. Unless it may still come, the same words are from now on the person's own.
func (all *attempts) finish(a *attempt, mayCome bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.current == a && mayCome {
		all.abandoned = append(all.abandoned[max(len(all.abandoned)-mostAbandoned, 0):], a)
	}
	all.current = nil
}

func (all *attempts) latest() *attempt {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.current
}

// claim returns the attempt that a prompt belongs to, once. A prompt of the person's gets a new one.
// An agent takes prompts in order, so none from before that one can come any more.
func (all *attempts) claim(prompt string) *attempt {
	all.mu.Lock()
	defer all.mu.Unlock()
	fits := func(a *attempt) bool { return a != nil && a.gist == agent.Gist(prompt) }
	switch i := slices.IndexFunc(all.abandoned, fits); {
	case fits(all.current): // If an abandoned one has the same words, the second to come is refused.
		a := all.current
		all.current = nil
		if i < 0 {
			all.abandoned = nil
		}
		return a
	case i >= 0:
		a := all.abandoned[i]
		all.abandoned = all.abandoned[i+1:]
		return a
	default:
		all.abandoned = nil
		return newAttempt(prompt)
	}
}

// Submitting implements [agent.Pane].
func (r *run) Submitting(hooked bool) error {
	a := r.attempts.latest()
	if a == nil {
		return nil
	}
	a.submitted.Store(true)
	if !hooked {
		return a.admit()
	}
	return context.Cause(a.abandoned)
}

func newAttempt(prompt string) *attempt {
	a := &attempt{gist: agent.Gist(prompt)}
	a.abandoned, a.end = context.WithCancelCause(context.Background())
	return a
}

// submit gives an idle agent the text. It returns a channel for the turn's end, and the number
// of the last status before it. With neither that nor an error, the person was first.
//
// A caller that hangs up may call again for the result, so of ctx only a time-out stops the typing.
func (r *run) submit(ctx context.Context, text string) (turn <-chan wire.Turn, before uint64, err error) {
	a, result := newAttempt(text), make(chan error, 1)
	typing, stop := context.WithCancelCause(r.pane.life)
	defer stop(nil)
	var begun struct {
		sync.Mutex
		turn   <-chan wire.Turn
		before uint64
	}
	go func() {
		result <- r.typePrompt(typing, a, text, func(status wire.Status) {
			begun.Lock()
			defer begun.Unlock()
			begun.turn, begun.before = r.turns.next(), status.Seq
		})
	}()
	select {
	case err = <-result:
	case <-ctx.Done():
		if !errors.Is(context.Cause(ctx), errTimedOut) {
			err = <-result
			break
		}
		abandoned := a.abandon(errTimedOut)
		stop(errTimedOut)
		select {
		case err = <-result:
		case <-time.After(stopTimeout):
			if abandoned {
				err = errTimedOut
			}
		}
	}
	begun.Lock()
	defer begun.Unlock()
	return begun.turn, begun.before, err
}

// typePrompt does the typing, if the agent is still idle once it has the terminal.
func (r *run) typePrompt(ctx context.Context, a *attempt, text string, begin func(wire.Status)) error {
	p, begun := r.pane, false
	err := p.console.Abortably(ctx, func(ctx context.Context) error {
		status := p.journal.current()
		if ctx.Err() != nil || status.State != wire.Idle || r != p.running() {
			return context.Cause(ctx)
		}
		begin(status)
		begun = true
		r.attempts.begin(a)
		defer context.AfterFunc(ctx, func() { a.abandon(context.Cause(ctx)) })()
		lastKey := p.console.LastKey()
		err := r.driver.Submit(ctx, text)
		switch {
		case err == nil:
			return nil
		case ctx.Err() == nil:
			a.abandon(err)
		case !a.abandon(context.Cause(ctx)):
			return nil // Only the wait for a confirmation was cut short.
		default:
			err = a.admit()
		}
		submitted := a.submitted.Load() && !errors.Is(err, agent.ErrNoTake)
		r.attempts.finish(a, submitted || r.chat != nil)
		if eraser, ok := r.driver.(agent.Eraser); ok && !p.console.LastKey().Equal(lastKey) {
			eraser.Erase(r.life, agent.Leftover{Text: text, Submitted: submitted, CtrlC: errors.Is(err, console.ErrCtrlC)})
		}
		return err
	})
	if admitter, ok := r.driver.(agent.Admitter); ok && begun && err == nil {
		err = admitter.Admitted()
	}
	if err == nil {
		_ = a.admit() // It can no longer be abandoned.
	}
	return err
}

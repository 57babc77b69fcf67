package pane

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/berth/berth/sidecar/internal/agent"
)

// mostAbandoned bounds the prompts that are remembered for an agent that reads none.
const mostAbandoned = 16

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

package pane

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/wire"
)

// stopTimeout is how long a prompt that has timed out waits for its typing to stop.
const stopTimeout = 700 * time.Millisecond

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
			err = a.admit() // That says why it was abandoned.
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
		err = a.admit() // In the chat lane, the prompt's hook is still to come.
	}
	return err
}

package pane

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// startPatience is how long a prompt waits for the agent's first report.
	startPatience = time.Minute
	// reactionPatience is how long an agent has to act on an answer or on Esc.
	reactionPatience = 10 * time.Second
)

var (
	errNotAgent  = errors.New(`it runs a plain program, not an agent; type into it with "berth send"`)
	errSuspended = errors.New(`the agent is suspended; run "fg" in its terminal`)
	errSilent    = errors.New(`the agent has not reported that it is ready; "berth capture" shows its screen`)
	errTimedOut  = errors.New("timed out")
)

// agent returns the run, if its program is an agent.
func (p *pane) agent(ctx context.Context) (*run, error) {
	r, err := p.current(ctx)
	if err == nil && r.driver == nil {
		err = errNotAgent
	}
	return r, err
}

func (p *pane) prompt(ctx context.Context, request wire.Prompt) (result wire.Prompted, err error) {
	r, err := p.agent(ctx)
	if err != nil {
		return result, err
	}
	if request.Again != nil {
		request.Text = request.Again.Text
	}
	text, err := r.driver.Deliverable(request.Text)
	if err != nil {
		return result, err
	}
	e, done, err := p.errands.take(ctx, request)
	if err != nil {
		return result, err
	}
	defer done()
	if request.Timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, request.Timeout, errTimedOut)
		defer stop()
	}
	if e.turn == nil {
		e.turn, e.before, e.err = p.deliver(ctx, text)
	}
	err = e.err
	if result.Delivered = err == nil; result.Delivered && request.Wait {
		if e.end == nil {
			_, err = p.journal.follow(ctx, e.before, func(s wire.Status) bool {
				return s.State == wire.Idle && len(e.turn) > 0 || s.State == wire.Blocked && request.UntilBlocked
			})
		}
		if len(e.turn) > 0 {
			e.end, err = new(<-e.turn), nil
		}
		result.Turn = e.end
	}
	if result.TimedOut = errors.Is(err, errTimedOut); result.TimedOut {
		err = nil
	}
	result.Status = p.journal.current()
	return result, err
}

// deliver submits the text once the prompts before it are done. It returns a
// channel for the turn's end, and the number of the last status before it.
func (p *pane) deliver(ctx context.Context, text string) (turn <-chan wire.Turn, before uint64, err error) {
	select {
	case p.prompts <- struct{}{}:
		defer func() { <-p.prompts }()
	case <-ctx.Done():
		return nil, 0, context.Cause(ctx)
	}
	for turn == nil && err == nil {
		if err := p.awaitIdle(ctx); err != nil {
			return nil, 0, err
		}
		// The agent may have been launched again while the prompt waited.
		var r *run
		if r, err = p.agent(ctx); err == nil {
			text, err = r.driver.Deliverable(text)
		}
		if err != nil {
			return nil, 0, err
		}
		r.tools.settle(ctx)
		err = p.console.Exclusively(func() error {
			status := p.journal.current()
			if ctx.Err() != nil || status.State != wire.Idle || r != p.running() {
				return context.Cause(ctx) // Without an error, the person was first: wait again.
			}
			turn, before = r.turns.next(), status.Seq
			// Half a prompt is worse than a late one, so only the pane's end stops this.
			return r.driver.Submit(p.life, text)
		})
		if admitter, ok := r.driver.(agent.Admitter); ok && turn != nil && err == nil {
			err = admitter.Admitted()
		}
	}
	return turn, before, err
}

// deliverFirst submits the command line's prompt. It waits out the dialogs that
// an agent opens with.
func (r *run) deliverFirst(text string) {
	p := r.pane
	_, err := p.journal.await(r.life, func(s wire.Status) bool { return s.State == wire.Idle })
	if err == nil {
		_, _, err = p.deliver(r.life, text)
	}
	if err != nil && r.life.Err() == nil {
		p.log.Warn("sidecar.prompt_undelivered", "reason", err)
	}
}

// awaitIdle waits while the agent is starting or working.
func (p *pane) awaitIdle(ctx context.Context) error {
	starting, stop := context.WithTimeoutCause(ctx, startPatience, errSilent)
	defer stop()
	if _, err := p.journal.await(starting, func(s wire.Status) bool { return s.State != wire.Starting }); err != nil {
		return err
	}
	switch status, err := p.journal.await(ctx, func(s wire.Status) bool { return s.State != wire.Working || s.Suspended }); {
	case err != nil:
		return err
	case status.Suspended:
		return errSuspended
	case status.State == wire.Blocked:
		return fmt.Errorf(`the agent is blocked on %q; attach, or run "berth answer %s allow|deny"`, status.Question, p.id)
	case status.State == wire.Exited:
		return whyExited(status)
	default:
		return nil
	}
}

func (p *pane) answer(ctx context.Context, request wire.Answer) (wire.Status, error) {
	return p.react(ctx, func(r *run, status wire.Status) (func(wire.Status) bool, error) {
		if status.State != wire.Blocked {
			return nil, fmt.Errorf("the agent is %s, and asks nothing", status.State)
		}
		if err := request.Fits(status); err != nil {
			return nil, err
		}
		movedOn := func(s wire.Status) bool { return s.State != wire.Blocked || s.Question != status.Question }
		r.turns.files.BeforeAnswer()
		return movedOn, r.driver.Answer(ctx, request.Allow)
	})
}

func (p *pane) interrupt(ctx context.Context, _ wire.None) (wire.Status, error) {
	return p.react(ctx, func(r *run, status wire.Status) (func(wire.Status) bool, error) {
		stopped := func(s wire.Status) bool { return s.State == wire.Idle || s.State == wire.Exited }
		if stopped(status) {
			return stopped, nil // A second Esc would open a menu.
		}
		if r.chat != nil {
			r.chat.recall()
		}
		return stopped, r.driver.Interrupt(ctx)
	})
}

// react lets act press keys, and then waits for the status that act expects.
func (p *pane) react(ctx context.Context, act func(*run, wire.Status) (expect func(wire.Status) bool, err error)) (wire.Status, error) {
	r, err := p.agent(ctx)
	if err != nil {
		return wire.Status{}, err
	}
	starting, stop := context.WithTimeoutCause(ctx, startPatience, errSilent)
	defer stop()
	status, err := p.journal.await(starting, func(s wire.Status) bool { return s.State != wire.Starting })
	if err != nil {
		return status, err
	}
	err = p.console.Exclusively(func() error {
		if status = p.journal.current(); status.Suspended {
			return errSuspended
		}
		expect, err := act(r, status)
		if err != nil {
			return err
		}
		reaction, stop := context.WithTimeoutCause(ctx, reactionPatience, errors.New("the key was sent, but the agent reports no change"))
		defer stop()
		status, err = p.journal.follow(reaction, status.Seq-1, expect)
		return err
	})
	return status, err
}

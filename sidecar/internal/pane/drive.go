package pane

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// startPatience is how long a prompt waits for the agent's first report.
	startPatience = time.Minute
	// reactionPatience is how long an agent has to act on an answer or on Esc.
	reactionPatience = 10 * time.Second
)

var (
	errNotAgent    = errors.New(`it runs a plain program, not an agent; type into it with "berth send PANE KEYS"`)
	errSuspended   = errors.New(`the agent is suspended; run "fg" in its terminal`)
	errInterrupted = errors.New("it was interrupted")
	errTimedOut    = errors.New("timed out")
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
	defer func() {
		if err != nil && strings.Contains(err.Error(), " PANE") { // A driver does not know its pane's id.
			err = errors.New(regexp.MustCompile(`("berth \w+) PANE`).ReplaceAllString(err.Error(), "$1 "+p.id))
		}
	}()
	r, err := p.agent(ctx)
	if err != nil {
		return result, err
	}
	if request.Again != nil {
		request.Text = request.Again.Text
	}
	prompt, err := r.deliverable(request.Text)
	if err != nil {
		return result, err
	}
	result.Changes = prompt.Changes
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
		e.turn, e.before, e.err = p.deliver(ctx, request.Text)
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
	for {
		if err := p.awaitIdle(ctx); err != nil {
			return nil, 0, err
		}
		// The agent may have been launched again while the prompt waited.
		r, err := p.agent(ctx)
		if err != nil {
			return nil, 0, err
		}
		prompt, err := r.deliverable(text)
		if err != nil {
			return nil, 0, err
		}
		r.tools.settle(ctx)
		if turn, before, err = r.submit(ctx, prompt.Text); turn != nil || err != nil {
			return turn, before, err
		}
	}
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

// awaitStarted waits for the agent's first report.
func (p *pane) awaitStarted(ctx context.Context) (wire.Status, error) {
	starting, stop := context.WithTimeout(ctx, startPatience)
	defer stop()
	status, err := p.journal.await(starting, func(s wire.Status) bool { return s.State != wire.Starting })
	if err != nil && ctx.Err() == nil {
		err = errors.New(status.WithVersion(fmt.Sprintf(`the agent has not reported that it is ready; "berth capture %s" shows its screen`, p.id)))
	}
	return status, err
}

// awaitIdle waits while the agent is starting or working.
func (p *pane) awaitIdle(ctx context.Context) error {
	if _, err := p.awaitStarted(ctx); err != nil {
		return err
	}
	switch status, err := p.journal.await(ctx, func(s wire.Status) bool { return s.State != wire.Working || s.Suspended }); {
	case err != nil:
		return err
	case status.Suspended:
		return errSuspended
	case status.State == wire.Blocked:
		return status.Busy(p.id)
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
	p.console.Abort(errInterrupted)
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
	status, err := p.awaitStarted(ctx)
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
		reaction, stop := context.WithTimeoutCause(ctx, reactionPatience, errors.New(status.WithVersion("the key was sent, but the agent reports no change")))
		defer stop()
		status, err = p.journal.follow(reaction, status.Seq-1, expect)
		return err
	})
	return status, err
}

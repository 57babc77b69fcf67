// Package prompt delivers prompts to a pane's agent: one at a time, in the order in which
// they came, and so that each sender learns truly whether the model got its prompt.
package prompt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/lifecycle"
	"github.com/berth/berth/sidecar/internal/status"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// startTimeout is how long a call waits for the agent's first report.
	startTimeout = time.Minute
	// maxRequests is how many prompts a sidecar remembers.
	maxRequests = 64
)

// ErrSuspended occurs when the agent is stopped, as after Ctrl-Z.
var ErrSuspended = errors.New(`the agent is suspended; run "fg" in its terminal`)

// ErrNotIdle marks the refusal of a prompt that was not typed, because the agent asks a question or is suspended.
var ErrNotIdle = errors.New("the agent is not idle")

type notIdle struct{ error }

func (e notIdle) Unwrap() []error { return []error{e.error, ErrNotIdle} }

var (
	errTimedOut  = errors.New("timed out")
	errForgotten = errors.New(`its sidecar cannot tell; "berth capture PANE" shows its screen`)
)

// A Queue takes all the prompts of one pane, through all its launches. A prompt waits
// here only for as long as its sender's call does.
type Queue struct {
	pane   string
	status *status.Owner
	// current returns the agent that runs now, and waits if the pane is between two.
	current func(context.Context) (*Agent, error)
	// delivering holds a token while a prompt is being delivered. The others wait for it in order.
	delivering chan struct{}

	mu sync.Mutex
	// requests has the latest prompts, so that a call can be repeated if a supervisor dies during it.
	requests []*request
	// completeSince is the time since which requests has every prompt with an id.
	completeSince time.Time
}

// A request is one prompt, through all the calls that are made for it.
type request struct {
	id      string
	arrived time.Time
	// calling holds a token during each call, which guards the fields below.
	calling chan struct{}

	delivery
	err error
	end *wire.Turn
}

// A delivery is a prompt whose typing has begun.
type delivery struct {
	// turn gets the end of its turn.
	turn <-chan wire.Turn
	// before is the number of the last status ahead of that turn.
	before  uint64
	attempt *attempt
	// effect is set for a command.
	effect *effect
}

// NewQueue returns the queue of a pane.
func NewQueue(pane string, owner *status.Owner, current func(context.Context) (*Agent, error)) *Queue {
	return &Queue{
		pane: pane, status: owner, current: current, delivering: make(chan struct{}, 1), completeSince: time.Now(),
	}
}

// Prompt answers a call of [wire.OpPrompt].
func (q *Queue) Prompt(ctx context.Context, call wire.Prompt) (result wire.Prompted, err error) {
	if call.Again != nil {
		call.Text = call.Again.Text
	}
	untimed := ctx
	if call.Timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, call.Timeout, errTimedOut)
		defer stop()
	}
	if err := q.awaitTask(ctx); errors.Is(err, errTimedOut) {
		return wire.Prompted{TimedOut: true, Status: q.status.Current()}, nil
	} else if err != nil {
		return result, err
	}
	_, prepared, err := q.prepare(untimed, call)
	if err != nil {
		return result, err
	}
	result.Changes = prepared.Changes
	r, err := q.find(call)
	if err == nil {
		err = wait.Send(untimed, r.calling, struct{}{})
	}
	if err != nil {
		return result, err
	}
	defer func() { <-r.calling }()
	if r.turn == nil {
		r.delivery, r.err = q.deliver(ctx, call)
	}
	result.Delivered, err = r.err == nil, r.err
	if result.Delivered && call.Wait {
		if r.end == nil {
			r.end, err = q.awaitEnd(ctx, r.delivery, call.UntilBlocked)
		}
		result.Turn = r.end
	}
	if result.Delivered {
		result.Changes = append(result.Changes, r.attempt.warnings()...)
	}
	if r.effect != nil && r.effect.dialog {
		result.Changes = append(result.Changes, dialogWarning)
	}
	if errors.Is(err, errTimedOut) {
		result.TimedOut, err = true, nil
	}
	result.Status = q.status.Current()
	return result, err
}

// Check answers a call of [wire.OpCheckPrompt].
func (q *Queue) Check(ctx context.Context, call wire.Prompt) ([]string, error) {
	_, prepared, err := q.prepare(ctx, call)
	if errors.Is(err, lifecycle.ErrSettingUp) { // There is no agent to ask yet.
		return nil, nil
	}
	return prepared.Changes, err
}

// awaitTask holds a prompt back until the worktree is set up, and the agent has the task of its launch.
func (q *Queue) awaitTask(ctx context.Context) error {
	s, err := q.status.Await(ctx, func(s wire.Status) bool {
		return !s.SettingUp && !s.TaskPending || s.State == wire.Blocked || s.State == wire.Exited ||
			s.Unfollowed != ""
	})
	if err == nil && s.State == wire.Exited && s.SettingUp {
		return errors.New("the set-up of its worktree has failed")
	}
	return err
}

// find returns the request that a call repeats, or else a new one.
func (q *Queue) find(call wire.Prompt) (*request, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	r := &request{id: call.ID, arrived: time.Now(), calling: make(chan struct{}, 1)}
	switch i := slices.IndexFunc(q.requests, func(other *request) bool { return other.id == r.id }); {
	case r.id == "":
		return r, nil
	case i >= 0:
		return q.requests[i], nil
	case call.Again != nil && call.Again.Began.Before(q.completeSince):
		return nil, errForgotten
	}
	if len(q.requests) == maxRequests {
		q.completeSince, q.requests = q.requests[0].arrived, slices.Delete(q.requests, 0, 1)
	}
	q.requests = append(q.requests, r)
	return r, nil
}

// Deliver submits the text once the prompts before it have been submitted, and the agent is idle.
func (q *Queue) Deliver(ctx context.Context, text string) error {
	_, err := q.deliver(ctx, wire.Prompt{Text: text})
	return err
}

// RunCommand is Deliver for one of the agent's own commands.
func (q *Queue) RunCommand(ctx context.Context, text string) error {
	_, err := q.deliver(ctx, wire.Prompt{Text: text, Command: true})
	return err
}

func (q *Queue) deliver(ctx context.Context, call wire.Prompt) (delivery, error) {
	if ctx.Err() != nil { // A call with no time left only asks what became of an earlier one.
		return delivery{}, context.Cause(ctx)
	}
	if err := wait.Send(ctx, q.delivering, struct{}{}); err != nil {
		return delivery{}, err
	}
	defer func() { <-q.delivering }()
	return q.deliverNext(ctx, call)
}

// DeliverAfter runs first, and then submits the text ahead of every other prompt. If the text
// is one that the agent cannot take, first does not run.
func (q *Queue) DeliverAfter(ctx context.Context, first func() error, text string) error {
	if _, _, err := q.prepare(ctx, wire.Prompt{Text: text}); err != nil {
		return err
	}
	if err := wait.Send(ctx, q.delivering, struct{}{}); err != nil {
		return err
	}
	defer func() { <-q.delivering }()
	if err := first(); err != nil {
		return err
	}
	_, err := q.deliverNext(ctx, wire.Prompt{Text: text})
	return err
}

// deliverNext is deliver for a caller that has the token.
func (q *Queue) deliverNext(ctx context.Context, call wire.Prompt) (delivery, error) {
	idleSince := call.IdleSince
	mayType := func(s wire.Status) bool {
		return s.State == wire.Idle && (idleSince.IsZero() || s.Since.Equal(idleSince))
	}
	for {
		if !idleSince.IsZero() && !mayType(q.status.Current()) {
			return delivery{}, errUsed
		}
		if err := q.awaitIdle(ctx); err != nil {
			return delivery{}, err
		}
		// The agent may have been launched again while the prompt waited.
		a, prepared, err := q.prepare(ctx, call)
		if err != nil {
			return delivery{}, err
		}
		a.AwaitTools(ctx)
		submit := a.submitText
		if call.Command {
			submit = a.runCommand
		}
		if d, err := submit(ctx, prepared.Text, mayType); d.turn != nil || err != nil {
			return d, err
		}
	}
}

// IfEmpty runs do if no prompt is being delivered, and holds back those that come meanwhile.
func (q *Queue) IfEmpty(do func()) {
	if wait.Offer(q.delivering, struct{}{}) {
		do()
		<-q.delivering
	}
}

// AwaitStarted waits for the agent's first report.
func (q *Queue) AwaitStarted(ctx context.Context) error {
	s, err := q.status.AwaitStarted(ctx, startTimeout)
	if s.State == wire.Starting && s.Unfollowed != "" {
		return errors.New(s.Unfollowed)
	}
	if err != nil && ctx.Err() == nil {
		const silent = `the agent has not reported that it is ready; "berth capture %s" shows its screen`
		return errors.New(s.WithVersion(fmt.Sprintf(silent, q.pane)))
	}
	return err
}

// awaitIdle waits while the agent is starting or working.
func (q *Queue) awaitIdle(ctx context.Context) error {
	if err := q.AwaitStarted(ctx); err != nil {
		return err
	}
	switch s, err := q.status.Await(ctx, func(s wire.Status) bool { return s.State != wire.Working || s.Suspended }); {
	case err != nil:
		return err
	case s.Suspended:
		return notIdle{ErrSuspended}
	case s.State == wire.Exited:
		return status.ExitError(s)
	case s.State == wire.Blocked:
		return notIdle{s.Busy(q.pane)}
	default:
		return nil
	}
}

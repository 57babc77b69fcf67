package prompt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/status"
	"github.com/berth/berth/sidecar/internal/turn"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

// stopTimeout is how long a prompt that has timed out waits for its typing to stop.
const stopTimeout = 700 * time.Millisecond

// composeTime is how long after its last input an agent may be putting a prompt together.
const composeTime = 10 * time.Second

// An Agent is one launch of an agent, as its prompts see it.
type Agent struct {
	// PaneLife ends with the pane, and Life with the agent. Gone is closed once its last report is in.
	PaneLife, Life context.Context
	Gone           <-chan struct{}
	Console        *console.Console
	Status         *status.Owner
	Turns          *status.Turns
	Hooks          turn.Hooks
	Driver         *agent.Driver
	// AwaitTools returns once the agent has its tools.
	AwaitTools func(context.Context)
	// Notice is [agent.Pane.Notice].
	Notice func() agent.Notice
	// Piped is set in the chat and ACP lanes.
	Piped bool
	// Old is set if the agent's version is older than any that berth is tested with.
	Old atomic.Bool

	attempts attempts
	// command is the last thing submitted if that was a command, until a prompt comes to BeginTurn.
	command atomic.Pointer[attempt]
	// lastSubmit is when berth last began to give the agent a prompt.
	lastSubmit atomic.Pointer[time.Time]
	// boxTaken is when a prompt was last refused because the input box was not free.
	boxTaken atomic.Pointer[time.Time]
}

// prepare returns the current agent, and the text as it can be given to that agent.
func (q *Queue) prepare(ctx context.Context, call wire.Prompt) (*Agent, agent.Prompt, error) {
	a, err := q.current(ctx)
	if err != nil {
		return nil, agent.Prompt{}, err
	}
	if call.Command {
		prepared, err := a.prepareCommand(call.Text)
		return a, prepared, err
	}
	prepared, err := a.Driver.PreparePrompt(agent.WithoutOuterMarks(call.Text))
	// What is text to the tested version may be a command to an older one.
	if err == nil && a.Old.Load() && !a.Piped && strings.IndexAny(strings.TrimSpace(prepared.Text), "!/") == 0 {
		prepared = prepared.AsText()
	}
	return a, prepared, err
}

// submitText is submit for a prompt.
func (a *Agent) submitText(ctx context.Context, text string, mayType func(wire.Status) bool) (delivery, error) {
	try := newAttempt(text)
	try.run = func(ctx context.Context) error {
		a.command.Store(nil)
		return a.Driver.Submit(ctx, text)
	}
	return a.submit(ctx, try, mayType)
}

// submit gives an idle agent the text. With neither a turn nor an error, the agent was no longer idle.
// A caller that hangs up may call again for the result, so ctx stops the typing only by timing out.
func (a *Agent) submit(ctx context.Context, try *attempt, mayType func(wire.Status) bool) (d delivery, err error) {
	begun, result := make(chan delivery, 1), make(chan error, 1)
	typing, stop := context.WithCancelCause(a.PaneLife)
	defer stop(nil)
	go func() { result <- a.typePrompt(typing, try, mayType, begun) }()
	select {
	case err = <-result:
	case <-ctx.Done():
		if !errors.Is(context.Cause(ctx), errTimedOut) {
			err = <-result
			break
		}
		abandoned := try.abandon(errTimedOut)
		stop(errTimedOut)
		select {
		case err = <-result:
		case <-time.After(stopTimeout):
			if abandoned {
				err = errTimedOut
			}
		}
	}
	if isBoxTaken(err) {
		a.boxTaken.Store(new(time.Now()))
	}
	if len(begun) > 0 {
		d = <-begun
	}
	return d, err
}

// typePrompt does the typing, if the agent is still idle once berth has the terminal.
func (a *Agent) typePrompt(
	ctx context.Context, try *attempt, mayType func(wire.Status) bool, begun chan<- delivery,
) error {
	typed := false
	err := a.Console.Abortably(ctx, func(ctx context.Context) error {
		current := a.Status.Current()
		if wait.Poll(a.Gone) { // The status may be that of the next launch.
			return context.Cause(ctx)
		}
		if ctx.Err() != nil || !mayType(current) {
			return context.Cause(ctx)
		}
		begun <- delivery{turn: a.Turns.NextEnd(), before: current.Seq, attempt: try}
		typed = true
		a.attempts.begin(try)
		a.lastSubmit.Store(new(time.Now()))
		defer context.AfterFunc(ctx, func() { try.abandon(context.Cause(ctx)) })()
		lastKey := a.Console.LastKey()
		err := try.run(ctx)
		switch {
		case err == nil:
			return nil
		case ctx.Err() == nil:
			try.abandon(err)
		case !try.abandon(context.Cause(ctx)):
			return nil // The prompt was admitted, and only the wait for a confirmation was cancelled.
		default:
			err = try.admit() // This returns the reason for which it was abandoned.
		}
		submitted := try.submitted.Load() && !errors.Is(err, agent.ErrNotSubmitted)
		a.attempts.finish(try, submitted || a.Piped)
		if a.Driver.Erase != nil && !a.Console.LastKey().Equal(lastKey) {
			failed := agent.FailedPrompt{
				Text: try.text, Submitted: submitted, CtrlC: errors.Is(err, console.ErrCtrlC),
			}
			a.Driver.Erase(a.Life, failed)
		}
		return err
	})
	if err == nil && typed && a.Driver.AwaitAccepted != nil {
		err = a.Driver.AwaitAccepted()
	}
	if err == nil {
		err = try.admit() // In the chat lane, the prompt's hook is still to come.
	}
	return err
}

// PromptComing reports whether the agent has had input so recently that it may be putting a prompt together, as by
// fetching what the prompt mentions. Input from before the last turn's end does not count.
func (a *Agent) PromptComing() bool {
	input, current := a.Console.LastKey(), a.Status.Current()
	if submitted := a.lastSubmit.Load(); submitted != nil && submitted.After(input) {
		input = *submitted
	}
	return time.Since(input) < composeTime && (current.State != wire.Idle || input.After(current.Since))
}

// Submitting implements that method of [agent.Pane].
func (a *Agent) Submitting(hooked bool) error {
	try := a.attempts.latest()
	if try == nil {
		return nil
	}
	try.submitted.Store(true)
	if !hooked {
		return try.admit()
	}
	return context.Cause(try.abandoned)
}

// BeginTurn implements that method of [agent.Pane], for berth's prompts and for the person's own.
func (a *Agent) BeginTurn(ctx context.Context, text string) error {
	try := a.attempts.match(text)
	refusal := a.checkCommand(text)
	a.Turns.SetCancelled(refusal != nil)
	if refusal != nil {
		return refusal
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(try.abandoned, stop)()
	if err := a.Hooks.Admit(ctx); err != nil && try.abandoned.Err() == nil {
		return err
	}
	if err := try.admit(); err != nil {
		a.Turns.SetCancelled(true)
		a.Hooks.Notify(turn.Cancelled{})
		return err
	}
	a.Hooks.Notify(turn.Admitted{Prompt: text})
	try.notice.Store(new(a.Notice()))
	a.Status.SetPrompt(try.excerpt)
	return nil
}

// maxAbandoned bounds the prompts that are remembered for an agent that reads none.
const maxAbandoned = 16

// An attempt is one prompt on its way to the model. It is either admitted or abandoned,
// whichever comes first, so that its caller is told the truth at any moment.
type attempt struct {
	text, excerpt string
	// run gives the text to the driver.
	run func(context.Context) error
	// abandoned is cancelled, with the reason, when the attempt is given up.
	abandoned context.Context
	end       context.CancelCauseFunc

	mu       sync.Mutex
	admitted bool
	// submitted is set once the key that submits is being pressed.
	submitted atomic.Bool
	// takenForText is set if it is a command that the agent would have given the model as a prompt.
	takenForText atomic.Bool
	// notice is set once the prompt has begun a turn.
	notice atomic.Pointer[agent.Notice]
}

// warnings returns what the person was told as the prompt's turn began.
func (a *attempt) warnings() []string {
	if a == nil || a.notice.Load() == nil {
		return nil
	}
	return a.notice.Load().Person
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

// finish ends an attempt that has failed. If it cannot arrive any more, a later prompt
// with the same words counts as the person's own.
func (all *attempts) finish(a *attempt, mayCome bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.current == a && mayCome {
		all.abandoned = append(all.abandoned[max(len(all.abandoned)-maxAbandoned, 0):], a)
	}
	all.current = nil
}

func (all *attempts) latest() *attempt {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.current
}

// match returns the attempt that a prompt belongs to, once. A prompt of the person's gets a new one.
// An agent takes prompts in order, so the abandoned attempts before the match are forgotten.
func (all *attempts) match(prompt string) *attempt {
	all.mu.Lock()
	defer all.mu.Unlock()
	fits := func(a *attempt) bool { return a != nil && a.excerpt == agent.Excerpt(prompt) }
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

func newAttempt(prompt string) *attempt {
	a := &attempt{text: prompt, excerpt: agent.Excerpt(prompt)}
	a.abandoned, a.end = context.WithCancelCause(context.Background())
	return a
}

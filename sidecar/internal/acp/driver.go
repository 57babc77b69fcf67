package acp

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// cancelPause is the time between two cancellations. They are repeated because an
	// agent drops one that comes before it has begun the turn.
	cancelPause = 500 * time.Millisecond
	// cancelWarningDelay is how long a cancelled turn runs on before the person is told.
	cancelWarningDelay = 3 * time.Second
	// exitTimeout is how long an agent that has closed its output has to exit.
	exitTimeout = 2 * time.Second

	interrupted = "Interrupted"
)

var errEnded = errors.New("the agent has exited")

// A driver holds one session with one running agent.
type driver struct {
	peer
	agent.ACPLaunch
	hooks.Dispatcher
	conn     *sdk.Connection
	recorder *recorder
	scribe   scribe
	menu     *agent.Menu
	// askedMode is set while the agent is being asked for that mode.
	askedMode atomic.Pointer[string]
	// methods has the agent's ways to sign in, once it has been greeted. signingIn is set while it carries one out.
	methods   authMethods
	signingIn atomic.Bool
	// started is when the driver started, which is the time that replayed turns are given.
	started time.Time
	// replaySeen is closed, by noteReplaySeen, once the agent has shown a part of the conversation.
	replaySeen     chan struct{}
	noteReplaySeen func()
	// busy is done once nothing more will be reported.
	busy sync.WaitGroup

	mu      sync.Mutex
	session sdk.SessionId
	offer   offer
	// ready is set once the session is open, and ended once the agent is gone.
	ready, ended bool
	// turn is nil between turns.
	turn *turn
	// admitted gets the refusal of the last prompt, or nil, until AwaitAccepted takes it.
	admitted chan error
	requests agent.Requests
	shown
}

// A turn is a prompt that the agent has not finished with.
type turn struct {
	// stopping is set, and then stop closed, when the turn is to end.
	stopping bool
	stop     chan struct{}
	// answer is the agent's last message, and reply the id of that.
	answer strings.Builder
	reply  string
	// command is set if the prompt is one of the agent's own commands.
	command bool
	// acted is set once the agent has done anything with the prompt.
	acted bool
	// allowed is set once the person has allowed something in it, and allowedEdits once that was every edit.
	allowed, allowedEdits bool
	// broken is set if the agent has reported an error, and will still call the turn a success.
	broken bool
	// retrying is set from the news of a retry until the agent goes on.
	retrying bool
}

// addToAnswer keeps the answer to a size that can be passed on, however many pieces come.
func (t *turn) addToAnswer(text string) {
	switch room := jsonl.LongestMessage - t.answer.Len(); {
	case len(text) <= room:
		t.answer.WriteString(text)
	case room >= 0:
		t.answer.WriteString(strings.ToValidUTF8(text[:room], "") + jsonl.Omission)
	}
}

func (d *driver) Exited() {
	d.mu.Lock()
	d.ended = true
	d.mu.Unlock()
	d.busy.Wait()
}

// PreparePrompt implements [agent.Controls]. ACP cannot mark a text as no command.
// One agent drops those that it does not know, and another leaves the
// conversation that berth would resume.
func (*driver) PreparePrompt(text string) (agent.Prompt, error) {
	p := agent.Prompt{Text: text}
	if strings.HasPrefix(strings.TrimSpace(text), "/") {
		p = p.AsText()
	}
	return p, agent.CheckText(text, agent.LongestPipedPrompt)
}

func (d *driver) Submit(ctx context.Context, text string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ended || d.disconnected() {
		d.Pane.EndTurn(wire.Turn{Outcome: wire.Failed, Answer: errEnded.Error()})
		return errEnded
	}
	d.flush()
	t, admitted := &turn{stop: make(chan struct{}), command: strings.HasPrefix(text, "/")}, make(chan error, 1)
	d.turn, d.calls, d.shortened, d.admitted, d.prompted = t, nil, nil, admitted, true
	d.View.Prompt(text)
	d.publish()
	d.busy.Go(func() {
		begun, refusal := d.begin(context.WithoutCancel(ctx), t, text)
		admitted <- refusal
		if begun {
			d.run(t, text)
		}
	})
	return nil
}

// AwaitAccepted is [agent.Driver.AwaitAccepted].
func (d *driver) AwaitAccepted() error {
	d.mu.Lock()
	admitted := d.admitted
	d.admitted = nil
	d.mu.Unlock()
	if admitted == nil { // A command has changed a setting.
		return nil
	}
	return <-admitted
}

// begin ends a turn that the pane refuses, or that is interrupted while the
// pane signs in to the services. The agent never hears of that one.
func (d *driver) begin(ctx context.Context, t *turn, text string) (begun bool, refusal error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-t.stop:
			cancel(nil)
		case <-d.conn.Done():
			cancel(errEnded)
		case <-ctx.Done():
		}
	}()
	refusal = d.Pane.BeginTurn(ctx, text)

	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case t.stopping:
		d.View.Note(interrupted)
		d.finish(wire.Turn{Outcome: wire.Interrupted})
		return false, nil
	case refusal != nil:
		d.finish(wire.Turn{Outcome: wire.Failed, Answer: refusal.Error()})
		return false, refusal
	}
	return true, nil
}

// run sends the prompt, and waits for the turn's end. Only run sends
// cancellations, so none can arrive late and end the next turn.
func (d *driver) run(t *turn, text string) {
	d.recorder.begin(text)
	request := sdk.PromptRequest{SessionId: d.session, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}}
	// After a command, it would be taken for an argument.
	if notice := d.Pane.Notice().Tagged(); notice != "" && !t.command {
		request.Prompt = append(request.Prompt, sdk.TextBlock(notice))
	}
	var response sdk.PromptResponse
	var err error
	done := wait.Go(nil, func() {
		response, err = ask[sdk.PromptResponse](d, sdk.AgentMethodSessionPrompt, request)
	})
	select {
	case <-done:
	case <-t.stop:
		d.cancel(done)
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	outcome := d.outcome(t, response.StopReason, err)
	if d.requests.Any() && outcome.Outcome == wire.Done { // Codex can ask, and go on without an answer.
		d.View.Note("The turn has ended, so the question is closed; answer it with a prompt")
	}
	d.requests.Dismiss()
	d.flush()
	// To an agent with a twin, a command is a turn of the conversation only if the model has replied.
	local := d.twin != nil && t.command && outcome.Outcome == wire.Done &&
		(orZero(response.Usage).TotalTokens == 0 || t.answer.Len() == 0)
	if !local && (t.acted || outcome.Outcome == wire.Done) {
		d.Pane.UpdateConversation(func(c *launchspec.Conversation) { c.Saved = true })
	}
	switch outcome.Outcome {
	case wire.Interrupted:
		d.View.Note(interrupted)
	case wire.Failed, wire.Unfinished:
		d.View.Note(outcome.Answer)
	}
	d.scribe.end(outcome, response.Usage)
	d.recorder.end(t.reply)
	if local {
		d.recorder.dropLast()
	}
	if local && len(d.calls) == 1 && d.calls[0].status == sdk.ToolCallStatusFailed { // /compact shows as a call.
		outcome = wire.Turn{Outcome: wire.Failed, Answer: d.calls[0].failure()}
	}
	d.finish(outcome)
}

func (d *driver) finish(outcome wire.Turn) {
	d.Pane.EndTurn(outcome)
	d.turn = nil
	d.publish()
}

// cancel tells the agent to stop, and returns once it has. An agent that works on loses its services meanwhile.
func (d *driver) cancel(done <-chan struct{}) {
	overdue := time.AfterFunc(cancelWarningDelay, func() {
		d.View.Note(`The agent was told to stop, and works on; "berth stop PANE" ends it`)
	})
	defer overdue.Stop()
	for {
		_ = d.conn.SendNotification(context.Background(), sdk.AgentMethodSessionCancel,
			sdk.CancelNotification{SessionId: d.session})
		d.Pane.RevokeServices()
		if wait.Within(cancelPause, done) {
			return
		}
	}
}

func (d *driver) outcome(t *turn, stop sdk.StopReason, err error) wire.Turn {
	failed := func(why string) wire.Turn { return wire.Turn{Outcome: wire.Failed, Answer: why} }
	switch {
	case err != nil && d.disconnected():
		return wire.ExitedInTurn
	case t.stopping, stop == sdk.StopReasonCancelled:
		return wire.Turn{Outcome: wire.Interrupted}
	case err != nil:
		return wire.Turn{Outcome: wire.Failed, Answer: d.explain(err), Code: codeOf(err)}
	case t.broken:
		return failed(cmp.Or(strings.TrimSpace(t.answer.String()), "the agent reported an error"))
	case stop == sdk.StopReasonRefusal:
		return failed("the agent refused to go on")
	case stop == sdk.StopReasonMaxTokens, stop == sdk.StopReasonMaxTurnRequests:
		return failed("the agent stopped at a limit: " + string(stop))
	default:
		return wire.Turn{Outcome: wire.Done, Answer: t.answer.String()}
	}
}

func (d *driver) Interrupt(context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stopTurn()()
	d.requests.Dismiss()
	return nil
}

// stopTurn marks the turn as ending, and returns the call that tells the agent.
func (d *driver) stopTurn() (tell func()) {
	t := d.turn
	if t == nil || t.stopping {
		return func() {}
	}
	t.stopping = true
	return func() { close(t.stop) }
}

// publish reports the state, to the view first: whoever waits for the state
// may read the screen next.
func (d *driver) publish() {
	d.View.Busy(d.turn != nil)
	switch {
	case d.ended || d.disconnected():
	case d.requests.Any():
		d.Pane.Block(d.requests.Blocked())
	case d.turn != nil:
		d.Pane.SetState(wire.Working)
	case d.ready:
		d.Pane.SetState(wire.Idle)
	}
}

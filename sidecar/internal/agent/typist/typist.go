// Package typist types prompts into an agent's own input box. An agent describes its box and its
// keys in a [Box], and its driver ends each [Delivery] once it knows what became of the prompt.
package typist

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// BoxTimeout is how long an input box, or a dialog, has to show.
	BoxTimeout = 2 * time.Second
	// AcceptTimeout is how long the person's own hooks have to refuse a prompt.
	AcceptTimeout = 8 * time.Second
	// takeTimeout is how long a short text may stay in the box after the key that submits it.
	takeTimeout = 10 * time.Second
	// graceTime is how long a submitted prompt is still waited for after its caller has given up.
	// It cannot be called off at once, because its hook has yet to accept or refuse it.
	graceTime = 400 * time.Millisecond
)

// The reasons for which a prompt is not sent.
var (
	ErrDraft = errors.New("its input box holds a draft, which the prompt would be mixed with; " +
		"submit the draft first, or clear it with Ctrl-C")
	ErrNoBox = errors.New("it shows a menu or a dialog in place of its input box; " +
		"attach, or send Escape, to close that first")
	ErrBoxGone     = errors.New("its input box went away while the text was typed, so the prompt was not sent")
	ErrUnconfirmed = errors.New("the agent did not say in time that it took the prompt; " +
		"look at its screen before you try again")
	ErrRefusedByHook = errors.New(`one of the agent's own hooks turned it down; "berth capture PANE" shows why`)
)

// A Box describes an agent's input box and its keys.
type Box struct {
	// State reads the box from the screen.
	State func(*screen.Screen) draft.State
	// SubmitKey returns the name of the key that submits, or "" if the person has bound none.
	SubmitKey func() string
	// Paste returns the input that puts exactly the text in the box.
	Paste func(text string) ([]byte, error)
	// ShowTimeout is how long the box has to show a text that was typed.
	ShowTimeout time.Duration
	// ConfirmTimeout is how long the driver has to end a delivery.
	ConfirmTimeout time.Duration

	// The remaining fields are optional.

	// MinCols and MinRows are the size below which the agent does not draw its box whole.
	MinCols, MinRows int
	// MakeReady returns once the box is empty and takes text. The default is [Typist.AwaitEmpty].
	MakeReady func(context.Context) error
	// HasText reports whether the box shows the text. By default, any box that is filled does.
	HasText func(*screen.Screen) bool
	// Blocked reports whether the agent has opened a dialog that the screen may not show yet.
	Blocked func() bool
	// BeforeSubmit is called once the text is in the box. It reports whether the agent runs
	// berth's hooks, so that the driver will call [agent.Pane.BeginTurn]. By default it does not.
	BeforeSubmit func(text string) (hooked bool)
	// PressSubmit makes the agent take the text. The default presses the key once, and waits for the text to go.
	PressSubmit func(context.Context, *Delivery) error
	// Taken is called when that default has seen the text go. Without it, the delivery ends there.
	Taken func(*Delivery)
	// PressAgain is called every [BoxTimeout] until the delivery ends, for an agent that may ignore the key.
	PressAgain func(context.Context) error
}

// A Typist types prompts for one launch. A driver that embeds it has [agent.Controls.Submit].
type Typist struct {
	run     agent.TerminalLaunch
	box     Box
	pending atomic.Pointer[Delivery]
}

// New returns the typist for a launch.
func New(run agent.TerminalLaunch, box Box) *Typist {
	t := &Typist{run: run, box: box}
	if box.MakeReady == nil {
		t.box.MakeReady = t.AwaitEmpty
	}
	if box.HasText == nil {
		t.box.HasText = func(s *screen.Screen) bool { return box.State(s) == draft.Filled }
	}
	if box.PressSubmit == nil {
		t.box.PressSubmit = t.pressOnce
	}
	return t
}

// BoxIsEmpty is [agent.Driver.BoxIsEmpty].
func (t *Typist) BoxIsEmpty() bool { return agent.Look(t.run.Terminal, t.box.State) == draft.Empty }

// Pending returns the prompt that is being submitted, or nil.
func (t *Typist) Pending() *Delivery { return t.pending.Load() }

func (t *Typist) Submit(ctx context.Context, text string) error {
	if err := t.typeText(ctx, text, t.box.Paste); err != nil {
		return err
	}
	grace, endGrace := context.WithCancelCause(context.WithoutCancel(ctx))
	defer endGrace(nil)
	defer context.AfterFunc(ctx, func() { time.AfterFunc(graceTime, func() { endGrace(context.Cause(ctx)) }) })()

	d := &Delivery{text: text, grace: grace, result: make(chan func(context.Context) error, 1)}
	t.pending.Store(d)
	defer t.pending.Store(nil)
	hooked := t.box.BeforeSubmit != nil && t.box.BeforeSubmit(text)
	if err := t.run.Pane.Submitting(hooked); err != nil {
		return err
	}
	if err := t.box.PressSubmit(ctx, d); err != nil {
		return err
	}
	return t.awaitEnd(ctx, d)
}

// typeText puts the text in the box, unless it could then not be submitted.
func (t *Typist) typeText(ctx context.Context, text string, paste func(string) ([]byte, error)) error {
	input, err := paste(text)
	if err != nil {
		return err
	}
	var cols, rows int
	t.run.Terminal.Read(func(s *screen.Screen) { cols, rows = s.Size() })
	if cols < t.box.MinCols || rows < t.box.MinRows {
		return fmt.Errorf(
			"the pane is %d by %d, and the agent's input box needs %d columns and %d rows; make it larger",
			cols, rows, t.box.MinCols, t.box.MinRows)
	}
	if t.box.SubmitKey() == "" {
		return errors.New("the agent's key bindings have no key that only submits and that berth can press; bind one")
	}
	if err := t.box.MakeReady(ctx); err != nil {
		return err
	}
	if err := t.run.Terminal.Type(ctx, input); err != nil {
		return err
	}
	// The key that submits must not reach a dialog that has opened meanwhile.
	if !agent.Sees(ctx, t.run.Terminal, t.box.ShowTimeout, t.box.HasText) || t.box.Blocked != nil && t.box.Blocked() {
		return ErrBoxGone
	}
	return nil
}

func (t *Typist) pressOnce(ctx context.Context, d *Delivery) error {
	if err := agent.Press(ctx, t.run.Terminal, t.box.SubmitKey()); err != nil {
		return err
	}
	// A long text is still being drawn when the key comes, which takes up to half a millisecond a byte.
	timeout := takeTimeout + time.Duration(len(d.text))*time.Millisecond/2
	gone := func(s *screen.Screen) bool { return !t.box.HasText(s) || d.Ended() }
	switch {
	case !agent.Sees(d.grace, t.run.Terminal, timeout, gone):
		return cmp.Or(context.Cause(d.grace), agent.ErrNotSubmitted)
	case t.box.Taken != nil:
		t.box.Taken(d)
	default:
		d.End(nil)
	}
	return nil
}

func (t *Typist) awaitEnd(ctx context.Context, d *Delivery) error {
	timeout := time.After(t.box.ConfirmTimeout)
	var again <-chan time.Time
	if t.box.PressAgain != nil {
		again = time.Tick(BoxTimeout)
	}
	for {
		var err error
		select {
		case confirm := <-d.result:
			return confirm(ctx)
		case <-again:
			err = t.box.PressAgain(ctx)
		case <-t.run.Life.Done():
			err = errors.New("the agent exited before it took the prompt")
		case <-timeout:
			err = ErrUnconfirmed
		case <-d.grace.Done():
			err = context.Cause(ctx)
		}
		if err != nil && !d.Ended() {
			return err
		}
	}
}

// AwaitEmpty makes sure that the input box is there and empty.
func (t *Typist) AwaitEmpty(ctx context.Context) error {
	var state draft.State
	agent.Sees(ctx, t.run.Terminal, BoxTimeout, func(s *screen.Screen) bool {
		state = t.box.State(s)
		return state == draft.Empty
	})
	return map[draft.State]error{draft.Hidden: ErrNoBox, draft.Filled: ErrDraft}[state]
}

// AwaitDrawn gives the agent that much time to draw the last key, if that came after since.
func (t *Typist) AwaitDrawn(ctx context.Context, since time.Time, lag time.Duration) {
	if lastKey := t.run.Terminal.LastKey(); lastKey.After(since) {
		_ = wait.Sleep(ctx, time.Until(lastKey.Add(lag)))
	}
}

// Backspace deletes up to so many characters, or placeholders of pastes, before the cursor. The keys
// follow the text in the agent's input, so they work however late the agent reads them.
func (t *Typist) Backspace(ctx context.Context, count int) {
	// If any text stays, the next prompt is refused.
	_ = t.run.Terminal.Type(ctx, bytes.Repeat(agent.Encode(t.run.Terminal, "BSpace"), count))
}

// A Delivery is a prompt that has been typed, and that the agent has yet to take or refuse. Its first
// end counts. A nil delivery stands for a prompt of the person's: it cannot be ended, and any text matches it.
type Delivery struct {
	text   string
	grace  context.Context
	result chan func(context.Context) error
}

// End makes Submit return the refusal, or nil.
func (d *Delivery) End(refusal error) { d.EndWith(func(context.Context) error { return refusal }) }

// EndWith makes Submit call confirm, and return its result.
func (d *Delivery) EndWith(confirm func(context.Context) error) {
	if d == nil {
		return
	}
	wait.Offer(d.result, confirm)
}

// Ended reports whether the delivery has an end that Submit has yet to take.
func (d *Delivery) Ended() bool { return d != nil && len(d.result) > 0 }

// Check returns an error if the prompt that a hook shows is not the text that was typed.
func (d *Delivery) Check(prompt string) error {
	if d == nil || prompt == d.text {
		return nil
	}
	place := "its end"
	for i, r := range d.text {
		if !strings.HasPrefix(prompt[min(i, len(prompt)):], string(r)) {
			place = fmt.Sprintf("%.20s", d.text[i:])
			break
		}
	}
	return fmt.Errorf("the agent's input box changed the text at %q, so it was not sent", place)
}

package claude

import (
	"cmp"
	"context"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// drawLag is how far Claude's screen may be behind a key or a report.
	drawLag = 300 * time.Millisecond
	// boxPatience is how long the input box has to show up empty.
	boxPatience = 2 * time.Second
	// submitPatience is how long Claude has to take a prompt that was typed.
	submitPatience = 30 * time.Second
	// takeTimeout is how long the text may stay in the box after the key that submits it.
	takeTimeout = 10 * time.Second
	// The box does not show whole in a smaller pane.
	leastCols, leastRows = 30, 8
	// acceptPatience is how long a prompt has to show up in the transcript,
	// which is looked at every acceptInterval.
	acceptPatience = 8 * time.Second
	acceptInterval = 20 * time.Millisecond
)

// A delivery is a prompt on its way. The hook ends it or, with hooks turned
// off, the report that Claude is working or the sight of the empty box.
type delivery struct {
	text   string
	result chan error
}

func (d *delivery) end(err error) {
	select {
	case d.result <- err:
	default:
	}
}

// Submit implements [agent.Driver].
func (t *tui) Submit(ctx context.Context, text string) error {
	input, err := t.inputFor(text)
	submitKey := t.store.keyFor(submitAction)
	if err := cmp.Or(err, agent.CheckRoom(t.terminal, leastCols, leastRows), agent.CheckSubmitKey(submitKey)); err != nil {
		return err
	}
	t.pane.AwaitTools(ctx) // With hooks off, nothing else does.
	if err := t.clearBox(ctx); err != nil {
		return err
	}
	if err := t.terminal.Type(ctx, input); err != nil {
		return err
	}
	// The key must not reach a dialog that has opened meanwhile.
	typed := t.sees(ctx, submitPatience, hasText)
	if report, _ := t.lastReport(); !typed || report.State == "blocked" {
		return agent.ErrBoxGone
	}

	d := &delivery{text: text, result: make(chan error, 1)}
	t.setDelivery(d, "")
	defer t.setDelivery(nil, text)
	if err := t.pane.Submitting(t.firing()); err != nil {
		return err
	}
	if err := agent.Press(ctx, t.terminal, submitKey); err != nil {
		return err
	}
	if err := t.awaitResult(ctx, d); err != nil || !t.firing() {
		return err
	}
	return t.awaitAcceptance(ctx)
}

// awaitResult waits for the text to leave the box, and then for what Claude makes of it.
func (t *tui) awaitResult(ctx context.Context, d *delivery) error {
	ctx, stop := agent.Lingering(ctx)
	defer stop()
	// A long text is still being drawn when the key comes, which takes up to half a millisecond a byte.
	left := func(s *screen.Screen) bool { return !hasText(s) || len(d.result) > 0 }
	if !t.sees(ctx, takeTimeout+time.Duration(len(d.text))*time.Millisecond/2, left) {
		return cmp.Or(context.Cause(ctx), agent.ErrNoTake)
	}
	t.taken(d)
	select {
	case refusal := <-d.result:
		return refusal
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(submitPatience):
		return agent.ErrUnconfirmed
	}
}

// awaitAcceptance waits for the person's own hooks to have their say. A turn
// that is still running after acceptPatience has surely begun.
func (t *tui) awaitAcceptance(ctx context.Context) error {
	var over time.Time
	for start := time.Now(); !t.accepted() && time.Since(start) < acceptPatience && ctx.Err() == nil; time.Sleep(acceptInterval) {
		t.mu.Lock()
		inTurn := t.inTurn
		t.mu.Unlock()
		if inTurn {
			over = time.Now()
		} else if time.Since(latest(over, start)) > drawLag {
			return agent.ErrTurnedDown
		}
	}
	return nil
}

func hasText(s *screen.Screen) bool {
	box, found := readBox(s)
	return found && !box.atStart
}

func (t *tui) setDelivery(d *delivery, delivered string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.delivery, t.delivered = d, delivered; d != nil {
		t.submittedAt = time.Now()
	}
}

// taken ends a delivery that left the box without a word from Claude.
func (t *tui) taken(d *delivery) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(d.result) == 0 && !t.firing() {
		t.beginTurn()
		t.expectReport(silenceAfterPrompt, "done")
		d.end(nil)
	}
}

// submitted is the last check: the hook shows the prompt as the model would
// get it, and can still turn it down.
func (t *tui) submitted(prompt string, refusal error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	d := t.delivery
	t.hookedAt = time.Now()
	switch {
	case d == nil && t.terminal.LastKey().IsZero():
		t.delivered = prompt // It came on the command line, and is nobody's draft.
	case d == nil:
		t.delivered = ""
	case refusal == nil && prompt != d.text:
		refusal = fmt.Errorf("the agent's input box changed the text at %q, so it was not sent", firstDifference(d.text, prompt))
		if !t.inTurn { // The pane has begun a turn, of which no report will tell the end.
			t.pane.EndTurn(wire.Turn{Outcome: wire.Failed, Answer: refusal.Error()})
		}
	}
	if refusal == nil && !t.inTurn {
		t.beginTurn()
		t.expectReport(silenceAfterPrompt, "idle")
	}
	if d != nil {
		d.end(refusal)
	}
	return refusal
}

func firstDifference(want, got string) string {
	for i, r := range want {
		if other, _ := utf8.DecodeRuneInString(got[min(i, len(got)):]); other != r {
			rest := []rune(want[i:])
			return string(rest[:min(len(rest), 20)])
		}
	}
	return "its end"
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

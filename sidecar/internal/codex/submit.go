package codex

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// longestPrompt is a fourth of what Codex takes, in characters.
	longestPrompt = 256 << 10
	// drawLag is how far Codex's screen may be behind a key.
	drawLag = 300 * time.Millisecond
	// boxPatience is how long the input box, or a dialog, has to show.
	boxPatience = 2 * time.Second
	// submitPatience is how long Codex has to take a prompt, a sign-in included.
	submitPatience = 40 * time.Second
	// acceptPatience is how long the person's own hooks have for their say.
	acceptPatience = 8 * time.Second
	// writeInterval is how often the transcript is looked at meanwhile.
	writeInterval = 10 * time.Millisecond
)

// A delivery is a prompt on its way. Its hook ends it or, with hooks turned
// off, the report that Codex is working.
type delivery struct {
	text   string
	result chan taken
}

// taken is what came of a delivery. Without hooks its turn is not known.
type taken struct {
	turn    *turn
	refusal error
}

func (d *delivery) end(result taken) {
	if d == nil {
		return
	}
	select {
	case d.result <- result:
	default:
	}
}

// Deliverable implements [agent.Driver].
func (*tui) Deliverable(text string) (agent.Prompt, error) {
	return agent.InputBox{Longest: longestPrompt, TrimsStart: true}.Prompt(text)
}

// Erase implements [agent.Eraser]. A longer paste is one placeholder.
func (t *tui) Erase(ctx context.Context, left agent.Leftover) {
	const longestShown, added = 1000, 4
	agent.Backspace(ctx, t.Terminal, min(len(left.Text), longestShown)+added)
}

// pastes returns the input that puts exactly the text in Codex's box. The space
// ahead keeps a "/" or a "!" from opening a command, and the one behind keeps
// Enter from finishing a completion. A paste that is the path of an image would
// be attached, so the last character goes apart.
func pastes(text string) []byte {
	_, last := utf8.DecodeLastRuneInString(text)
	const open, end = "\x1b[200~", "\x1b[201~"
	return []byte(open + " " + end + open + text[:len(text)-last] + end + open + text[len(text)-last:] + " " + end)
}

// BeforeKey implements [agent.Pacer]. Codex takes an Enter within 120 ms of quick
// typing for a line break. That counts from when it reads the text, so the wait
// is for the text to show.
func (t *tui) BeforeKey(ctx context.Context, name string) {
	if strings.EqualFold(name, "Enter") && time.Since(t.Terminal.LastKey()) < boxPatience {
		agent.Sees(ctx, t.Terminal, boxPatience, func(s *screen.Screen) bool { return readBox(s) != emptyBox })
		time.Sleep(drawLag)
	}
}

// Submit implements [agent.Driver].
func (t *tui) Submit(ctx context.Context, text string) error {
	if err := agent.CheckSubmitKey(t.config.submitKey()); err != nil {
		return err
	}
	if err := t.awaitBox(ctx); err != nil {
		return err
	}
	if err := t.Terminal.Type(ctx, pastes(text)); err != nil {
		return err
	}
	// Enter must not reach a dialog that has opened meanwhile.
	if !agent.Sees(ctx, t.Terminal, submitPatience, func(s *screen.Screen) bool { return readBox(s) == filledBox }) {
		return agent.ErrBoxGone
	}
	d := &delivery{text, make(chan taken, 1)}
	t.setDelivery(d)
	defer t.setDelivery(nil)
	if err := t.Pane.Submitting(t.hooked); err != nil {
		return err
	}
	lingering, stop := agent.Lingering(ctx)
	defer stop()
	for timeout := time.After(submitPatience); ; {
		if err := t.enterIfUnsent(ctx); err != nil {
			return err
		}
		select {
		case result := <-d.result:
			if result.refusal != nil || result.turn == nil {
				return result.refusal
			}
			return t.awaitAcceptance(ctx, result.turn)
		case <-t.Life.Done():
			return errors.New("the agent exited before it took the prompt")
		case <-timeout:
			return agent.ErrUnconfirmed
		case <-lingering.Done():
			return context.Cause(ctx)
		case <-time.After(boxPatience):
		}
	}
}

// enterIfUnsent submits the text while it sits in the box of an idle Codex,
// which ignores that key while it opens a conversation, as after /new.
func (t *tui) enterIfUnsent(ctx context.Context) error {
	var seen box
	t.Terminal.Read(func(s *screen.Screen) { seen = readBox(s) })
	t.mu.Lock()
	idle := t.state == wire.Idle
	t.mu.Unlock()
	if !idle || seen != filledBox {
		return nil
	}
	return agent.Press(ctx, t.Terminal, t.config.submitKey())
}

func (t *tui) setDelivery(d *delivery) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.delivery = d
}

// awaitBox makes sure that the input box is there and empty.
func (t *tui) awaitBox(ctx context.Context) error {
	t.mu.Lock()
	began := t.began
	t.mu.Unlock()
	if lastKey := t.Terminal.LastKey(); lastKey.After(began) {
		agent.Pause(ctx, lastKey.Add(drawLag))
	}
	var seen box
	switch {
	case agent.Sees(ctx, t.Terminal, boxPatience, func(s *screen.Screen) bool { seen = readBox(s); return seen == emptyBox }):
		return nil
	case seen == filledBox:
		return agent.ErrDraft
	default:
		return agent.ErrNoBox
	}
}

// awaitAcceptance waits for the prompt to reach the transcript, which it does
// once the person's own hooks have let it pass.
func (t *tui) awaitAcceptance(ctx context.Context, running *turn) error {
	isPrompt := func(e event) bool { _, ok := e.prompt(); return ok }
	for start := time.Now(); running.written.path != "" && time.Since(start) < acceptPatience && ctx.Err() == nil; time.Sleep(writeInterval) {
		switch e, found := running.wrote(func(e event) bool { return isPrompt(e) || e.Type == "task_complete" && e.Turn == running.id }); {
		case found && isPrompt(e):
			t.noteSaved()
			return nil
		case found:
			return agent.ErrTurnedDown
		}
	}
	return nil
}

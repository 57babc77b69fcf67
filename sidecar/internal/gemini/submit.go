package gemini

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
)

const (
	longestPrompt = 64 << 10
	// largePaste is the length past which Gemini keeps a paste aside, untouched,
	// and shows a placeholder.
	largePaste = 500
	// pasteGuard outlasts the time after a paste in which Enter is a newline.
	pasteGuard = 60 * time.Millisecond
	// drawLag is how far Gemini's screen may be behind the person's last key.
	drawLag = 500 * time.Millisecond
	// boxPatience is how long the input box has to show up empty.
	boxPatience = 2 * time.Second
	// keyPatience is how long Gemini has to show what a key or a paste did.
	keyPatience = time.Minute
	// takePatience covers Gemini's wait for its servers, and a sign-in.
	takePatience = 3 * time.Minute
	// acceptPatience is how long the person's own hooks have to turn a prompt down.
	acceptPatience = 8 * time.Second
	// longestGuard ends the tries to submit, each of which waits twice as long as the last.
	longestGuard = 4 * time.Second
	// The box does not show whole in a smaller pane.
	leastCols, leastRows = 30, 8
)

var errShell = errors.New("its input box is in shell mode, and would run the text as a command; send Escape first")

// A delivery is a prompt on its way. It has arrived once it is in the transcript.
// The methods do nothing for nil.
type delivery struct {
	text   string
	result chan error
}

func (d *delivery) end(err error) {
	if d != nil {
		select {
		case d.result <- err:
		default:
		}
	}
}

// admit notes that our hook has let the prompt pass. A turn that is still
// running after acceptPatience has surely begun.
func (d *delivery) admit() {
	if d != nil {
		time.AfterFunc(acceptPatience, func() { d.end(nil) })
	}
}

// Deliverable implements [agent.Driver]. Even where a text that opens with "/" or "?" is
// no command, Gemini would leave it out of the history as it resumes.
func (*tui) Deliverable(text string) (agent.Prompt, error) {
	p, err := agent.InputBox{Longest: longestPrompt, TrimsStart: true}.Prompt(text)
	if err == nil && opensWith(p.Text, ignored) {
		p = p.AsText()
	}
	return p, err
}

// Erase implements [agent.Eraser]. Each try to submit may have added a line.
func (t *tui) Erase(ctx context.Context, left agent.Leftover) {
	const added = 20
	text := left.Text
	if len(paste(text)) > largePaste*utf8.UTFMax { // It is one placeholder.
		text = ""
	}
	agent.Backspace(ctx, t.terminal, min(len(text), largePaste)+added)
}

// paste returns the input that puts the text in Gemini's box. In a small paste it
// would strip invisible characters, complete a word with "@", and take a last
// backslash and Enter for a newline. Spaces, which it trims, make that a large one.
func paste(text string) []byte {
	if strings.ContainsFunc(text, func(r rune) bool { return r == '@' || r == '\\' || unicode.Is(unicode.Cf, r) }) {
		text += strings.Repeat(" ", largePaste)
	}
	return []byte("\x1b[200~" + text + "\x1b[201~")
}

// Submit implements [agent.Driver].
func (t *tui) Submit(ctx context.Context, text string) error {
	if err := cmp.Or(agent.CheckRoom(t.terminal, leastCols, leastRows), agent.CheckSubmitKey(t.keys.submit)); err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(ctx, takePatience)
	defer stop()
	defer context.AfterFunc(t.life, stop)()
	if err := t.awaitEmptyBox(ctx); err != nil {
		return err
	}
	if err := t.awaitEcho(ctx); err != nil {
		return err
	}
	if err := t.terminal.Type(ctx, paste(text)); err != nil {
		return err
	}
	if _, typed := t.seesBox(ctx, keyPatience, func(box inputBox) bool { return box.hasText }); !typed {
		return agent.ErrBoxGone
	}
	d := &delivery{text, make(chan error, 1)}
	t.setDelivery(d)
	defer t.setDelivery(nil)
	t.mu.Lock()
	hooked := t.hooked
	t.mu.Unlock()
	if err := t.pane.Submitting(hooked); err != nil {
		return err
	}
	if err := t.enter(ctx, d); err != nil {
		return err
	}
	lingering, end := agent.Lingering(ctx)
	defer end()
	select {
	case refusal := <-d.result:
		return refusal
	case <-lingering.Done():
		return agent.ErrUnconfirmed
	}
}

// awaitEcho types spaces, which Gemini trims, until one shows. While it loads a
// conversation it drops input, though its box may still be on the screen.
func (t *tui) awaitEcho(ctx context.Context) error {
	for !t.echoed {
		if err := t.terminal.Type(ctx, paste(" ")); err != nil || ctx.Err() != nil {
			return agent.ErrBoxGone
		}
		_, t.echoed = t.seesBox(ctx, boxPatience, func(box inputBox) bool { return !box.empty })
	}
	return nil
}

// enter presses Enter until the box is empty. On a busy machine Gemini may still
// take it for part of the paste, and add a newline, which it trims later. Or it
// drops the key, having drawn the text before its handler knows of it.
func (t *tui) enter(ctx context.Context, d *delivery) error {
	for guard := pasteGuard; guard < longestGuard; guard *= 2 {
		agent.Pause(ctx, time.Now().Add(guard))
		// Enter must not reach a dialog that has opened meanwhile.
		box, there := t.seesBox(ctx, boxPatience, func(inputBox) bool { return true })
		if !there {
			return agent.ErrBoxGone
		}
		again := false
		moves := func(s *screen.Screen) bool {
			now := readBox(s)
			again = now.hasText && (now.lines > box.lines || now.column == indent && now != box)
			return again || now.empty || len(d.result) > 0
		}
		if err := agent.Press(ctx, t.terminal, t.keys.submit); err != nil {
			return err
		}
		if !agent.Sees(ctx, t.terminal, boxPatience, moves) {
			// If Gemini is only slow, a second Enter could submit the text twice. Home
			// moves the cursor only if the text is still there after the first.
			if err := agent.Press(ctx, t.terminal, t.keys.home); err != nil {
				return err
			}
			if agent.Sees(ctx, t.terminal, keyPatience, moves); again {
				if err := agent.Press(ctx, t.terminal, t.keys.end); err != nil {
					return err
				}
				t.seesBox(ctx, keyPatience, func(now inputBox) bool {
					return now.lines > box.lines || now.lines == box.lines && now.column == box.column
				})
			}
		}
		if !again {
			return nil
		}
	}
	return cmp.Or(context.Cause(ctx), agent.ErrNoTake)
}

func (t *tui) setDelivery(d *delivery) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.delivery = d
}

// awaitEmptyBox makes sure that the input box is there, is empty, and takes text.
func (t *tui) awaitEmptyBox(ctx context.Context) error {
	t.mu.Lock()
	lastKey, since := t.terminal.LastKey(), t.since
	t.mu.Unlock()
	if lastKey.After(since) {
		agent.Pause(ctx, lastKey.Add(drawLag))
	}
	agent.Sees(ctx, t.terminal, keyPatience, func(s *screen.Screen) bool { v := readView(s); return v.box || v.question != "" })
	switch box, empty := t.seesBox(ctx, boxPatience, func(box inputBox) bool { return box.empty && !box.shell }); {
	case box.shell:
		return errShell
	case !box.found:
		return agent.ErrNoBox
	case !empty:
		return agent.ErrDraft
	case box.normal:
		if err := agent.Press(ctx, t.terminal, "i"); err != nil {
			return err
		}
		if _, inserts := t.seesBox(ctx, keyPatience, func(box inputBox) bool { return !box.normal }); !inserts {
			return agent.ErrNoBox
		}
	}
	return nil
}

// seesBox returns the box as last seen, and whether it came to hold in time.
func (t *tui) seesBox(ctx context.Context, patience time.Duration, holds func(inputBox) bool) (box inputBox, held bool) {
	held = agent.Sees(ctx, t.terminal, patience, func(s *screen.Screen) bool {
		box = readBox(s)
		return box.found && holds(box)
	})
	return box, held
}

package gemini

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode"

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
)

var (
	errDraft = errors.New("its input box holds a draft, which the prompt would be mixed with; submit the draft first, or clear it with Ctrl-C")
	errNoBox = errors.New("it shows a menu or a dialog in place of its input box; attach, or send Escape, to close that first")
	errShell = errors.New("its input box is in shell mode, and would run the text as a command; send Escape first")
	errGone  = errors.New("its input box went away while the text was typed; the text may be there, not submitted")
)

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

// Deliverable implements [agent.Driver]. Gemini drops the white space at both
// ends of any prompt.
func (*tui) Deliverable(text string) (string, error) {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	if err := (agent.InputBox{Longest: longestPrompt, Commands: "/?", Tabs: true}).Takes(text); err != nil {
		return "", err
	}
	if text != strings.TrimSpace(text) {
		return "", errors.New("the text starts with white space, which the agent would drop; start it otherwise")
	}
	return text, nil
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
		return errGone
	}
	d := &delivery{text, make(chan error, 1)}
	t.setDelivery(d)
	defer t.setDelivery(nil)
	if err := t.enter(ctx, d); err != nil {
		return err
	}
	select {
	case refusal := <-d.result:
		return refusal
	case <-ctx.Done():
		return errors.New("the text was typed, but the agent has not said that it took it; look at its screen before you try again")
	}
}

// awaitEcho types spaces, which Gemini trims, until one shows. While it loads a
// conversation it drops input, though its box may still be on the screen.
func (t *tui) awaitEcho(ctx context.Context) error {
	for !t.echoed {
		if err := t.terminal.Type(ctx, paste(" ")); err != nil || ctx.Err() != nil {
			return errGone
		}
		_, t.echoed = t.seesBox(ctx, boxPatience, func(box inputBox) bool { return !box.empty })
	}
	return nil
}

// enter presses Enter until the box is empty. On a busy machine Gemini may still
// take it for part of the paste, and add a newline, which it trims later. Or it
// drops the key, having drawn the text before its handler knows of it.
func (t *tui) enter(ctx context.Context, d *delivery) error {
	for guard := pasteGuard; ctx.Err() == nil; guard *= 2 {
		time.Sleep(guard)
		// Enter must not reach a dialog that has opened meanwhile.
		box, there := t.seesBox(ctx, boxPatience, func(inputBox) bool { return true })
		if !there {
			break
		}
		again := false
		moves := func(s *screen.Screen) bool {
			now := readBox(s)
			again = now.hasText && (now.lines > box.lines || now.column == indent && now != box)
			return again || now.empty || len(d.result) > 0
		}
		if err := agent.Press(ctx, t.terminal, "Enter"); err != nil {
			return err
		}
		if !agent.Sees(ctx, t.terminal, boxPatience, moves) {
			// If Gemini is only slow, a second Enter could submit the text twice. Home
			// moves the cursor only if the text is still there after the first.
			if err := agent.Press(ctx, t.terminal, "Home"); err != nil {
				return err
			}
			if agent.Sees(ctx, t.terminal, keyPatience, moves); again {
				if err := agent.Press(ctx, t.terminal, "End"); err != nil {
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
	return errGone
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
		time.Sleep(time.Until(lastKey.Add(drawLag)))
	}
	agent.Sees(ctx, t.terminal, keyPatience, func(s *screen.Screen) bool { v := readView(s); return v.box || v.question != "" })
	switch box, empty := t.seesBox(ctx, boxPatience, func(box inputBox) bool { return box.empty && !box.shell }); {
	case box.shell:
		return errShell
	case !box.found:
		return errNoBox
	case !empty:
		return errDraft
	case box.normal:
		if err := agent.Press(ctx, t.terminal, "i"); err != nil {
			return err
		}
		if _, inserts := t.seesBox(ctx, keyPatience, func(box inputBox) bool { return !box.normal }); !inserts {
			return errNoBox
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

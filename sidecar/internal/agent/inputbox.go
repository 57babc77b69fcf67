package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/berth/berth/sidecar/internal/screen"
)

// blank goes before a text that an agent would run as a command. It looks like a space,
// but no agent trims it: it is the Braille pattern without dots.
const blank = "\u2800"

// The refusals of an input box that all agents share.
var (
	ErrDraft       = errors.New("its input box holds a draft, which the prompt would be mixed with; submit the draft first, or clear it with Ctrl-C")
	ErrNoBox       = errors.New("it shows a menu or a dialog in place of its input box; attach, or send Escape, to close that first")
	ErrBoxGone     = errors.New("its input box went away while the text was typed, so the prompt was not sent")
	ErrNoTake      = errors.New("the agent did not take the text from its input box, so the prompt was not sent; check its key bindings")
	ErrUnconfirmed = errors.New("the agent did not say in time that it took the prompt; look at its screen before you try again")
	ErrTurnedDown  = errors.New(`one of the agent's own hooks turned it down; "berth capture PANE" shows why`)
)

// A Prompt is a text as an agent can be given it.
type Prompt struct {
	Text string
	// Changes says how it differs from what was asked for, but for white space at its end.
	Changes []string
}

// Change replaces the text, and notes why if that makes a difference.
func (p *Prompt) Change(text, why string) {
	if text != p.Text {
		p.Text, p.Changes = text, append(p.Changes, why)
	}
}

// AsText returns the prompt for a text that the agent would take for a command.
func (p Prompt) AsText() Prompt {
	p.Change(blank+p.Text, "a blank (U+2800) was put before the text, which the agent would otherwise take for a command")
	return p
}

// An InputBox says what an agent's own interface does to a text.
type InputBox struct {
	Longest int
	// Tab is what a tab becomes, if it does not stay one.
	Tab string
	// TrimsStart is set if the white space that a text opens with is dropped.
	TrimsStart bool
}

// Prompt returns the text as the box will pass it on, or why it cannot be typed.
func (b InputBox) Prompt(text string) (Prompt, error) {
	p := Prompt{Text: strings.TrimRightFunc(text, unicode.IsSpace)}
	if p.Text == "" {
		return p, errors.New("the text is empty")
	}
	if len(p.Text) > b.Longest {
		return p, fmt.Errorf("the text has %d bytes and the limit is %d; put it in a file, and name the file", len(p.Text), b.Longest)
	}
	p.Change(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n").Replace(p.Text), "each end of a line was sent as a line feed")
	if b.Tab != "" {
		p.Change(strings.ReplaceAll(p.Text, "\t", b.Tab), fmt.Sprintf("each tab was sent as %d spaces, since the agent's input box keeps none", len(b.Tab)))
	}
	if b.TrimsStart {
		p.Change(strings.TrimSpace(p.Text), "the agent drops the white space that the text starts with")
	}
	return p, CheckRunes(p.Text, func(r rune) bool { return r != '\t' && unicode.IsControl(r) })
}

// CheckRunes refuses a text that has a character which cannot be typed.
func CheckRunes(text string, untypable func(rune) bool) error {
	for number, line := range strings.Split(text, "\n") {
		if i := strings.IndexFunc(line, untypable); i >= 0 {
			return fmt.Errorf("line %d has the character %U, which cannot be typed as text", number+1, []rune(line[i:])[0])
		}
	}
	return nil
}

// CheckRoom refuses a pane in which an agent does not draw its input box whole.
func CheckRoom(terminal Terminal, leastCols, leastRows int) error {
	var cols, rows int
	terminal.Read(func(s *screen.Screen) { cols, rows = s.Size() })
	if cols < leastCols || rows < leastRows {
		return fmt.Errorf("the pane is %d by %d, and the agent's input box needs %d columns and %d rows; make it larger", cols, rows, leastCols, leastRows)
	}
	return nil
}

// CheckSubmitKey refuses to type a prompt that no key would submit.
func CheckSubmitKey(key string) error {
	if key == "" {
		return errors.New("the agent's key bindings have no key that only submits and that berth can press; bind one")
	}
	return nil
}

// Lingering returns a context that ends a moment after ctx does. A prompt that was just
// submitted cannot be called off at once: its hook has yet to let it pass or turn it down.
func Lingering(ctx context.Context) (context.Context, context.CancelFunc) {
	const grace = 400 * time.Millisecond
	lingering, end := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, func() { end(context.Cause(ctx)) }) })
	return lingering, func() { stop(); end(nil) }
}

// Backspace deletes up to so many characters, or placeholders of pastes, before the cursor.
// The keys follow the text in the agent's input, so they do that however late it reads them.
func Backspace(ctx context.Context, terminal Terminal, count int) {
	_ = terminal.Type(ctx, bytes.Repeat(Encode(terminal, "BSpace"), count)) // The next prompt is refused if any text stays.
}

package gemini

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

const (
	longestPrompt = 64 << 10
	// largePaste is the length past which Gemini keeps a paste aside, untouched,
	// and shows a placeholder.
	largePaste = 500
	// pasteGuard is longer than the time after a paste in which Gemini takes Enter for a newline.
	pasteGuard = 60 * time.Millisecond
	// drawLag is how far Gemini's screen may be behind the person's last key.
	drawLag = 500 * time.Millisecond
	// keyTimeout is how long Gemini has to show what a key or a paste did.
	keyTimeout = time.Minute
	// submitTimeout covers Gemini's wait for its servers, and a sign-in.
	submitTimeout = 3 * time.Minute
	// longestGuard ends the attempts to submit, each of which waits twice as long as the one before.
	longestGuard = 4 * time.Second
)

var errShell = errors.New("its input box is in shell mode, and would run the text as a command; send Escape first")

// inputBox describes Gemini's box. A delivery ends once the prompt is in the transcript.
func (t *tui) inputBox() typist.Box {
	return typist.Box{
		State:          draftBox.State,
		SubmitKey:      func() string { return t.keys.submit },
		Paste:          paste,
		ShowTimeout:    keyTimeout,
		ConfirmTimeout: submitTimeout,
		MinCols:        30,
		MinRows:        8,
		MakeReady:      t.makeReady,
		HasText:        func(s *screen.Screen) bool { return readBox(s).hasText },
		BeforeSubmit:   t.runsHooks,
		PressSubmit:    t.enter,
	}
}

func (t *tui) runsHooks(string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.hooked
}

// PreparePrompt implements [agent.Controls]. Even where a text that starts with "/" or "?" is
// no command, Gemini would leave it out of the history as it resumes.
func (*tui) PreparePrompt(text string) (agent.Prompt, error) {
	p, err := agent.InputBox{Longest: longestPrompt, TrimsStart: true}.Prompt(text)
	if err == nil && startsWith(p.Text, ignored) {
		p = p.AsText()
	}
	return p, err
}

// Erase is [agent.Driver.Erase]. Each try to submit may have added a line.
func (t *tui) Erase(ctx context.Context, left agent.FailedPrompt) {
	const added = 20
	if !t.showsBox(ctx, typist.BoxTimeout) {
		return
	}
	text := left.Text
	if input, _ := paste(text); len(input) > largePaste*utf8.UTFMax { // It is one placeholder.
		text = ""
	}
	t.Backspace(ctx, min(len(text), largePaste)+added)
}

// paste returns the input that puts the text in Gemini's box. In a small paste it
// would strip invisible characters, complete a word with "@", and take a last
// backslash and Enter for a newline. Spaces, which it trims, make that a large one.
func paste(text string) ([]byte, error) {
	if strings.ContainsFunc(text, func(r rune) bool { return r == '@' || r == '\\' || unicode.Is(unicode.Cf, r) }) {
		text += strings.Repeat(" ", largePaste)
	}
	return draft.Paste(text), nil
}

// Submit implements [agent.Controls]. It bounds the whole, since makeReady tries for as long as it may.
func (t *tui) Submit(ctx context.Context, text string) error {
	ctx, stop := context.WithTimeoutCause(ctx, submitTimeout, typist.ErrUnconfirmed)
	defer stop()
	defer context.AfterFunc(t.life, stop)()
	return t.Typist.Submit(ctx, text)
}

// awaitEcho types spaces, which Gemini trims, until one shows. While it loads a
// conversation it drops input, though its box may still be on the screen.
func (t *tui) awaitEcho(ctx context.Context) error {
	for !t.echoed {
		if !t.showsBox(ctx, keyTimeout) {
			return typist.ErrBoxGone
		}
		if err := t.terminal.Type(ctx, draft.Paste(" ")); err != nil || ctx.Err() != nil {
			return typist.ErrBoxGone
		}
		_, t.echoed = t.seesBox(ctx, typist.BoxTimeout, func(box inputBox) bool { return !box.empty })
	}
	return nil
}

// enter presses Enter until the box is empty. On a busy machine Gemini may still
// take it for part of the paste, and add a newline, which it trims later. Or it
// drops the key, having drawn the text before its handler knows of it. A command
// has no delivery, and may open a dialog in the box's place.
func (t *tui) enter(ctx context.Context, d *typist.Delivery) error {
	for guard := pasteGuard; guard < longestGuard; guard *= 2 {
		_ = wait.Sleep(ctx, guard)
		// Enter must not reach a dialog that has opened meanwhile.
		box, there := t.seesBox(ctx, typist.BoxTimeout, func(inputBox) bool { return true })
		if !there {
			return typist.ErrBoxGone
		}
		again := false
		moves := func(s *screen.Screen) bool {
			now := readBox(s)
			again = now.hasText && (now.lines > box.lines || now.column == indent && now != box)
			return again || now.empty || d.Ended() || d == nil && !now.found
		}
		if err := agent.Press(ctx, t.terminal, t.keys.submit); err != nil {
			return err
		}
		if !agent.Sees(ctx, t.terminal, typist.BoxTimeout, moves) {
			// If Gemini is only slow, a second Enter could submit the text twice. Home
			// moves the cursor only if the text is still there after the first.
			if !t.showsBox(ctx, typist.BoxTimeout) {
				return nil // The delivery tells whether the prompt was taken.
			}
			if err := agent.Press(ctx, t.terminal, t.keys.home); err != nil {
				return err
			}
			agent.Sees(ctx, t.terminal, keyTimeout, moves)
			if again {
				if err := agent.Press(ctx, t.terminal, t.keys.end); err != nil {
					return err
				}
				t.seesBox(ctx, keyTimeout, func(now inputBox) bool {
					return now.lines > box.lines || now.lines == box.lines && now.column == box.column
				})
			}
		}
		if !again {
			return nil
		}
	}
	return cmp.Or(context.Cause(ctx), agent.ErrNotSubmitted)
}

// makeReady makes sure that the input box is there, is empty, and takes text.
func (t *tui) makeReady(ctx context.Context) error {
	t.mu.Lock()
	since := t.since
	t.mu.Unlock()
	t.AwaitDrawn(ctx, since, drawLag)
	agent.Sees(ctx, t.terminal, keyTimeout, func(s *screen.Screen) bool {
		v := readView(s)
		return v.box || v.frame != ""
	})
	err := t.AwaitEmpty(ctx)
	switch box := agent.Look(t.terminal, readBox); {
	case box.shell:
		return errShell
	case err != nil:
		return err
	case box.normal:
		if err := agent.Press(ctx, t.terminal, "i"); err != nil {
			return err
		}
		if _, inserts := t.seesBox(ctx, keyTimeout, func(box inputBox) bool { return !box.normal }); !inserts {
			return typist.ErrNoBox
		}
	}
	return t.awaitEcho(ctx)
}

// showsBox reports whether the box is there within that time, so that a key would reach nothing else.
func (t *tui) showsBox(ctx context.Context, timeout time.Duration) bool {
	_, there := t.seesBox(ctx, timeout, func(inputBox) bool { return true })
	return there
}

// seesBox returns the box as last seen, and whether it came to hold in time.
func (t *tui) seesBox(
	ctx context.Context, timeout time.Duration, holds func(inputBox) bool,
) (box inputBox, held bool) {
	held = agent.Sees(ctx, t.terminal, timeout, func(s *screen.Screen) bool {
		box = readBox(s)
		return box.found && holds(box)
	})
	return box, held
}

const backspace = "\x7f"

var draftBox = draft.Box{
	State: func(s *screen.Screen) draft.State {
		switch box := readBox(s); {
		case !box.found:
			return draft.Hidden
		case box.empty && !box.shell:
			return draft.Empty
		default:
			return draft.Filled
		}
	},
	Resized: func(s *screen.Screen) bool {
		cols, _ := s.Size()
		text := s.Text(0)
		return slices.ContainsFunc([]string{"─", "▄", "▀"}, func(border string) bool {
			return strings.Contains(text, strings.Repeat(border, cols*3/4))
		})
	},
	Tab: "    ",
	Folds: draft.Folds{
		Placeholder: `\[Pasted Text: (\d+) (lines|chars)(?: #\d+)?\]`,
		Holds: func(match []string, paste string) bool {
			if match[2] == "lines" {
				return match[1] == strconv.Itoa(strings.Count(paste, "\n")+1)
			}
			return match[1] == strconv.Itoa(len(utf16.Encode([]rune(paste))))
		},
	},
	// Gemini puts "@" before a paste that names files. With one more character it names none.
	Inline: func(text string) (input []byte) {
		for _, piece := range draft.Pieces(text) {
			if strings.Contains(piece, "\t") { // It must be remembered as it is.
				input = append(input, draft.Paste(piece)...)
			} else {
				input = append(append(input, draft.Paste(piece+"¤")...), backspace...)
			}
		}
		return input
	},
}

// WriteDraft is [agent.Driver.WriteDraft].
func (t *tui) WriteDraft(ctx context.Context, c *console.Console, d wire.Draft) error {
	if err := t.makeReady(ctx); err != nil {
		return err
	}
	for empty := false; !empty; { // This takes the spaces of awaitEcho back.
		if !t.showsBox(ctx, keyTimeout) || agent.Press(ctx, c, "BSpace") != nil || ctx.Err() != nil {
			return typist.ErrBoxGone
		}
		_, empty = t.seesBox(ctx, drawLag, func(box inputBox) bool { return box.empty })
	}
	return draftBox.Write(ctx, c, d)
}

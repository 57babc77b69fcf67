// Package draft reads the text that a person has left in an agent's input box, and
// puts it in the box of the next launch. It never presses Enter.
package draft

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// reactionTimeout is how long an agent has to show what a key did.
	reactionTimeout = 10 * time.Second
	// menuTimeout is how long a menu has to close.
	menuTimeout = time.Second
	// mostMenus is how many menus may lie on top of each other.
	mostMenus = 3
	// undrawnTime is how long keys may take to show on a busy machine.
	undrawnTime = 3 * time.Second
	// Text beyond these bounds is pasted whole, since a box is slow to take it in pieces.
	longestInline   = 8000
	mostInlineLines = 200
)

var errNoBox = errors.New("the agent does not show its input box")

// ErrHidden refuses to guess whether a box that does not show has a draft.
var ErrHidden = errors.New("the agent shows a screen that berth does not know, and a draft may be behind it")

// ErrImage refuses a draft with a picture, which may have come from the clipboard and be nowhere else.
var ErrImage = errors.New("it has an image, which only this agent holds")

// HasImage reports whether a box's text has the placeholder of an attached image.
func HasImage(text string) bool {
	return regexp.MustCompile(`\[Image\s+(#?\d+|[^\]]+\.\w+)\]`).MatchString(text)
}

// boxRows returns the rows around the cursor, from the one that has the box's pointer at its left edge.
func boxRows(s *screen.Screen) string {
	_, cursor, _ := s.Cursor()
	rows := strings.Split(s.Text(0), "\n")
	top := min(cursor, len(rows)-1)
	for top > 0 && (rows[top] == "" || strings.HasPrefix(rows[top], "  ")) {
		top--
	}
	return strings.Join(rows[top:], "\n")
}

// A State is what a screen shows of an input box.
type State int

// The states.
const (
	Hidden State = iota
	Empty
	Filled
)

// A Box describes an input box that is read from the screen.
type Box struct {
	State func(*screen.Screen) State
	// Resized reports whether the agent has drawn itself at the screen's width. It is needed
	// only if Home and End go to the ends of a row, and not of a wrapped line.
	Resized func(*screen.Screen) bool
	// RedrawsOnResize is set for an agent that garbles a row with marks as it updates a
	// part of it, and draws it right after a resize.
	RedrawsOnResize bool
	// PlacesWords is set for an agent that moves the cursor to each word, and draws no space before it.
	PlacesWords bool
	// Overlay is in the last lines of a view that Esc closes, though it does not say so.
	Overlay string
	// Tab is what the box draws for a tab, if it keeps tabs.
	Tab   string
	Folds Folds
	// Inline returns the input that adds exactly the text to the box, unfolded.
	Inline func(text string) []byte
}

// Read returns the draft in the box.
func (b Box) Read(ctx context.Context, c *console.Console) (wire.Draft, error) {
	recent := time.Since(c.LastTyping()) < undrawnTime
	state, err := b.uncover(ctx, c)
	if err != nil || state == Empty && !recent {
		return wire.Draft{}, err
	}
	if HasImage(agent.Look(c, boxRows)) {
		return wire.Draft{}, ErrImage
	}
	aside := c.Aside()
	text, shell, err := (&reader{box: b, terminal: aside, probes: map[rune]string{}}).read(ctx)
	if err == nil && HasImage(text) { // It was scrolled out of sight.
		err = ErrImage
	}
	if err != nil {
		aside.GiveBack()
		return wire.Draft{}, err
	}
	draft := b.Folds.Unfold(withTabs(text, b.Tab, c.Pastes()), c.Pastes())
	draft.Shell = shell && !draft.Empty()
	return draft, nil
}

// uncover closes the menus that hide the box, and returns its state. It presses no key at any other screen, where
// Esc may accept a dialog or take a prompt back.
func (b Box) uncover(ctx context.Context, c agent.Terminal) (state State, _ error) {
	shown := func(s *screen.Screen) bool {
		state = b.State(s)
		return state != Hidden
	}
	for closed := 0; !agent.Sees(ctx, c, menuTimeout, shown); closed++ {
		if closed == mostMenus || !agent.Look(c, b.showsMenu) {
			if agent.Sees(ctx, c, undrawnTime, shown) {
				break
			}
			return Hidden, ErrHidden
		}
		before := agent.Look(c, allText)
		if err := agent.Press(ctx, c, "Escape"); err != nil {
			return Hidden, err
		}
		// A second Esc must not reach a box that is only slow to show.
		if !agent.Sees(ctx, c, reactionTimeout, func(s *screen.Screen) bool { return allText(s) != before }) {
			return Hidden, ErrHidden
		}
	}
	return state, nil
}

func allText(s *screen.Screen) string { return s.Text(0) }

// showsMenu reports whether the last lines of the screen, which list its keys, say that Esc backs out of it.
func (b Box) showsMenu(s *screen.Screen) bool {
	const hintLines = 4
	lines := slices.DeleteFunc(strings.Split(allText(s), "\n"), func(line string) bool {
		return !strings.ContainsFunc(line, unicode.IsLetter)
	})
	hints := strings.Join(lines[max(len(lines)-hintLines, 0):], " ")
	if b.Overlay != "" && strings.Contains(hints, b.Overlay) {
		return true
	}
	return regexp.MustCompile(`(?i)\besc(ape)?\W+(to\W+)?(go\W+)?(back|cancel|clear|close|dismiss|exit)\b`).
		MatchString(hints)
}

// Write puts a draft in the empty box.
func (b Box) Write(ctx context.Context, c *console.Console, draft wire.Draft) error {
	if !agent.Sees(ctx, c, reactionTimeout, func(s *screen.Screen) bool { return b.State(s) != Hidden }) {
		return errNoBox
	}
	if draft.Empty() {
		return nil
	}
	filled := func(s *screen.Screen) bool { return b.State(s) == Filled }
	if draft.Shell {
		if err := c.TypeForPerson(ctx, []byte("!")); err != nil {
			return err
		}
		agent.Sees(ctx, c, reactionTimeout, filled)
	}
	for _, part := range draft.Parts {
		text := Typable(part.Text)
		input := Paste(text)
		if !part.Folded && len(text) <= longestInline && strings.Count(text, "\n") <= mostInlineLines {
			input = b.Inline(text)
		}
		if err := c.TypeForPerson(ctx, input); err != nil {
			return err
		}
	}
	agent.Sees(ctx, c, reactionTimeout, filled)
	return nil
}

// Paste returns the input of a terminal into which the text is pasted.
func Paste(text string) []byte { return []byte(console.PasteStart + text + console.PasteEnd) }

// Typable drops the control characters, with which a text could end its paste and press keys.
func Typable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// Pieces splits a text into pastes that no box folds: a line each, or a part of a long line.
func Pieces(text string) (pieces []string) {
	const longest = 200
	for line := range strings.Lines(text) {
		for piece := range slices.Chunk([]rune(line), longest) {
			pieces = append(pieces, string(piece))
		}
	}
	return pieces
}

// withTabs gives the pasted lines of a text their tabs back. No key types one.
func withTabs(text, drawn string, pastes []console.Paste) string {
	if drawn == "" {
		return text
	}
	for _, paste := range slices.Backward(pastes) {
		lines := strings.Split(paste.Text, "\n")
		// A short line may be the start of a longer one, which is indented further.
		slices.SortStableFunc(lines, func(a, b string) int { return len(b) - len(a) })
		for _, line := range lines {
			if strings.Contains(line, "\t") && strings.TrimSpace(line) != "" {
				text = strings.Replace(text, strings.ReplaceAll(line, "\t", drawn), line, 1)
			}
		}
	}
	return text
}

// Folds describes the placeholders that a box shows for long pastes.
type Folds struct {
	// Placeholder is a regular expression. It is compiled on use, so that it costs nothing at start.
	Placeholder string
	// Holds reports whether the placeholder with those submatches can stand for the paste.
	Holds func(match []string, paste string) bool
}

// Unfold returns the draft of a box's text, with each placeholder's paste in its place.
// One whose paste is not known stays as it is.
func (f Folds) Unfold(text string, pastes []console.Paste) (draft wire.Draft) {
	pastes = slices.Clone(pastes)
	add := func(part wire.DraftPart) {
		if part.Text != "" {
			draft.Parts = slices.Insert(draft.Parts, 0, part)
		}
	}
	for _, at := range slices.Backward(regexp.MustCompile(f.Placeholder).FindAllStringIndex(text, -1)) {
		i := f.pasteOf(text[at[0]:at[1]], pastes)
		if i < 0 {
			continue
		}
		add(wire.DraftPart{Text: text[at[1]:]})
		add(wire.DraftPart{Text: pastes[i].Text, Folded: true})
		text, pastes = text[:at[0]], slices.Delete(pastes, i, i+1)
	}
	add(wire.DraftPart{Text: text})
	return draft
}

// pasteOf finds the latest paste that fits a placeholder, or returns -1. It prefers
// one before which the placeholder was not on the screen yet.
func (f Folds) pasteOf(placeholder string, pastes []console.Paste) int {
	pattern := regexp.MustCompile(f.Placeholder)
	found, match := -1, pattern.FindStringSubmatch(placeholder)
	for i, paste := range slices.Backward(pastes) {
		if !f.Holds(match, paste.Text) {
			continue
		}
		if !slices.Contains(pattern.FindAllString(paste.Before, -1), placeholder) {
			return i
		}
		found = max(found, i)
	}
	return found
}

package claude

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
)

const (
	// pointer starts the input box, and marks the chosen line of a dialog. A
	// terminal without Unicode gets plainPointer.
	pointer, plainPointer = "❯", ">"
	// shellPointer starts the box in the mode that runs a command.
	shellPointer = "!"
	rule         = "─"
	// indent is the width of the pointer and the space after it.
	indent = 2
)

// An inputBox is Claude's prompt: lines between two rules, with the cursor in them.
type inputBox struct {
	// text leaves out the faint suggestion that an empty box may show.
	text string
	// atStart is set when the box has one line, and the cursor is at its start.
	atStart bool
	shell   bool
}

// readBox finds a box that takes a prompt.
func readBox(s *screen.Screen) (box inputBox, found bool) {
	return readBoxOpenedBy(s, pointer, plainPointer)
}

func readBoxOpenedBy(s *screen.Screen, pointers ...string) (box inputBox, found bool) {
	x, y, _ := s.Cursor()
	_, rows := s.Size()
	opens := func(y int) string { return s.Row(y)[0].Text }
	top, bottom := y, y
	for top > 0 && opens(top) == " " {
		top--
	}
	for bottom++; bottom < rows && opens(bottom) == " "; {
		bottom++
	}
	// A tall draft scrolls its pointer away, and the upper rule says so.
	scrolled := top < y && opens(top) == rule && strings.Contains(agent.TextOf(s.Row(top)), "↑")
	if scrolled {
		top++
	}
	// In a low pane, it also pushes the lower rule off the screen.
	if top == 0 || opens(top-1) != rule || bottom < rows && opens(bottom) != rule || x < indent ||
		!scrolled && !slices.Contains(pointers, opens(top)) {
		return box, false
	}
	box.shell = opens(top) == shellPointer
	box.atStart = !scrolled && bottom == top+1 && x == indent
	for y := top; y < bottom; y++ {
		cells := s.Row(y)[indent:]
		// The cursor is drawn over the suggestion's first letter.
		if box.atStart && len(cells) > 1 && (cells[0].Faint || cells[1].Faint) {
			break
		}
		box.text += agent.TextOf(cells) + "\n"
	}
	box.text = strings.TrimSpace(box.text)
	return box, true
}

// followMode notes the permission mode as it shows, until ctx ends. No hook tells of a
// change between two turns, and before the first turn no transcript does.
func (t *tui) followMode(ctx context.Context) {
	for mode := range agent.Watch(ctx, t.terminal, agent.Look(t.terminal, readMode), readMode) {
		if mode != "" {
			t.pane.UpdateConversation(func(c *launchspec.Conversation) { c.PermissionMode = mode })
		}
	}
}

// modeNames has the first word of each mode on the screen, and its name in hooks and flags.
var modeNames = map[string]string{
	"manual": "default", "plan": "plan", "accept": "acceptEdits", "auto": "auto", "bypass": "bypassPermissions",
	"don't": "dontAsk",
}

// readMode reads only below the input box, where the model cannot write.
func readMode(s *screen.Screen) string {
	if _, found := readBox(s); !found {
		return ""
	}
	_, cursor, _ := s.Cursor()
	_, rows := s.Size()
	for y := rows - 1; y > cursor && s.Row(y)[0].Text != rule; y-- {
		if words := strings.Fields(agent.TextOf(s.Row(y))); len(words) > 1 && strings.Trim(words[0], "⏸⏵") == "" {
			return modeNames[words[1]]
		}
	}
	return ""
}

var retryLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[^ ⏺●❯>] (.+?) · retrying in \d`)
})

// readRetry returns the reason in a row such as "✻ API error · retrying in 16s · attempt 1/10".
func readRetry(s *screen.Screen) string {
	_, cursor, _ := s.Cursor()
	const rowsAboveBox = 8
	for y := cursor - 1; y >= max(cursor-rowsAboveBox, 0); y-- {
		if s.Row(y)[0].Text == " " {
			continue
		}
		if match := retryLine().FindStringSubmatch(agent.TextOf(s.Row(y))); match != nil {
			return match[1]
		}
	}
	return ""
}

package claude

import (
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/screen"
)

const (
	// pointer opens the input box, and marks the chosen line of a dialog. A
	// terminal without Unicode gets plainPointer.
	pointer, plainPointer = "❯", ">"
	// shellPointer opens the box in the mode that runs a command.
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
	scrolled := top < y && opens(top) == rule && strings.Contains(textOf(s.Row(top)), "↑")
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
		box.text += textOf(cells) + "\n"
	}
	box.text = strings.TrimSpace(box.text)
	return box, true
}

func textOf(cells []screen.Cell) string {
	var text strings.Builder
	for _, cell := range cells {
		text.WriteString(cell.Text)
	}
	return text.String()
}

package gemini

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
)

const (
	// indent is where the input box's text starts, after " > ".
	indent = 3
	// statusRows is how far above the box the spinner and the mode may be.
	statusRows = 6
)

// A view is what Gemini's screen and title say of its state.
type view struct {
	busy, box bool
	// resting is set if the title says that Gemini is ready.
	resting bool
	// compressing is set during /compress, for which Gemini does not count itself busy.
	compressing bool
	// frame has the rows of a dialog that has taken the box's place.
	frame string
	// retry is why Gemini waits to ask the model again.
	retry string
	// mode is the approval mode as ACP names it too, if that shows.
	mode string
}

func readView(s *screen.Screen) (v view) {
	box := readBox(s)
	v.box = box.found
	if !box.found {
		v.frame = readFrame(s)
	}
	if strings.IndexFunc(strings.TrimLeft(v.frame, frameTop+" \n"), isSpinner) == 0 { // It waits, and asks nothing.
		v.frame = ""
	}
	spins := false
	for y := box.top - 1; box.found && y >= max(box.top-statusRows, 0); y-- {
		line := strings.TrimSpace(rowText(s, y))
		spins = spins || strings.Contains(line, "(esc to cancel, ") || strings.IndexFunc(line, isSpinner) == 0
		v.retry = cmp.Or(v.retry, retryIn(line))
		if v.mode == "" { // The model's own rows start further in.
			v.mode = modeOf(strings.TrimPrefix(rowText(s, y), " "))
		}
	}
	for y := box.top - 1; box.found && y >= max(box.top-2*statusRows, 0); y-- { // It is above the status rows.
		line := strings.TrimRight(rowText(s, y), " ")
		if strings.IndexFunc(line, isSpinner) == 0 && strings.HasSuffix(line, " Compressing chat history") {
			v.compressing = true
		}
	}
	// The person may have turned the title off. With the box there, "Action
	// Required" only means that a command has been silent for a while.
	switch title := s.Title(); {
	case strings.HasPrefix(title, "◇"):
		v.resting = true
	case startsWith(title, []string{"✦", "⏲", "✋"}):
		v.busy = true
	default:
		v.busy = spins || parseDialog(v.frame).kind != ""
	}
	return v
}

// known reports whether the screen is one that berth can read.
func (v view) known() bool { return v.box || v.frame != "" || v.busy || v.resting }

func isSpinner(r rune) bool { return unicode.Is(unicode.Braille, r) }

// retryIn returns the reason in a spinner's row that tells of a retry.
func retryIn(line string) string {
	mark, words, _ := strings.Cut(line, " ")
	for _, reason := range []string{"Rate limit reached", "Trying to reach", "This is taking a bit longer"} {
		if strings.HasPrefix(words, reason) && strings.IndexFunc(mark, isSpinner) == 0 {
			return strings.Replace(reason, "to reach", "to reach the model", 1)
		}
	}
	return ""
}

func modeOf(line string) string {
	switch {
	case strings.HasPrefix(line, "YOLO "):
		return "yolo"
	case strings.HasPrefix(line, "auto-accept edits "):
		return "autoEdit"
	case strings.HasPrefix(line, "plan ") && strings.Contains(line, " to manual"):
		return "plan"
	case strings.HasPrefix(line, "Shift+Tab to accept edits"):
		return "default"
	default:
		return ""
	}
}

// An inputBox is Gemini's prompt, which has the cursor while it takes keys.
type inputBox struct {
	found bool
	// top is its first row, and the cursor is that many lines below, in that column.
	top, lines, column int
	// An empty box shows a hint. One that has only spaces is neither of these.
	empty, hasText bool
	// shell is set in shell mode, and normal in vim's mode of that name.
	shell, normal bool
}

func readBox(s *screen.Screen) (box inputBox) {
	x, y, _ := s.Cursor()
	if x < indent {
		return inputBox{}
	}
	for box.top = y; box.top > 0 && strings.HasPrefix(rowText(s, box.top), "   "); {
		box.top--
	}
	first := rowText(s, box.top)
	box.shell = strings.HasPrefix(first, " ! ")
	if !box.shell && !strings.HasPrefix(first, " > ") && !strings.HasPrefix(first, " * ") {
		return inputBox{}
	}
	var text string
	for row := box.top; row <= y; row++ {
		text += strings.TrimSpace(rowText(s, row)[indent:])
	}
	box.found, box.lines, box.column = true, y-box.top, x
	box.empty = box.lines == 0 && x == indent &&
		startsWith(text, []string{"Type your ", "Press 'i' for ", "Press 'Esc' for "})
	box.normal = box.empty && strings.HasPrefix(text, "Press 'i'")
	box.hasText = !box.empty && text != ""
	return box
}

func rowText(s *screen.Screen, y int) string { return agent.TextOf(s.Row(y)) }

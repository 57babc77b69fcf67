package codex

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
)

const (
	// pointer starts the input box, and marks the chosen line of a dialog.
	pointer = "›"
	// indent is the width of the pointer and the space after it.
	indent = 2
)

// readBox goes up from the cursor to the box's first line. An empty box shows a faint hint.
func readBox(s *screen.Screen) draft.State {
	x, y, visible := s.Cursor()
	top := y
	for top > 0 && s.Row(top)[0].Text == " " {
		top--
	}
	switch row := s.Row(top); {
	case !visible || x < indent || !slices.Contains([]string{pointer, "»", "!"}, row[0].Text):
		return draft.Hidden
	case top == y && x == indent && row[indent].Faint && row[0].Text != "!":
		return draft.Empty
	default:
		return draft.Filled
	}
}

// belowBox returns the lines below the input box's cursor, where the model cannot write.
func belowBox(s *screen.Screen) (lines []string) {
	_, height := s.Size()
	if _, cursor, _ := s.Cursor(); readBox(s) != draft.Hidden {
		for y := cursor + 1; y < height; y++ {
			lines = append(lines, line(s.Row(y)).text())
		}
	}
	return lines
}

// offersEscape reports whether the last lines of the screen, which list its keys, say that Esc backs out of it.
func offersEscape(s *screen.Screen) bool {
	lines := strings.Split(strings.TrimSpace(s.Text(0)), "\n")
	hints := flatten(strings.Join(lines[max(len(lines)-2, 0):], " "))
	return regexp.MustCompile(`\besc (to )?(go )?(back|cancel|close|dismiss|interrupt|skip)\b`).MatchString(hints)
}

// readRetry returns the reason under a row such as "• Reconnecting... 1/5 (5s • esc to interrupt)".
func readRetry(s *screen.Screen) string {
	_, below, found := strings.Cut(s.Text(0), " Reconnecting... ")
	status, below, _ := strings.Cut(below, "\n")
	if !found || !strings.Contains(status, " • ") {
		return ""
	}
	below, _, _ = strings.Cut(below, "\n\n")
	if reason, given := strings.CutPrefix(strings.Join(strings.Fields(below), " "), "└ "); given {
		return reason
	}
	return "Reconnecting"
}

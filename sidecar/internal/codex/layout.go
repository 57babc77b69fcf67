package codex

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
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

// A dialog is a question with numbered options.
type dialog struct {
	question string
	agent.Dialog
}

// dialogTitles has the starts of the known titles of dialogs.
var dialogTitles = []string{
	"Would you like to ", "Do you want to ", "Allow ", "Trust this folder?", "Hooks need review", "Update available",
	"Question ",
}

// readDialog returns a dialog without a question if none shows.
func readDialog(s *screen.Screen) (d dialog) {
	lines := strings.Split(s.Text(0), "\n")
	first := firstOption(lines)
	if first < 0 {
		return d
	}
	d.Dialog = readOptions(lines[first:])
	var asked []string
	for _, line := range slices.Backward(lines[:first]) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "Environment: ") {
			asked = append(asked, line)
		}
		if slices.ContainsFunc(dialogTitles, func(title string) bool { return strings.HasPrefix(line, title) }) {
			slices.Reverse(asked)
			d.question = fmt.Sprintf("%.1000s", strings.Join(asked, " "))
			return d
		}
	}
	d.question = cmp.Or(asked...) // Without a known title, it is the line above the options.
	return d
}

// firstOption returns the line of option 1, or -1 if the last pointer is the input box's.
func firstOption(lines []string) int {
	pointed := false
	for i, line := range slices.Backward(lines) {
		number, _, chosen := readOption(line)
		if chosen && number == "" && !pointed {
			break
		}
		pointed = pointed || chosen
		if pointed && number == "1" {
			return i
		}
	}
	return -1
}

// readOptions reads up to the first blank line. Two spaces part a label from its explanation.
func readOptions(lines []string) (d agent.Dialog) {
	for _, line := range lines {
		number, label, chosen := readOption(line)
		switch last := len(d.Options) - 1; {
		case label == "":
			return d
		case number == strconv.Itoa(last+2):
			if name, explanation, explained := strings.Cut(label, "  "); explained {
				label = name + "  " + strings.TrimSpace(explanation)
			}
			d.Options = append(d.Options, label)
		case last >= 0:
			d.Options[last] += " " + label
		}
		if chosen {
			d.Chosen = len(d.Options) - 1
		}
	}
	return d
}

// readOption splits a line such as "› 1. Yes". Without a number, the label is the whole line.
func readOption(line string) (number, label string, chosen bool) {
	line, chosen = strings.CutPrefix(strings.TrimSpace(line), pointer+" ")
	number, label, numbered := strings.Cut(line, ". ")
	if !numbered || number == "" || strings.Trim(number, "0123456789") != "" {
		return "", line, chosen
	}
	return number, label, chosen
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

// showsSignIn reports whether Codex asks how to sign in, of which it sends no report.
func showsSignIn(s *screen.Screen) bool {
	text := s.Text(0)
	return strings.Contains(text, "Welcome to Codex,") && strings.Contains(text, "Sign in ")
}

package codex

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/screen"
)

const (
	// pointer opens the input box, and marks the chosen line of a dialog.
	pointer = "›"
	// indent is the width of the pointer and the space after it.
	indent = 2
)

// A box is the state of Codex's input box.
type box int

const (
	noBox box = iota
	emptyBox
	filledBox
)

// readBox goes up from the cursor to the box's first line. An empty box shows a faint hint.
func readBox(s *screen.Screen) box {
	x, y, visible := s.Cursor()
	top := y
	for top > 0 && s.Row(top)[0].Text == " " {
		top--
	}
	switch row := s.Row(top); {
	case !visible || x < indent || !slices.Contains([]string{pointer, "»", "!"}, row[0].Text):
		return noBox
	case top == y && x == indent && row[indent].Faint && row[0].Text != "!":
		return emptyBox
	default:
		return filledBox
	}
}

// A dialog is a question with numbered options.
type dialog struct {
	question string
	// first is the first option, such as "1. Yes, proceed (y)", and onFirst is set
	// while that is the chosen one.
	first   string
	onFirst bool
}

// dialogTitles open the dialogs whose titles are known.
var dialogTitles = []string{"Would you like to ", "Do you want to ", "Allow ", "Trust this folder?", "Hooks need review", "Update available", "Question "}

func readDialog(s *screen.Screen) (d dialog, found bool) {
	lines := strings.Split(s.Text(0), "\n")
	var asked []string
	for _, line := range slices.Backward(lines) {
		option, chosen := strings.CutPrefix(strings.TrimSpace(line), pointer+" ")
		switch {
		case d.first == "":
			if found = found || chosen && isNumbered(option); found && strings.HasPrefix(option, "1. ") {
				d.first, d.onFirst = option, chosen
			} else if chosen && !found {
				return d, false // The last pointer is the input box's.
			}
			continue
		case option != "" && !strings.HasPrefix(option, "Environment: "):
			asked = append(asked, option)
		}
		if slices.ContainsFunc(dialogTitles, func(title string) bool { return strings.HasPrefix(option, title) }) {
			slices.Reverse(asked)
			d.question = fmt.Sprintf("%.1000s", strings.Join(asked, " "))
			return d, true
		}
	}
	if len(asked) > 0 {
		d.question = asked[0]
	}
	return d, d.question != ""
}

func isNumbered(option string) bool {
	number, _, ok := strings.Cut(option, ". ")
	return ok && number != "" && strings.Trim(number, "0123456789") == ""
}

// allows reports whether the first option is a plain yes.
func (d dialog) allows() bool {
	return slices.ContainsFunc([]string{"1. Yes", "1. Allow", "1. Trust and continue"}, func(yes string) bool { return strings.HasPrefix(d.first, yes) })
}

// showsSignIn reports whether Codex asks how to sign in, of which it sends no report.
func showsSignIn(s *screen.Screen) bool {
	text := s.Text(0)
	return strings.Contains(text, "Welcome to Codex,") && strings.Contains(text, "Sign in ")
}

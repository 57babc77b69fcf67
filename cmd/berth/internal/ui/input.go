package ui

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/clipperhouse/displaywidth"
)

// An Input is a line being typed. Bubbles has one, but its clipboard package
// searches PATH at the start of every command that links it.
type Input struct {
	Label string
	// Before and After are the text on each side of the cursor.
	Before, After string
	// Changed, if set, hears of each edit, and Closed of Enter or Esc.
	Changed func(text string)
	Closed  func(text string, entered bool) tea.Cmd
}

// Text returns what was typed.
func (in *Input) Text() string { return in.Before + in.After }

// Insert keeps a paste's lines, which terminals send with carriage returns.
func (in *Input) Insert(text string) {
	in.Before += strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if in.Changed != nil {
		in.Changed(in.Text())
	}
}

// Press takes a key. After Enter or Esc the input is closed, and Closed has run.
func (in *Input) Press(key tea.KeyPressMsg) (work tea.Cmd, closed bool) {
	previous, next, typed := "", "", ""
	for clusters := displaywidth.StringGraphemes(in.Before); clusters.Next(); {
		previous = clusters.Value()
	}
	if clusters := displaywidth.StringGraphemes(in.After); clusters.Next() {
		next = clusters.Value()
	}
	switch name := key.Keystroke(); name {
	case "enter", "esc", "ctrl+c":
		return in.Closed(in.Text(), name == "enter"), true
	case "left", "ctrl+b":
		in.Before, in.After = strings.TrimSuffix(in.Before, previous), previous+in.After
	case "right", "ctrl+f":
		in.Before, in.After = in.Before+next, in.After[len(next):]
	case "home", "ctrl+a":
		in.Before, in.After = "", in.Text()
	case "end", "ctrl+e":
		in.Before, in.After = in.Text(), ""
	case "backspace", "shift+backspace", "ctrl+h":
		in.Before = strings.TrimSuffix(in.Before, previous)
	case "delete", "ctrl+d":
		in.After = in.After[len(next):]
	case "ctrl+w", "alt+backspace":
		in.Before = strings.TrimRightFunc(strings.TrimRightFunc(in.Before, unicode.IsSpace), func(r rune) bool { return !unicode.IsSpace(r) })
	case "ctrl+u":
		in.Before = ""
	case "ctrl+k":
		in.After = ""
	case "ctrl+j", "shift+enter", "alt+enter":
		typed = "\n"
	default:
		typed = key.Text
	}
	in.Insert(typed)
	return nil, false
}

// Draw returns the line, scrolled to keep the cursor in view, and its column.
func (in *Input) Draw(t Theme, width int) (l Line, cursor int) {
	show := func(text string) Line { return Plain.Of(strings.ReplaceAll(text, "\n", "↵")) }
	l = Join(Blanks(2), Bold.And(t.Accent).Of(in.Label).Shorten(width/3), t.Accent.Of(" › "))
	before, after := show(in.Before), show(in.After)
	room := width - l.Width() - 1
	l = slices.Concat(l, before.Tail(min(before.Width(), room-min(after.Width(), room/3))))
	return Join(l, after).Fit(width), max(min(l.Width(), width-1), 0)
}

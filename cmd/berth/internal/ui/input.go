package ui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/sidecar/lineedit"
)

// indent is the room to the left of an input.
const indent = 2

// An Input is a line that is being typed.
type Input struct {
	// Changed, if set, is called after each edit.
	Changed func(text string)

	label  string
	editor lineedit.Editor
	closed func(text string, entered bool) tea.Cmd
}

// NewInput returns an input that holds text. Enter and Esc call closed.
func NewInput(label, text string, closed func(text string, entered bool) tea.Cmd) *Input {
	return &Input{label: label, editor: lineedit.Editor{Text: text, Cursor: len(text), OneLine: true}, closed: closed}
}

// Text returns what was typed.
func (in *Input) Text() string { return in.editor.Text }

// Insert adds text. It keeps the lines of a paste, which terminals end with carriage returns.
func (in *Input) Insert(text string) {
	in.editor.Insert(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	if in.Changed != nil {
		in.Changed(in.Text())
	}
}

// Press acts on a key, and reports whether that closed the input.
func (in *Input) Press(key tea.KeyPressMsg) (work tea.Cmd, closed bool) {
	name := key.Keystroke()
	switch name {
	case "enter", "esc", "ctrl+c":
		return in.closed(in.Text(), name == "enter"), true
	case "alt+backspace": // Here it deletes back to a space, and not only to punctuation.
		name = "ctrl+w"
	}
	if in.editor.Press(name) {
		key.Text = ""
	}
	in.Insert(key.Text)
	return nil, false
}

// Draw returns the line, scrolled to keep the cursor in view, and its column.
func (in *Input) Draw(t Theme, width int) (l Line, cursor int) {
	l, before, after := in.parts(t, width/3)
	l = Join(Blanks(indent), l)
	room := width - l.Width() - 1
	l = slices.Concat(l, before.Tail(min(before.Width(), room-min(after.Width(), room/3))))
	return Join(l, after).Fit(width), max(min(l.Width(), width-1), 0)
}

// DrawRows is like [Input.Draw], but goes on in further rows, up to that many. It returns the cursor's place in them.
func (in *Input) DrawRows(t Theme, width, most int) (rows []Line, x, y int) {
	label, before, after := in.parts(t, width*2/3)
	text := Plain.Of(before[0].Text + after[0].Text)  // As one span, it wraps alike wherever the cursor is.
	rows = Join(label, text).Wrap(width - indent - 1) // The cursor needs a cell after a full row.
	for x = label.Width() + before.Width(); y < len(rows)-1 && x >= rows[y].Width(); y++ {
		x -= rows[y].Width()
	}
	first := max(y+1-most, 0)
	return Hang(Blanks(indent), rows[first:min(first+most, len(rows))], width), indent + x, y - first
}

// parts returns the label, and the text on each side of the cursor.
func (in *Input) parts(t Theme, labelWidth int) (label, before, after Line) {
	show := func(text string) Line { return Plain.Of(strings.ReplaceAll(text, "\n", "↵")) }
	label = Join(Bold.And(t.Accent).Of(in.label).Shorten(labelWidth), t.Accent.Of(" › "))
	return label, show(in.Text()[:in.editor.Cursor]), show(in.Text()[in.editor.Cursor:])
}

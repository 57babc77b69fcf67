package ui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/sidecar/lineedit"
)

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
	room := width - l.Width() - 1
	l = slices.Concat(l, before.Tail(min(before.Width(), room-min(after.Width(), room/3))))
	return Join(l, after).Fit(width), max(min(l.Width(), width-1), 0)
}

// DrawRows is like [Input.Draw], but goes on in further rows, up to that many. It returns the cursor's place in them.
func (in *Input) DrawRows(t Theme, width, most int) (rows []Line, x, y int) {
	label, before, after := in.parts(t, width*2/3)
	fill := func(l Line) (last Line) {
		for {
			row, rest := l.Split(max(width-1, 2)) // The cursor needs a cell after a full row.
			if rest == nil {
				return row
			}
			rows, l = append(rows, row), rest
		}
	}
	last := fill(Join(label, before))
	x, y = last.Width(), len(rows)
	last = fill(Join(last, after))
	first := max(y+1-most, 0)
	return append(rows, last)[first:min(first+most, len(rows)+1)], x, y - first
}

// parts returns the label, and the text on each side of the cursor.
func (in *Input) parts(t Theme, labelWidth int) (label, before, after Line) {
	show := func(text string) Line { return Plain.Of(strings.ReplaceAll(text, "\n", "↵")) }
	label = Join(Blanks(2), Bold.And(t.Accent).Of(in.label).Shorten(labelWidth), t.Accent.Of(" › "))
	return label, show(in.Text()[:in.editor.Cursor]), show(in.Text()[in.editor.Cursor:])
}

package review

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/clipperhouse/displaywidth"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar/lineedit"
)

// longestComment is in bytes. It leaves room for others in the shortest prompt that an agent takes.
const longestComment = 32 << 10

// An editor is a comment that is being typed.
type editor struct {
	lineedit.Editor
	// stored is the comment as it is on disk, and original its text when the editor opened.
	stored   comment
	original string
}

func newEditor(c comment) *editor {
	e := &editor{stored: c, original: c.Text}
	e.Set(c.Text)
	return e
}

// insert adds text. It keeps the lines of a paste, which terminals end with carriage returns.
func (e *editor) insert(text string) error {
	if len(e.Text)+len(text) > longestComment {
		return fmt.Errorf("a comment may have %d KiB; put a longer text in a file, and name it", longestComment>>10)
	}
	e.Insert(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(storable(text)))
	return nil
}

func (e *editor) press(key tea.KeyPressMsg) error {
	switch name := key.Keystroke(); {
	case name == "up" || name == "down":
		e.changeLine(name == "down")
	case !e.Press(name):
		return e.insert(key.Text)
	}
	return nil
}

// changeLine moves to the end of the line before or after the cursor's.
func (e *editor) changeLine(down bool) {
	for _, key := range map[bool][]string{false: {"home", "left"}, true: {"end", "right", "end"}}[down] {
		e.Press(key)
	}
}

// draw returns at most height rows around the cursor, and the cursor's place in them.
func (e *editor) draw(t palette, indent, width, height int) (lines []ui.Line, cursor *tea.Cursor) {
	indent = min(indent, width/3)
	edge := ui.Join(ui.Blanks(indent), t.Accent.Of("┃ "))
	room := max(width-edge.Width()-1, 2)
	clean := func(text string) string { return ui.Clean(strings.ReplaceAll(text, "\t", "    ")) }
	start := 0
	for paragraph := range strings.SplitSeq(e.Text, "\n") {
		// before is the number of cells of this paragraph before the cursor, or -1 if that is elsewhere.
		before := -1
		if start <= e.Cursor && e.Cursor <= start+len(paragraph) {
			before = displaywidth.String(clean(e.Text[start:e.Cursor]))
		}
		for _, l := range ui.Plain.Of(clean(paragraph)).Wrap(room) {
			if before >= 0 {
				cursor = tea.NewCursor(edge.Width()+min(before, room), len(lines))
			}
			lines, before = append(lines, ui.Join(edge, l)), before-l.Width()
		}
		start += len(paragraph) + 1
	}
	if e.Text == "" {
		lines[0] = ui.Join(edge, t.Muted.Of("Write a comment"))
	}
	first := max(cursor.Y-height+1, 0)
	cursor.Y -= first
	return lines[first:min(first+height, len(lines))], cursor
}

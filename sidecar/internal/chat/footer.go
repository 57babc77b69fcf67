package chat

import (
	"fmt"

	"github.com/clipperhouse/displaywidth"

	"github.com/berth/berth/sidecar/lineedit"
)

// Each mark is as wide as indent.
const (
	promptMark   = "> "
	toolMark     = "• "
	questionMark = "? "
	answerMark   = "» "
	noteMark     = "! "
	indent       = "  "
)

// A footer is the rows that are still drawn again, and the cursor's place in them.
type footer struct {
	rows []row
	x, y int
}

// footer lays out the end of the agent's text, the status and the draft. It
// must fit the terminal, because a row that has scrolled off cannot be erased.
func (v *View) footer() footer {
	rows := v.unfinished()
	if len(rows) > 0 || !v.afterBlank {
		rows = append(rows, nil)
	}
	if v.asked == nil {
		rows = append(rows, v.menu.rows(v.draft.Text)...)
	}
	rows = append(rows, v.status()...)
	line, mark := &v.draft, promptMark
	if v.asked != nil && v.asked.focused {
		line, mark = &v.asked.answer, answerMark
	}
	text := line.Text
	spans := lineedit.Wrap(text, v.draftWidth())
	at := spanAt(spans, line.Cursor)
	room := max(1, min(len(spans), v.canvas.rows/2))
	rows = rows[max(0, len(rows)+room-v.canvas.rows):]
	first := max(0, min(at-room/2, len(spans)-room))
	f := footer{
		x: len(indent) + displaywidth.String(expandTabs(text[spans[at].Start:line.Cursor])),
		y: len(rows) + at - first,
	}
	if first > 0 {
		mark = "… "
	}
	for _, s := range spans[first:min(first+room, len(spans))] {
		rows = append(rows, row{{accent, mark}, {plain, s.Of(text)}})
		mark = indent
	}
	f.rows = rows
	return f
}

func (v *View) draftWidth() int { return v.canvas.width() - len(indent) }

// status returns the rows above the input line. They have no spinner, which would keep the pane from being quiet.
func (v *View) status() []row {
	switch {
	case v.asked != nil:
		return v.asked.status(v.canvas.width())
	case v.working && len(v.queued) > 0:
		return []row{{{faint, fmt.Sprintf("Working… (%d queued; Esc interrupts)", len(v.queued))}}}
	case v.working:
		return []row{{{faint, "Working… (Esc interrupts)"}}}
	default:
		return nil
	}
}

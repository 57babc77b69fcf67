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
	var rows []row
	if v.unfinished != "" {
		rows = append(rows, row{{plain, expandTabs(v.unfinished)}})
	}
	if v.unfinished != "" || !v.afterBlank {
		rows = append(rows, nil)
	}
	if status := v.status(); status != nil {
		rows = append(rows, status)
	}
	rows = rows[max(0, len(rows)-v.canvas.rows+1):]

	text := v.draft.Text
	spans := lineedit.Wrap(text, v.draftWidth())
	at := spanAt(spans, v.draft.Cursor)
	room := max(1, min(v.canvas.rows-len(rows), v.canvas.rows/2))
	first := max(0, min(at-room/2, len(spans)-room))
	f := footer{
		x: len(indent) + displaywidth.String(expandTabs(text[spans[at].Start:v.draft.Cursor])),
		y: len(rows) + at - first,
	}
	mark := promptMark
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

// status returns the status row. It has no spinner, which would keep the pane from ever being quiet.
func (v *View) status() row {
	ask := "Allow? [y/n]"
	if v.options > 0 {
		ask = fmt.Sprintf("Which? [1-%d, or n to deny]", v.options)
	}
	switch {
	case v.asking && v.questionScrolled: // It must not seem to be about the call just above.
		return row{{warning, ask + " "}, {plain, v.question}}
	case v.asking:
		return row{{warning, ask}}
	case v.working && len(v.queued) > 0:
		return row{{faint, fmt.Sprintf("Working… (%d queued; Esc interrupts)", len(v.queued))}}
	case v.working:
		return row{{faint, "Working… (Esc interrupts)"}}
	default:
		return nil
	}
}

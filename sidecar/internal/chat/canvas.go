package chat

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"
)

const (
	pasteOn, pasteOff = "\x1b[?2004h", "\x1b[?2004l"
	// Between these a terminal shows nothing, so that a frame does not flicker.
	frameStart, frameEnd = "\x1b[?2026h", "\x1b[?2026l"
	eraseRow             = "\x1b[2K"
	eraseRest            = "\x1b[J"
)

// A style is the parameters of an SGR sequence.
type style string

// The colours are from the fixed part of the palette, and readable on both light and dark backgrounds.
const (
	plain   style = ""
	bold    style = "1"
	faint   style = "2"
	accent  style = "38;5;32"
	warning style = "1;38;5;166"
	added   style = "38;5;29"
	removed style = "38;5;167"
)

// A row is a line of the terminal, in pieces of one style each.
type row []piece

type piece struct {
	style style
	text  string
}

// text leaves out the blanks at the end, as the canvas does: terminals differ
// in whether those count when they reflow.
func (r row) text() string {
	var text strings.Builder
	for _, p := range r {
		text.WriteString(p.text)
	}
	return strings.TrimRight(text.String(), " ")
}

// A canvas writes finished rows above a footer, which it replaces.
type canvas struct {
	out        io.Writer
	colour     bool
	cols, rows int

	// finished holds the rows that the next draw writes once and never changes.
	finished []byte
	// paused is set while other rows may still be put before those.
	paused bool
	// shown is the footer on the terminal, whose top is rowsAbove rows above the cursor. After a resize it is stale.
	shown     footer
	rowsAbove int
	stale     bool
}

// width leaves the last column to the cursor, so the terminal never wraps a row.
func (c *canvas) width() int { return c.cols - 1 }

// emit ignores errors. The terminal's owner notices when it is gone.
func (c *canvas) emit(output string) { _, _ = io.WriteString(c.out, output) }

func (c *canvas) finish(r row) { c.finished = append(c.appendRow(c.finished, r), "\r\n"...) }

// resize works out where the terminal's reflow has put the footer's top.
func (c *canvas) resize(cols, rows int) {
	const narrowest = len(indent) + 3 // a mark, a wide character and the cursor
	c.cols, c.rows, c.stale = max(cols, narrowest), max(rows, 1), true
	c.rowsAbove = 0
	for y, r := range c.shown.rows {
		if y == c.shown.y {
			c.rowsAbove += breaksIn(displaywidth.TruncateString(r.text(), c.shown.x+1, ""), c.cols)
			break
		}
		c.rowsAbove += breaksIn(r.text(), c.cols) + 1
	}
}

// breaksIn counts how often a terminal wraps the text.
func breaksIn(text string, cols int) (breaks int) {
	x := 0
	for g := displaywidth.StringGraphemes(text); g.Next(); {
		x += g.Width()
		if x > cols {
			breaks, x = breaks+1, g.Width()
		}
	}
	return breaks
}

func (c *canvas) draw(f footer) {
	for y, r := range f.rows {
		f.rows[y] = r.fit(c.width())
	}
	same := f.x == c.shown.x && f.y == c.shown.y && slices.EqualFunc(f.rows, c.shown.rows, slices.Equal)
	moved := c.stale || len(c.finished) > 0
	if same && !moved {
		return
	}
	frame := appendMove([]byte(frameStart+"\r"), c.rowsAbove, 'A')
	frame = append(frame, c.finished...)
	for y, r := range f.rows {
		if y > 0 {
			frame = append(frame, "\r\n"...)
		}
		// The last row is always drawn, to put the cursor where the erasing starts.
		if moved || y == len(f.rows)-1 || y >= len(c.shown.rows) || !slices.Equal(r, c.shown.rows[y]) {
			frame = c.appendRow(frame, r)
		}
	}
	if len(f.rows) == 0 {
		// tmux copies the screen to its history when it is erased from the top left corner.
		frame = appendMove(append(frame, eraseRow...), 1, 'C')
	}
	frame = append(frame, eraseRest+"\r"...)
	frame = appendMove(appendMove(frame, len(f.rows)-1-f.y, 'A'), f.x, 'C')
	c.emit(string(frame) + frameEnd)
	c.finished, c.shown, c.rowsAbove, c.stale = nil, f, f.y, false
}

func appendMove(frame []byte, cells int, direction byte) []byte {
	if cells <= 0 {
		return frame
	}
	return fmt.Appendf(frame, "\x1b[%d%c", cells, direction)
}

func (c *canvas) appendRow(frame []byte, r row) []byte {
	frame = append(frame, eraseRow...)
	for _, p := range r.fit(c.width()) {
		if c.colour && p.style != plain {
			frame = fmt.Appendf(frame, "\x1b[%sm%s\x1b[m", p.style, p.text)
		} else {
			frame = append(frame, p.text...)
		}
	}
	return frame
}

// fit returns the row without trailing blanks, truncated to that width.
func (r row) fit(width int) row {
	whole := r.text()
	kept := displaywidth.TruncateString(whole, width, "…")
	var fitted row
	for i, p := range r {
		n := len(p.text)
		if i == len(r)-1 || !strings.HasPrefix(kept, p.text) {
			n = len(kept)
		}
		if n > 0 {
			fitted, kept = append(fitted, piece{p.style, kept[:n]}), kept[n:]
		}
	}
	return fitted
}

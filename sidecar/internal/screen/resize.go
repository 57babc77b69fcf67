package screen

import "math"

// Resize changes the size. The main screen and the history are wrapped anew,
// and the cursor stays on its character. The alternate screen is cropped,
// since its program redraws it.
func (s *Screen) Resize(cols, rows int) {
	cols, rows = clamp(cols, 1, maxSide), clamp(rows, 1, maxSide)
	if cols == s.cols && rows == s.rows {
		return
	}
	if s.buf == &s.main {
		s.reflow(cols, rows, &s.cursor)
	} else {
		anchor := s.main.saved
		if s.altMode != altWithCursor {
			// No cursor was kept for the main screen, so the end of its text stands in.
			anchor.y = max(usedRows(s.main.rows)-1, 0)
			anchor.x = len(s.main.rows[anchor.y].cells)
		}
		s.reflow(cols, rows, &anchor)
		if s.altMode == altWithCursor {
			s.main.saved = anchor
		}
	}
	s.cropAlt(cols, rows)
	for _, saved := range []*cursor{&s.main.saved, &s.alt.saved} {
		saved.x, saved.y = min(saved.x, cols-1), min(saved.y, rows-1)
	}
	if cols != s.cols {
		s.tabs = nil
	}
	s.cols, s.rows, s.afterText = cols, rows, false
	s.top, s.bottom, s.margins = 0, rows-1, margins{}
	s.sweep()
}

func (s *Screen) cropAlt(cols, rows int) {
	old := s.alt.rows
	s.alt.rows = newRows(rows)
	if s.buf != &s.alt {
		return
	}
	lost := max(s.y-(rows-1), 0)
	copy(s.alt.rows, old[lost:])
	s.y -= lost
	s.unwrap(rows - 1)
	if cols != s.cols {
		s.x = min(s.x, cols-1)
		for _, r := range s.alt.rows {
			r.truncate(cols)
			r.wrapped = false
		}
	}
}

// reflow pours the history and the main screen into a new history of the new
// width, then takes the new screen off its end.
func (s *Screen) reflow(cols, rows int, c *cursor) {
	w := rewrapper{cols: cols, table: &s.rare, out: history{limit: math.MaxInt}}
	var scratch row
	for p := range s.history.last(s.history.limit) {
		if len(w.row.cells) == 0 && !p.wrapped() && p.columns() <= cols {
			w.out.push(p)
			continue
		}
		s.rare.unpack(&scratch, p)
		w.add(&scratch, noCursor)
	}
	first := w.out.lines
	used := max(usedRows(s.main.rows), c.y+1)
	for y, r := range s.main.rows[:used] {
		r.wrapped = r.wrapped && y < used-1
		if y == c.y {
			w.add(r, c.x)
		} else {
			w.add(r, noCursor)
		}
	}

	// Blank rows at the bottom stay, unless they would push text off the top.
	end := w.out.lines
	top := min(end+s.rows-used-rows, max(first, end-rows))
	top = clamp(top, 0, w.y)
	s.main.rows = newRows(rows)
	for y := end - top - 1; y >= 0; y-- {
		if p := w.out.pop(); y < rows {
			s.rare.unpack(s.main.rows[y], p)
		}
	}
	s.main.rows[rows-1].wrapped = false
	c.x, c.y = w.x, w.y-top
	w.out.limit = s.history.limit
	s.history = w.out
}

const noCursor = -1

// rewrapper breaks lines at a new width.
type rewrapper struct {
	cols  int
	table *sideTable
	out   history
	row   row // the row being filled
	x, y  int // where the cursor went
}

// add takes the next row, which has the cursor in column cursorX.
func (w *rewrapper) add(r *row, cursorX int) {
	// Blanks that end a line must not make rows of their own.
	text := len(r.cells)
	for !r.wrapped && text > max(cursorX, 0) && r.cells[text-1].glyph.blank() {
		text--
	}
	for x, c := range r.cells {
		width := c.glyph.width()
		if width > w.cols {
			c.glyph, width = '\uFFFD', 1
		}
		if len(w.row.cells)+width > w.cols {
			if x >= text {
				break
			}
			w.flush(true)
		}
		if width > 0 {
			w.row.put(len(w.row.cells), c)
		}
		if x == cursorX {
			w.x, w.y, cursorX = len(w.row.cells)-max(width, 1), w.out.lines, noCursor
		}
	}
	if cursorX != noCursor {
		w.x, w.y = len(w.row.cells), w.out.lines
		if gap := cursorX - len(r.cells); gap > 0 {
			w.x = min(w.x+gap, w.cols-1)
		}
	}
	if !r.wrapped {
		w.flush(false)
	}
}

func (w *rewrapper) flush(wrapped bool) {
	w.row.wrapped = wrapped
	w.out.pushRow(&w.row, w.table)
	w.row.cells = w.row.cells[:0]
}

package screen

import "slices"

// row is one line of a screen. Columns past len(cells) are blank, which makes
// clearing free. Both halves of a wide character are always present.
type row struct {
	cells   []cell
	wrapped bool // the text goes on in the next row
}

func newRows(n int) []*row {
	store, rows := make([]row, n), make([]*row, n)
	for i := range rows {
		rows[i] = &store[i]
	}
	return rows
}

func (r *row) at(x int) cell {
	if x < len(r.cells) {
		return r.cells[x]
	}
	return cell{}
}

// before returns the column where the character to the left of x starts.
func (r *row) before(x int) int {
	if r.at(x-1).glyph == glyphTail {
		return x - 2
	}
	return x - 1
}

// clearSplitWide blanks a wide character that straddles the left edge of column x.
func (r *row) clearSplitWide(x int) {
	if x < len(r.cells) && r.cells[x].glyph == glyphTail {
		r.cells[x-1], r.cells[x] = cell{}, cell{}
	}
}

// span returns the columns from x up to end, all of which the caller must write.
func (r *row) span(x, end int) []cell {
	r.clearSplitWide(x)
	if used := len(r.cells); end <= used {
		r.clearSplitWide(end)
	} else {
		r.cells = slices.Grow(r.cells, end-used)[:end]
		if x > used {
			clear(r.cells[used:x])
		}
	}
	return r.cells[x:end]
}

// put writes a character at x, with its second half if it is wide.
func (r *row) put(x int, c cell) {
	cells := r.span(x, x+c.glyph.width())
	cells[0] = c
	if len(cells) > 1 {
		c.glyph = glyphTail
		cells[1] = c
	}
}

// truncate blanks every column from x on.
func (r *row) truncate(x int) {
	r.clearSplitWide(x)
	r.cells = r.cells[:min(x, len(r.cells))]
}

// erase blanks the columns from x up to end in the background colour of bg.
func (r *row) erase(x, end int, bg ink) {
	if bg == 0 && end >= len(r.cells) {
		r.truncate(x)
		return
	}
	cells := r.span(x, end)
	for i := range cells {
		cells[i] = cell{ink: bg}
	}
}

// reset blanks the whole row.
func (r *row) reset(cols int, bg ink) {
	r.cells, r.wrapped = r.cells[:0], false
	if bg != 0 {
		r.erase(0, cols, bg)
	}
}

// insert opens n blank columns at x; what passes column end is lost.
func (r *row) insert(x, n, end int, bg ink) {
	n = min(n, end-x)
	if x < len(r.cells) {
		r.clearSplitWide(x)
		r.truncate(end - n)
		used := len(r.cells)
		r.cells = slices.Grow(r.cells, n)[:used+n]
		copy(r.cells[x+n:], r.cells[x:used])
		clear(r.cells[x : x+n])
	}
	r.erase(x, x+n, bg)
}

// delete removes n columns at x, and blanks as many before column end.
func (r *row) delete(x, n, end int, bg ink) {
	n = min(n, end-x)
	if x < len(r.cells) {
		r.clearSplitWide(x)
		r.clearSplitWide(x + n)
		r.cells = slices.Delete(r.cells, x, min(x+n, len(r.cells)))
	}
	r.erase(end-n, end, bg)
}

// trimmed returns the cells up to the last one that is not empty.
func (r *row) trimmed() []cell {
	n := len(r.cells)
	for n > 0 && r.cells[n-1].empty() {
		n--
	}
	return r.cells[:n]
}

// usedRows counts the rows up to the last one that shows anything.
func usedRows(rows []*row) int {
	n := len(rows)
	for n > 0 && len(rows[n-1].trimmed()) == 0 {
		n--
	}
	return n
}

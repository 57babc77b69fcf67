package screen

import "slices"

// background returns the ink that erasing leaves.
func (s *Screen) background() ink { return s.ink & bgMask }

// scrollUp moves the rows from top to the region's bottom up by n. With keep,
// rows that leave the top of the main screen go to the history.
func (s *Screen) scrollUp(top, n int, bg ink, keep bool) {
	rows := s.buf.rows[top : s.bottom+1]
	n = min(n, len(rows))
	keep = keep && top == 0 && s.buf == &s.main && !s.hasMargins()
	if !keep {
		s.unwrap(top - 1)
	}
	if s.hasMargins() {
		s.scrollInMargins(rows, n, bg)
		return
	}
	for _, r := range rows[:n] {
		if keep {
			s.history.pushRow(r, &s.rare)
		}
		r.reset(s.cols, bg)
	}
	rotate(rows, n)
}

// scrollDown moves the rows from top to the region's bottom down by n.
func (s *Screen) scrollDown(top, n int) {
	rows := s.buf.rows[top : s.bottom+1]
	n = min(n, len(rows))
	s.unwrap(top - 1)
	if s.hasMargins() {
		s.scrollInMargins(rows, -n, s.background())
		return
	}
	rotate(rows, len(rows)-n)
	s.resetRows(rows[:n])
	s.unwrap(s.bottom)
}

// rotate moves the first n rows to the end.
func rotate(rows []*row, n int) {
	if n == 1 {
		first := rows[0]
		rows[copy(rows, rows[1:])] = first
		return
	}
	slices.Reverse(rows[:n])
	slices.Reverse(rows[n:])
	slices.Reverse(rows)
}

// unwrap ends the line at row y, whose continuation has moved or gone.
// Row -1 is the newest line of the history.
func (s *Screen) unwrap(y int) {
	if y >= 0 {
		s.buf.rows[y].wrapped = false
	} else if s.buf == &s.main {
		s.history.unwrap()
	}
}

func (s *Screen) resetRows(rows []*row) {
	for _, r := range rows {
		r.reset(s.cols, s.background())
	}
}

func (s *Screen) inRegion() bool { return s.top <= s.y && s.y <= s.bottom }

func (s *Screen) insertLines(n int) {
	if s.inRegion() {
		s.scrollDown(s.y, n)
	}
}

func (s *Screen) deleteLines(n int) {
	if s.inRegion() {
		s.unwrap(s.bottom)
		s.scrollUp(s.y, n, s.background(), false)
	}
}

// erase blanks the cursor's row from x up to end.
func (s *Screen) erase(x, end int) {
	if x < end {
		r := s.buf.rows[s.y]
		r.erase(x, end, s.background())
		r.wrapped = r.wrapped && end < s.cols
	}
}

func (s *Screen) eraseLine(which int) {
	switch which {
	case 0:
		s.erase(s.x, s.cols)
	case 1:
		s.erase(0, min(s.x+1, s.cols))
	case 2:
		s.erase(0, s.cols)
	}
}

func (s *Screen) eraseDisplay(which int) {
	switch which {
	case 0:
		s.eraseLine(0)
		s.resetRows(s.buf.rows[s.y+1:])
		s.unwrap(s.y)
		if s.x == 0 {
			s.unwrap(s.y - 1)
		}
	case 1:
		s.eraseLine(1)
		s.resetRows(s.buf.rows[:s.y])
		s.unwrap(-1)
	case 2:
		s.resetRows(s.buf.rows)
		s.unwrap(-1)
	case 3:
		s.history.clear()
	}
}

// alignmentTest is DECALN, which fills the screen with E.
func (s *Screen) alignmentTest() {
	for _, r := range s.buf.rows {
		r.reset(s.cols, 0)
		for x := range s.cols {
			r.put(x, cell{glyph: 'E'})
		}
	}
	s.top, s.bottom, s.x, s.y = 0, s.rows-1, 0, 0
}

// switchScreen enters or leaves the alternate screen by mode 47, 1047 or 1049.
func (s *Screen) switchScreen(mode int, alt bool) {
	s.afterText = false
	switch {
	case alt == (s.buf == &s.alt):
		if !alt && mode == altWithCursor && s.main.saved != (cursor{}) {
			s.restoreCursor()
		}
	case alt:
		if mode == altWithCursor {
			s.saveCursor()
		}
		s.buf, s.altMode = &s.alt, mode
	default:
		// The alternate screen always starts blank, so nothing need be kept.
		for _, r := range s.alt.rows {
			*r = row{cells: r.cells[:0]}
		}
		s.alt.saved = cursor{}
		s.buf, s.altMode = &s.main, 0
		if mode == altWithCursor {
			s.restoreCursor()
		}
	}
}

// softReset is DECSTR.
func (s *Screen) softReset() {
	s.changed &^= 1<<modeAppCursor | 1<<modeAppKeypad | 1<<modeAutowrap | 1<<modeCursorVisible | 1<<modeMargins
	s.insert, s.afterText = false, false
	s.top, s.bottom, s.margins = 0, s.rows-1, margins{}
	s.cursor, s.buf.saved = cursor{x: s.x, y: s.y}, cursor{}
	s.penChanged()
}

// fullReset is RIS. The history, the title and the colours outlast it.
func (s *Screen) fullReset() {
	s.switchScreen(s.altMode, false)
	s.softReset()
	s.eraseDisplay(2)
	s.x, s.y, s.tabs, s.link, s.extra = 0, 0, nil, nil, 0
	s.main.kitty, s.alt.kitty = kittyStack{}, kittyStack{}
	s.changed, s.cursorShape, s.otherKeys = 0, 0, 0
}

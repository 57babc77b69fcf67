package screen

const tabWidth = 8

// moveTo puts the cursor at a position as the program counts it.
func (s *Screen) moveTo(x, y int) {
	s.x, s.afterText = min(x, s.cols-1), false
	s.moveToRow(y)
}

func (s *Screen) moveToRow(y int) {
	if s.origin {
		s.y = min(s.top+y, s.bottom)
	} else {
		s.y = min(y, s.rows-1)
	}
}

// originRow returns the row that the program counts from.
func (s *Screen) originRow() int {
	if s.origin {
		return s.top
	}
	return 0
}

func (s *Screen) moveUp(n int) {
	limit := 0
	if s.y >= s.top {
		limit = s.top
	}
	s.x, s.y = min(s.x, s.cols-1), max(s.y-n, limit)
}

func (s *Screen) moveDown(n int) {
	limit := s.rows - 1
	if s.y <= s.bottom {
		limit = s.bottom
	}
	s.x, s.y = min(s.x, s.cols-1), min(s.y+n, limit)
}

func (s *Screen) index() {
	if s.y == s.bottom {
		s.scrollUp(s.top, 1, s.background(), true)
	} else if s.y < s.rows-1 {
		s.y++
	}
}

func (s *Screen) reverseIndex() {
	if s.y == s.top {
		s.scrollDown(s.top, 1)
	} else if s.y > 0 {
		s.y--
	}
}

// setRegion takes rows counted from 1; a bottom of 0 is the last.
func (s *Screen) setRegion(top, bottom int) {
	if bottom == 0 || bottom > s.rows {
		bottom = s.rows
	}
	if top < bottom {
		s.top, s.bottom = top-1, bottom-1
		s.moveTo(0, 0)
	}
}

func (s *Screen) hasRegion() bool { return s.top != 0 || s.bottom != s.rows-1 }

func (s *Screen) saveCursor() {
	s.buf.saved = s.cursor
	s.buf.saved.x = min(s.x, s.cols-1)
}

func (s *Screen) restoreCursor() {
	s.cursor, s.afterText = s.restored(s.buf.saved), false
	s.penChanged()
}

// restored returns where restoring a saved cursor puts it.
func (s *Screen) restored(c cursor) cursor {
	if c.origin {
		c.y = clamp(c.y, s.top, s.bottom)
	}
	return c
}

func defaultTab(x int) bool { return x > 0 && x%tabWidth == 0 }

func (s *Screen) isTab(x int) bool {
	if s.tabs == nil {
		return defaultTab(x)
	}
	return s.tabs[x]
}

func (s *Screen) hasOwnTabs() bool {
	for x, set := range s.tabs {
		if set != defaultTab(x) {
			return true
		}
	}
	return false
}

func (s *Screen) setTab(set bool) {
	if s.tabs == nil {
		s.tabs = make([]bool, s.cols)
		for x := range s.tabs {
			s.tabs[x] = defaultTab(x)
		}
	}
	if s.x < s.cols {
		s.tabs[s.x] = set
	}
}

func (s *Screen) clearTabs(which int) {
	switch which {
	case 0:
		s.setTab(false)
	case 3:
		s.tabs = make([]bool, s.cols)
	}
}

func (s *Screen) tabForward(n int) {
	for n > 0 && s.x < s.cols-1 {
		s.x++
		if s.isTab(s.x) {
			n--
		}
	}
}

func (s *Screen) tabBack(n int) {
	s.x = min(s.x, s.cols-1)
	for n > 0 && s.x > 0 {
		s.x--
		if s.isTab(s.x) {
			n--
		}
	}
}

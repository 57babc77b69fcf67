package screen

import "unicode/utf8"

// charsets says which of G0 and G1 hold DEC's line-drawing set, and which is in use.
type charsets uint8

const (
	graphicsG0 charsets = 1 << iota
	graphicsG1
	shiftedOut
)

func (c charsets) graphics() bool {
	if c&shiftedOut != 0 {
		return c&graphicsG1 != 0
	}
	return c&graphicsG0 != 0
}

// lineDrawing is what the bytes from '`' to '~' show in DEC's set.
var lineDrawing = [...]rune{
	'◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', '⎺',
	'⎻', '─', '⎼', '⎽', '├', '┤', '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
}

func printable(b byte) bool { return b-' ' < del-' ' }

// printASCII prints from the run of ASCII that p starts with, and returns how much it took.
func (s *Screen) printASCII(p []byte) int {
	if !s.plainWrite() {
		r := rune(p[0])
		if s.charsets.graphics() && r >= '`' {
			r = lineDrawing[r-'`']
		}
		s.print(cell{glyph(r), s.extra, s.ink})
		return 1
	}
	r, cells := s.openRun()
	n := fillASCII(cells, p, s.extra, s.ink)
	s.closeRun(r, n)
	return n
}

// printUTF8 prints from the text that p starts with, and returns how much it took.
func (s *Screen) printUTF8(p []byte) int {
	if s.unicode.classes != nil && s.plainWrite() {
		if n := s.printRun(p); n > 0 {
			return n
		}
	}
	r, size := utf8.DecodeRune(p)
	if size == 1 {
		// An incomplete character counts as one error, however the stream was split.
		for size < len(p) && !utf8.FullRune(p[:size+1]) {
			size++
		}
		if !utf8.FullRune(p[:size]) {
			if size == len(p) {
				s.partial = append(s.partial, p...)
				return size
			}
			if p[size] == can {
				return size
			}
		}
	}
	s.printRune(r)
	return size
}

func (s *Screen) advanceTo(x int) {
	s.x, s.afterText = x, true
	if x == s.cols && !s.mode(modeAutowrap) {
		s.x, s.afterText = x-1, false
	}
}

func (s *Screen) printRune(r rune) {
	class := s.unicode.class(r)
	switch {
	case class == dropped:
	case class == combining:
		s.combine(r)
	case class&joining != 0 && s.afterText && s.combine(r):
	default:
		s.print(cell{class.glyph(r), s.extra, s.ink})
	}
}

// print writes one character at the cursor, in any mode.
func (s *Screen) print(c cell) {
	width := c.glyph.width()
	if s.x+width > s.cols {
		if width > s.cols || !s.mode(modeAutowrap) {
			return
		}
		s.wrap()
	}
	r := s.buf.rows[s.y]
	if s.insert {
		r.insert(s.x, width, s.cols, 0)
	}
	r.put(s.x, c)
	s.advanceTo(s.x + width)
}

func (s *Screen) wrap() {
	from := s.buf.rows[s.y]
	s.x = 0
	switch {
	case s.y == s.bottom:
		from.wrapped = true
		s.scrollUp(s.top, 1, 0, true)
	case s.y < s.rows-1:
		from.wrapped = true
		s.y++
	}
}

// combine adds ch to the character before the cursor, if it belongs there.
func (s *Screen) combine(ch rune) bool {
	if s.x == 0 {
		return false
	}
	s.sweep()
	r := s.buf.rows[s.y]
	x := r.before(s.x)
	c := r.at(x)
	base := c.glyph
	c.glyph = s.joined(base, ch)
	if c.glyph == 0 {
		return false
	}
	switch {
	case c.glyph.width() == base.width():
		r.put(x, c)
	case x+2 <= s.cols:
		if s.insert {
			r.insert(s.x, 1, s.cols, 0)
		}
		r.put(x, c)
		s.advanceTo(x + 2)
	case s.cols > 1 && s.mode(modeAutowrap):
		// It has grown too wide for the last column.
		r.truncate(x)
		s.print(c)
	}
	return true
}

// repeat prints the last character n times more, up to the end of the row.
func (s *Screen) repeat(n int) {
	if !s.afterText {
		return
	}
	r := s.buf.rows[s.y]
	g := r.at(r.before(s.x)).glyph
	for range min(n, (s.cols-s.x)/g.width()) {
		s.print(cell{g, s.extra, s.ink})
	}
}

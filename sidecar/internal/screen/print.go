package screen

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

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

// plainWrite reports whether text can go straight into the cursor's row.
func (s *Screen) plainWrite() bool {
	return s.x < s.cols && !s.insert && !s.charsets.graphics()
}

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

// fillASCII copies printable bytes into cells, and returns how many.
func fillASCII(cells []cell, p []byte, extra ref, ink ink) int {
	const ones, tops = 0x01010101, 0x80808080
	p = p[:min(len(p), len(cells))]
	cells = cells[:len(p)]
	n := 0
	for ; n+4 <= len(p); n += 4 {
		// A top bit shows if any byte is below a space, or is DEL or above.
		w := binary.LittleEndian.Uint32(p[n : n+4])
		if ((w-' '*ones)|(w+ones)|w)&tops != 0 {
			break
		}
		four := (*[4]cell)(cells[n : n+4])
		four[0] = cell{glyph(w & 0xff), extra, ink}
		four[1] = cell{glyph(w >> 8 & 0xff), extra, ink}
		four[2] = cell{glyph(w >> 16 & 0xff), extra, ink}
		four[3] = cell{glyph(w >> 24), extra, ink}
	}
	for ; n < len(p) && printable(p[n]); n++ {
		cells[n] = cell{glyph(p[n]), extra, ink}
	}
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
		// A cut character counts as one error, however the stream was split.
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

// printRun is printRune for as long as the characters fit in the row and the
// caches know them. It returns the bytes that it took.
func (s *Screen) printRun(p []byte) int {
	classes := s.unicode.classes
	r, cells := s.openRun()
	extra, ink := s.extra, s.ink
	i, n := 0, 0
	var last glyph // what this run wrote last
	for i < len(p) && n+1 < len(cells) {
		if printable(p[i]) {
			last = glyph(p[i])
			cells[n] = cell{last, extra, ink}
			i, n = i+1, n+1
			continue
		}
		ch, size := decodeFast(p[i:])
		if int(ch) >= len(classes) {
			break
		}
		class := classes[ch]
		g := glyph(ch) | glyph(class&wide)/glyph(wide)*glyphWide
		if class-1 >= wide { // neither just narrow nor just wide
			if last == 0 {
				break
			}
			if class&joinsCluster == 0 || last&glyphCluster != 0 {
				j := s.unicode.slot(last, ch)
				if j.base != last || j.next != ch || j.result == 0 && class == combining {
					break
				}
				if j.result != 0 {
					g, n = j.result, n-last.width()
				}
			}
		}
		cells[n] = cell{g, extra, ink}
		if n++; g&glyphWide != 0 {
			cells[n] = cell{glyphTail, extra, ink}
			n++
		}
		i, last = i+size, g
	}
	if n > 0 {
		s.closeRun(r, n)
	}
	return i
}

// decodeFast decodes a character of two to four bytes. For anything else, and
// near the end of p, it returns a rune that is in no table.
func decodeFast(p []byte) (r rune, size int) {
	if len(p) >= 4 {
		switch w := binary.BigEndian.Uint32(p); {
		case w&0xf0c0c000 == 0xe0808000 && w >= 0xe0a00000:
			return rune(w>>12&0xf000 | w>>10&0xfc0 | w>>8&0x3f), 3
		case w&0xe0c00000 == 0xc0800000 && w >= 0xc2000000:
			return rune(w>>18&0x7c0 | w>>16&0x3f), 2
		case w&0xfff0c0c0 == 0xf0908080:
			return rune(w>>4&0x3f000 | w>>2&0xfc0 | w&0x3f), 4
		}
	}
	return utf8.MaxRune, 0
}

// openRun returns the cursor's row and its cells from the cursor to the right
// edge, for a run whose length is not known yet. Nothing shows until closeRun.
func (s *Screen) openRun() (*row, []cell) {
	r := s.buf.rows[s.y]
	used := len(r.cells)
	if cap(r.cells) < s.cols {
		r.cells = slices.Grow(r.cells, s.cols-used)
	}
	if s.x > used {
		clear(r.cells[used:s.x])
	}
	return r, r.cells[s.x:s.cols]
}

// closeRun accounts for the n cells, at least one, that were written, and
// blanks what is left of a wide character at either end.
func (s *Screen) closeRun(r *row, n int) {
	end := s.x + n
	if end >= len(r.cells) {
		r.cells = r.cells[:end]
	} else if r.cells[end].glyph == glyphTail {
		r.cells[end] = cell{}
	}
	if s.x > 0 && r.cells[s.x-1].glyph&glyphWide != 0 {
		r.cells[s.x-1] = cell{}
	}
	s.advanceTo(end)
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
	case class&wide != 0:
		s.print(cell{glyph(r) | glyphWide, s.extra, s.ink})
	default:
		s.print(cell{glyph(r), s.extra, s.ink})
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
	if c.glyph = s.joined(base, ch); c.glyph == 0 {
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

package screen

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// A run is text that is written straight into the cursor's row. Most output
// goes this way, and the result is always what print would give.

// plainWrite reports whether text can go straight into the cursor's row.
func (s *Screen) plainWrite() bool { return s.x < s.cols && !s.insert && !s.charsets.graphics() }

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

// fillASCII copies printable bytes into cells, and returns how many.
func fillASCII(cells []cell, p []byte, extra ref, ink ink) int {
	const ones, tops = 0x01010101, 0x80808080
	p = p[:min(len(p), len(cells))]
	cells = cells[:len(p)]
	head, n := uint64(extra)<<32, 0
	for ; n+4 <= len(p); n += 4 {
		// A top bit shows if any byte is below a space, or is DEL or above.
		w := binary.LittleEndian.Uint32(p[n : n+4])
		if ((w-' '*ones)|(w+ones)|w)&tops != 0 {
			break
		}
		four := (*[4]cell)(cells[n : n+4])
		four[0].set(head|uint64(w&0xff), ink)
		four[1].set(head|uint64(w>>8&0xff), ink)
		four[2].set(head|uint64(w>>16&0xff), ink)
		four[3].set(head|uint64(w>>24), ink)
	}
	for ; n < len(p) && printable(p[n]); n++ {
		cells[n].set(head|uint64(p[n]), ink)
	}
	return n
}

// printRun is printRune for as long as the characters fit in the row and the
// caches know them. It returns the bytes that it took.
func (s *Screen) printRun(p []byte) int {
	classes := s.unicode.classes
	r, cells := s.openRun()
	head, ink := uint64(s.extra)<<32, s.ink
	i, n := 0, 0
	var last glyph // what this run wrote last
	for i < len(p) && n+1 < len(cells) {
		if printable(p[i]) {
			last = glyph(p[i])
			cells[n].set(head|uint64(last), ink)
			i, n = i+1, n+1
			continue
		}
		ch, size := decodeFast(p[i:])
		if int(ch) >= len(classes) {
			break
		}
		class := classes[ch]
		g := class.glyph(ch)
		if !class.standsAlone() {
			if last == 0 {
				break // what it may join is not part of this run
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
		cells[n].set(head|uint64(g), ink)
		n++
		if g&glyphWide != 0 {
			cells[n].set(head|uint64(glyphTail), ink)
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

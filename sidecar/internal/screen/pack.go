package screen

import (
	"encoding/binary"
	"slices"
)

// packed is a row as the history keeps it: about a byte for each ASCII
// character and three for any other, plus a mark wherever the style changes.
//
//	header  size of the whole (4 bytes), columns (2), wrapped (1)
//	body    an ASCII glyph | a rune in 3 bytes, top bit set | a mark and its operand
type packed []byte

const headerSize = 7

// The marks are control characters, which no cell holds.
const (
	markInk         = iota + 1 // 8 bytes
	markExtra                  // a length and a string
	markCluster                // likewise
	markWideCluster            // likewise

	packedRune = 0x80
	packedWide = 0x40
)

func (p packed) size() int     { return int(binary.LittleEndian.Uint32(p)) }
func (p packed) columns() int  { return int(binary.LittleEndian.Uint16(p[4:])) }
func (p packed) wrapped() bool { return p[6] != 0 }

func (p packed) setWrapped(wrapped bool) {
	p[6] = 0
	if wrapped {
		p[6] = 1
	}
}

// pack encodes r, reusing the memory of b.
func (t *sideTable) pack(b packed, r *row) packed {
	b = slices.Grow(b[:0], headerSize)[:headerSize]
	var pen cell
	for cells := r.cells; len(cells) > 0; {
		c := cells[0]
		if c.ink != pen.ink {
			b = binary.LittleEndian.AppendUint64(append(b, markInk), uint64(c.ink))
		}
		if c.extra != pen.extra {
			b = appendMark(b, markExtra, t.get(c.extra))
		}
		pen = c
		if c.glyph&glyphCluster != 0 {
			width := c.glyph.width()
			b = appendMark(b, markCluster+byte(width-1), t.get(ref(c.glyph&glyphValue)))
			cells = cells[width:]
			continue
		}
		b = slices.Grow(b, 3*len(cells))
		size, n := packRun(b[len(b):cap(b)], cells)
		b, cells = b[:len(b)+size], cells[n:]
	}
	binary.LittleEndian.PutUint32(b, uint32(len(b)))
	binary.LittleEndian.PutUint16(b[4:], uint16(len(r.cells)))
	b.setWrapped(r.wrapped)
	return b
}

// packRun encodes the leading single runes that share a style, and returns the
// bytes written and the cells taken.
func packRun(out []byte, cells []cell) (size, n int) {
	ink, extra := cells[0].ink, cells[0].extra
	n = packASCII(out, cells, ink)
	for size = n; n < len(cells); n++ {
		c := &cells[n]
		if c.ink != ink || c.extra != extra {
			break
		}
		g := c.glyph
		if g < packedRune {
			out[size] = byte(g)
			size++
			continue
		}
		if g&glyphCluster != 0 {
			break
		}
		first := packedRune | byte(g>>16)
		if g&glyphWide != 0 {
			first |= packedWide
			n++
		}
		out[size+2], out[size+1], out[size] = byte(g), byte(g>>8), first
		size += 3
	}
	return size, n
}

// packASCII encodes, four at a time, the leading cells that are ASCII in one
// ink and have no extra, as most that scroll are. It returns how many it took.
func packASCII(out []byte, cells []cell, k ink) int {
	n := 0
	for ; n+4 <= len(cells); n += 4 {
		c := (*[4]cell)(cells[n : n+4])
		h0, h1, h2, h3 := c[0].head(), c[1].head(), c[2].head(), c[3].head()
		if h0|h1|h2|h3 >= packedRune || c[0].ink != k || c[1].ink != k || c[2].ink != k || c[3].ink != k {
			break
		}
		binary.LittleEndian.PutUint32(out[n:n+4], uint32(h0|h1<<8|h2<<16|h3<<24))
	}
	return n
}

func appendMark(b []byte, mark byte, text string) []byte {
	return append(binary.AppendUvarint(append(b, mark), uint64(len(text))), text...)
}

// unpack decodes p into r.
func (t *sideTable) unpack(r *row, p packed) {
	r.cells, r.wrapped = r.cells[:0], p.wrapped()
	var c cell
	for b := p[headerSize:]; len(b) > 0; {
		switch first := b[0]; {
		case first == markInk:
			c.ink, b = ink(binary.LittleEndian.Uint64(b[1:])), b[9:]
			continue
		case first == markExtra:
			c.extra, b = t.internOperand(b[1:])
			continue
		case first == markCluster, first == markWideCluster:
			var text ref
			text, b = t.internOperand(b[1:])
			c.glyph = glyphCluster | glyph(text)
			if first == markWideCluster {
				c.glyph |= glyphWide
			}
		case first < packedRune:
			c.glyph, b = glyph(first), b[1:]
		default:
			c.glyph, b = glyph(first&^(packedRune|packedWide))<<16|glyph(b[1])<<8|glyph(b[2]), b[3:]
			if first&packedWide != 0 {
				c.glyph |= glyphWide
			}
		}
		r.cells = append(r.cells, c)
		if c.glyph&glyphWide != 0 {
			r.cells = append(r.cells, cell{glyphTail, c.extra, c.ink})
		}
	}
}

func (t *sideTable) internOperand(b []byte) (r ref, rest []byte) {
	size, n := binary.Uvarint(b)
	return t.intern(b[n:][:size]), b[n+int(size):]
}

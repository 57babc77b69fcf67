package screen

import (
	"encoding/binary"
	"unicode/utf8"
)

// ref names a string of a sideTable; 0 is the empty string.
type ref uint32

// sideTable holds what does not fit in a cell: clusters of several runes, and
// extras. Equal strings share a ref. Only the two screens and the pen hold
// refs; the history spells its strings out.
type sideTable struct {
	strings []string
	refs    map[string]ref
	size    int // bytes, with each entry's overhead
	live    int // the size after the last sweep
	scratch []byte
}

const (
	entryOverhead = 64
	sweepSlack    = 128 << 10
)

func (t *sideTable) intern(b []byte) ref {
	if len(b) == 0 {
		return 0
	}
	if r, ok := t.refs[string(b)]; ok {
		return r
	}
	return t.add(string(b))
}

func (t *sideTable) add(text string) ref {
	if t.refs == nil {
		t.refs = map[string]ref{}
	}
	t.strings = append(t.strings, text)
	t.size += len(text) + entryOverhead
	r := ref(len(t.strings))
	t.refs[text] = r
	return r
}

func (t *sideTable) get(r ref) string {
	if r == 0 {
		return ""
	}
	return t.strings[r-1]
}

// appendText appends the characters that g shows.
func (t *sideTable) appendText(b []byte, g glyph) []byte {
	switch {
	case g == 0:
		return append(b, ' ')
	case g == glyphTail:
		return b
	case g&glyphCluster != 0:
		return append(b, t.get(ref(g&glyphValue))...)
	}
	return utf8.AppendRune(b, rune(g&glyphValue))
}

// internExtra stores an underline colour and a hyperlink as one string.
func (t *sideTable) internExtra(underline color, link []byte) ref {
	if underline == 0 && len(link) == 0 {
		return 0
	}
	t.scratch = append(binary.LittleEndian.AppendUint32(t.scratch[:0], uint32(underline)), link...)
	return t.intern(t.scratch)
}

func (t *sideTable) getExtra(r ref) (underline color, link string) {
	if r == 0 {
		return 0, ""
	}
	text := t.get(r)
	return color(binary.LittleEndian.Uint32([]byte(text[:4]))), text[4:]
}

// penChanged must follow a change to the underline colour or the hyperlink.
func (s *Screen) penChanged() {
	s.sweep()
	s.extra = s.rare.internExtra(s.underline, s.link)
}

// sweep drops the strings that nothing uses, once the table has doubled. It
// renumbers refs, so the caller must hold no copy of a cell.
func (s *Screen) sweep() {
	if s.rare.size < 2*s.rare.live+sweepSlack {
		return
	}
	old := s.rare
	s.rare = sideTable{}
	moved := make([]ref, len(old.strings)+1)
	keep := func(r ref) ref {
		if r != 0 && moved[r] == 0 {
			moved[r] = s.rare.add(old.get(r))
		}
		return moved[r]
	}
	for _, rows := range [][]*row{s.main.rows, s.alt.rows} {
		for _, r := range rows {
			for i := range r.cells {
				c := &r.cells[i]
				c.extra = keep(c.extra)
				if c.glyph&glyphCluster != 0 {
					c.glyph = c.glyph&^glyphValue | glyph(keep(ref(c.glyph&glyphValue)))
				}
			}
		}
	}
	s.extra = keep(s.extra)
	s.rare.live = s.rare.size
	clear(s.unicode.joins)
}

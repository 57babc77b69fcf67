package screen

import "iter"

// Text returns up to scrollback lines of history and then the visible screen,
// a line for each row, without trailing blanks or trailing empty lines.
func (s *Screen) Text(scrollback int) string {
	var b []byte
	end := 0
	for r := range s.lines(scrollback, s.buf.rows) {
		n := len(r.cells)
		for n > 0 && r.cells[n-1].glyph.blank() {
			n--
		}
		for _, c := range r.cells[:n] {
			b = s.rare.appendText(b, c.glyph)
		}
		b = append(b, '\n')
		if n > 0 {
			end = len(b)
		}
	}
	s.sweep()
	return string(b[:end])
}

// ANSI is Text with colours and attributes, which each line sets and resets for
// itself. A blank that shows, by its background or a line, is not trimmed.
func (s *Screen) ANSI(scrollback int) string {
	p := painter{Screen: s}
	end := 0
	for r := range s.lines(scrollback, s.buf.rows) {
		cells := r.trimmed()
		for _, c := range cells {
			underline, _ := s.rare.getExtra(c.extra)
			p.setRendition(c.ink, underline)
			p.out = s.rare.appendText(p.out, c.glyph)
		}
		p.setRendition(0, 0)
		p.write("\n")
		if len(cells) > 0 {
			end = len(p.out)
		}
	}
	s.sweep()
	return string(p.out[:end])
}

// lines yields up to scrollback rows of history, each valid until the next,
// and then rows. Unpacking fills the side table, so a sweep should follow.
func (s *Screen) lines(scrollback int, rows []*row) iter.Seq[*row] {
	return func(yield func(*row) bool) {
		var scratch row
		for p := range s.history.last(scrollback) {
			s.rare.unpack(&scratch, p)
			if !yield(&scratch) {
				return
			}
		}
		for _, r := range rows {
			if !yield(r) {
				return
			}
		}
	}
}

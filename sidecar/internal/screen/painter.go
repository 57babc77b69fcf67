package screen

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"unicode/utf8"
)

// painter writes the bytes that show parts of a Screen on a terminal, whose
// pen it tracks, starting from the default.
type painter struct {
	*Screen
	out []byte
	pen struct {
		ink       ink
		underline color
		link      string
		charsets  charsets
	}
}

func (p *painter) write(text string) { p.out = append(p.out, text...) }

func (p *painter) writef(format string, args ...any) { p.out = fmt.Appendf(p.out, format, args...) }

func (p *painter) goTo(x, y int) { p.writef("\x1b[%d;%dH", y+1, x+1) }

func (p *painter) setRendition(k ink, underline color) {
	if k != p.pen.ink || underline != p.pen.underline {
		p.pen.ink, p.pen.underline = k, underline
		p.out = append(appendRendition(append(p.out, "\x1b["...), k, underline), 'm')
	}
}

func (p *painter) setHyperlink(link string) {
	if link == p.pen.link {
		return
	}
	p.pen.link = link
	if link == "" {
		link = ";"
	}
	p.write("\x1b]8;" + link + st)
}

func (p *painter) setStyle(c cell) {
	underline, link := p.rare.getExtra(c.extra)
	p.setRendition(c.ink, underline)
	p.setHyperlink(link)
}

func (p *painter) setCharsets(c charsets) {
	for _, part := range [...]struct {
		bit     charsets
		on, off string
	}{{graphicsG0, "\x1b(0", "\x1b(B"}, {graphicsG1, "\x1b)0", "\x1b)B"}, {shiftedOut, "\x0e", "\x0f"}} {
		switch {
		case (c^p.pen.charsets)&part.bit == 0:
		case c&part.bit != 0:
			p.write(part.on)
		default:
			p.write(part.off)
		}
	}
	p.pen.charsets = c
}

// setPen sets all that a cursor holds but its place and origin.
func (p *painter) setPen(c cursor) {
	p.setRendition(c.ink, c.underline)
	p.setCharsets(c.charsets)
}

// drawRows writes rows one under the other, from the first column of a blank
// screen. It lets the terminal wrap where the program did, so that the
// terminal's selection, search and reflow see one line.
func (p *painter) drawRows(rows iter.Seq[*row]) {
	first, wrapping, x := true, false, 0
	for r := range rows {
		cells := r.cells
		if !r.wrapped {
			cells = r.trimmed()
		}
		switch {
		case wrapping:
			p.wrapInto(r, x)
		case !first:
			p.setStyle(cell{}) // or a scroll would fill the new row with the background
			p.write("\r\n")
		}
		x = p.drawCells(cells, r.wrapped)
		first, wrapping = false, r.wrapped
	}
	p.setStyle(cell{})
}

// wrapInto makes the terminal, whose cursor is in column x, wrap into r's row.
// It wraps with a stand-in in the default pen, which it then takes back.
func (p *painter) wrapInto(r *row, x int) {
	c := r.at(0)
	early := x == p.cols-1 && c.glyph.width() == 2
	if (x == p.cols || early) && !c.empty() && c.glyph != 0 && c.ink.bg() == 0 && !p.mayJoin(c.glyph) {
		return // the row's own first character does it
	}
	p.setStyle(cell{})
	if early {
		p.write("\u3000\r\x1b[2X")
		return
	}
	p.writef("%*s\r\x1b[X", p.cols-x+1, "")
}

// drawCells writes cells from the first column, and returns the cursor's column.
func (p *painter) drawCells(cells []cell, wrapped bool) int {
	// A coloured erase at the end stays an erase: spaces would count as text.
	text := len(cells)
	for !wrapped && text > 0 && cells[text-1].glyph == 0 && cells[text-1] == cells[len(cells)-1] {
		text--
	}
	for x, c := range cells[:text] {
		if c.glyph == glyphTail {
			continue
		}
		if x > 0 && p.mayJoin(c.glyph) && p.wouldJoin(cells[:x], c.glyph) {
			p.writef("\x1b[%dG", x+1) // any motion keeps two characters apart
		}
		p.setStyle(c)
		p.out = p.rare.appendText(p.out, c.glyph)
	}
	if text < len(cells) {
		p.setStyle(cells[text])
		p.writef("\x1b[%dX", len(cells)-text)
	}
	return text
}

func (p *painter) firstRune(g glyph) rune {
	if g&glyphCluster == 0 {
		return rune(g & glyphValue)
	}
	r, _ := utf8.DecodeRuneInString(p.rare.get(ref(g & glyphValue)))
	return r
}

func (p *painter) mayJoin(g glyph) bool {
	return g >= utf8.RuneSelf && p.unicode.class(p.firstRune(g))&joining != 0
}

func (p *painter) wouldJoin(before []cell, g glyph) bool {
	r := row{cells: before}
	return p.joined(before[r.before(len(before))].glyph, p.firstRune(g)) != 0
}

func (p *painter) writeMode(m mode, on bool) {
	switch {
	case m != modeAppKeypad:
		p.writePrivateMode(modeNumbers[m], on)
	case on: // far more terminals know these than the mode's number
		p.write("\x1b=")
	default:
		p.write("\x1b>")
	}
}

func (p *painter) writePrivateMode(number int, on bool) {
	if on {
		p.writef("\x1b[?%dh", number)
	} else {
		p.writef("\x1b[?%dl", number)
	}
}

// writeModes moves each mode of a set to its default or away from it.
func (p *painter) writeModes(set modeSet, toDefault bool) {
	for m := range modeCount {
		if set.has(m) {
			p.writeMode(m, onByDefault.has(m) == toDefault)
		}
	}
}

// writeTabs sets the tab stops. It moves the cursor within its row.
func (p *painter) writeTabs(isTab func(x int) bool) {
	p.write("\x1b[3g")
	for x := range p.cols {
		if isTab(x) {
			p.writef("\x1b[%dG\x1bH", x+1)
		}
	}
}

func (p *painter) pushKitty(k kittyStack) {
	for depth, flags := range append(slices.Clone(k.under), k.flags) {
		if depth > 0 {
			p.writef("\x1b[>%du", flags)
		} else if flags != 0 {
			p.writef("\x1b[=%d;1u", flags)
		}
	}
}

func (p *painter) popKitty(k kittyStack) {
	base := k.flags
	if len(k.under) > 0 {
		base = k.under[0]
		p.writef("\x1b[<%du", len(k.under))
	}
	if base != 0 {
		p.write("\x1b[=0;1u")
	}
}

// visitAlt runs write on the alternate screen while the main one is in use.
func (p *painter) visitAlt(write func()) {
	p.write("\x1b[?47h")
	write()
	p.write("\x1b[?47l")
}

func (p *painter) writeTitle(title string) { p.write("\x1b]2;" + title + st) }

func (p *painter) colorSlots() []colorSlot { return slices.Sorted(maps.Keys(p.colors)) }

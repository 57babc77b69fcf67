package screen

import (
	"slices"
	"strings"
)

// cancel ends whatever sequence a terminal is in. CAN discards it; the
// terminator is for terminals that read past CAN in a string.
const cancel = "\x18" + st

// Snapshot returns the bytes that make a terminal of this size show this
// state, with up to scrollback lines of history. The terminal must be in its
// default state, with the cursor anywhere; what it showed is scrolled away.
//
// If the stream stopped inside a sequence or a character, so does the
// snapshot, and the program's next bytes can follow it directly.
func (s *Screen) Snapshot(scrollback int) []byte {
	if !s.fed {
		return nil
	}
	p := painter{Screen: s}
	if s.ownsMain() {
		p.write("\r" + strings.Repeat("\n", s.rows) + "\x1b[H\x1b[J")
		rows := s.main.rows
		if min(scrollback, s.history.len()) <= 0 {
			rows = drawnRows(rows)
		}
		p.drawRows(s.lines(scrollback, rows))
		if s.main.saved != (cursor{}) {
			p.save(s.main.saved)
		}
	}
	p.enterScreen(s.ownsMain())
	p.pushTitles()
	p.restore()
	s.sweep()
	return s.appendUnfinished(p.out)
}

// Repaint returns the bytes that bring back in step a terminal that followed
// the program and then missed some output. It redraws in place, without
// history, and ends like a Snapshot.
func (s *Screen) Repaint() []byte {
	const emptyKitty = "\x1b[<99u\x1b[=0;1u"
	p := painter{Screen: s}
	p.write(cancel)
	p.writeMode(modeSync, true)
	// Either screen may be showing, and each has its own kitty stack.
	p.write(emptyKitty + "\x1b[?1049l" + emptyKitty)
	p.visitAlt(func() { p.write(emptyKitty) })
	p.write("\x1b[0m\x1b]8;;" + st + "\x1b(B\x1b)B\x0f\x1b[4l\x1b[>4m\x1b[0 q")
	p.writeModes((1<<modeCount-1)&^(preferences&^s.touched)&^(1<<modeSync), true)
	for _, slot := range p.colorSlots() {
		p.write("\x1b]" + slot.resetCommand() + st)
	}
	if s.ownsMain() {
		p.resetLayout()
		p.eraseRows()
		p.drawRows(slices.Values(drawnRows(s.main.rows)))
		p.save(s.main.saved)
	} else {
		// The terminal's own cursor must outlast this, to come back to on exit.
		p.write("\x1b7")
		p.resetLayout()
		p.write("\x1b8")
	}
	p.enterScreen(s.ownsMain())
	p.restore()
	if !s.mode(modeSync) {
		p.writeMode(modeSync, false)
	}
	return s.appendUnfinished(p.out)
}

// ownsMain reports whether the terminal's main screen is ours to draw. It is
// not when the program went straight to the alternate screen.
func (s *Screen) ownsMain() bool {
	return s.buf == &s.main || s.history.len() > 0 || usedRows(s.main.rows) > 0
}

// drawnRows returns the rows up to the last that shows anything or continues a line.
func drawnRows(rows []*row) []*row {
	n := len(rows)
	for n > 1 && len(rows[n-1].trimmed()) == 0 && !rows[n-2].wrapped {
		n--
	}
	return rows[:n]
}

func (p *painter) resetLayout() {
	p.write("\x1b[?6l\x1b[r")
	p.writeTabs(defaultTab)
}

// eraseRows blanks the screen and homes the cursor. It goes row by row, since
// some terminals move a screen that is erased whole into their scrollback.
func (p *painter) eraseRows() {
	p.write("\x1b[H\x1b[2K" + strings.Repeat("\x1b[B\x1b[2K", p.rows-1) + "\x1b[H")
}

// save makes c the terminal's saved cursor. No scroll region may be set.
func (p *painter) save(c cursor) {
	p.assume(c)
	p.write("\x1b7")
	p.unassume(c)
}

func (p *painter) assume(c cursor) {
	if c.origin {
		p.writePrivateMode(originMode, true)
	}
	p.goTo(c.x, c.y)
	p.setPen(c)
}

func (p *painter) unassume(c cursor) {
	if c.origin {
		p.writePrivateMode(originMode, false)
	}
	p.setPen(cursor{})
}

// enterScreen fills both kitty stacks and, if the alternate screen is in use,
// switches to it and draws it.
func (p *painter) enterScreen(mainIsDrawn bool) {
	p.pushKitty(p.main.kitty)
	if p.buf == &p.main {
		if p.alt.kitty.used() {
			p.visitAlt(func() { p.pushKitty(p.alt.kitty) })
		}
		return
	}
	if p.altMode == altWithCursor && mainIsDrawn {
		p.assume(p.main.saved) // switching saves the cursor again
		p.writePrivateMode(p.altMode, true)
		p.unassume(p.main.saved)
	} else {
		p.writePrivateMode(p.altMode, true)
	}
	p.pushKitty(p.alt.kitty)
	p.write("\x1b[?6l\x1b[H\x1b[2J")
	p.drawRows(slices.Values(drawnRows(p.alt.rows)))
	p.save(p.alt.saved)
}

func (p *painter) pushTitles() {
	for _, title := range p.titleStack {
		if title != "" {
			p.writeTitle(title)
		}
		p.write("\x1b[22;0t")
	}
}

// restore sets all that is left once the screen is drawn.
func (p *painter) restore() {
	p.writeSettings()
	p.writeLayout()
	p.placeCursor()
	p.writeTextModes()
}

// writeLayout sets tab stops, region and margins, each of which moves the cursor.
func (p *painter) writeLayout() {
	if p.hasOwnTabs() {
		p.writeTabs(p.isTab)
	}
	if p.hasRegion() {
		p.writef("\x1b[%d;%dr", p.top+1, p.bottom+1)
	}
	if p.hasMargins() {
		p.writef("\x1b[%d;%ds", p.margins.left+1, p.margins.right)
	}
}

// writeSettings sets what has no bearing on how text is drawn.
func (p *painter) writeSettings() {
	if p.titleSet {
		p.writeTitle(string(p.title))
	}
	for _, slot := range p.colorSlots() {
		if spec := p.colors[slot]; spec != "" {
			p.write("\x1b]" + slot.address() + ";" + spec + st)
		}
	}
	if p.cursorShape != 0 {
		p.writef("\x1b[%d q", p.cursorShape)
	}
	if p.otherKeys != 0 {
		p.writef("\x1b[>4;%dm", p.otherKeys)
	}
	p.writeModes(p.changed&^(1<<modeAutowrap), false)
}

// placeCursor moves the cursor to its place. Only printing leaves a wrap
// pending or a character open to REP and to joining, so for those it prints
// the character before the cursor again.
func (p *painter) placeCursor() {
	if p.origin {
		p.writePrivateMode(originMode, true)
	}
	y := p.y - p.originRow()
	if p.x < p.cols && !p.afterText {
		p.goTo(p.x, y)
		return
	}
	r := p.buf.rows[p.y]
	x := r.before(p.x)
	p.goTo(x, y)
	p.setStyle(r.at(x))
	p.out = p.rare.appendText(p.out, r.at(x).glyph)
	if !p.afterText {
		p.write(st) // closes the character and leaves the wrap pending
	}
}

// writeTextModes sets what changes how text is drawn, and so must come last.
func (p *painter) writeTextModes() {
	p.writeModes(p.changed&(1<<modeAutowrap), false)
	if p.insert {
		p.write("\x1b[4h")
	}
	p.setPen(p.cursor)
	p.setHyperlink(string(p.link))
}

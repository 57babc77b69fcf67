package screen

// Release returns the bytes that take a terminal that has followed the program
// back to normal, for a shell. They undo only what the program changed and left
// so, and put the cursor below any text on the main screen. The Screen itself
// does not change, unless it is fed them.
func (s *Screen) Release() []byte {
	p := painter{Screen: s}
	if s.state != ground || len(s.partial) > 0 {
		p.write(cancel)
	}
	p.writeModes(s.changed, true)

	c := s.cursor
	if s.buf == &s.alt {
		if s.altMode == altWithCursor {
			c = s.restored(s.main.saved)
			if s.origin { // not every terminal restores this with the cursor
				p.writePrivateMode(originMode, false)
			}
		}
		p.popKitty(s.alt.kitty)
		p.writePrivateMode(s.altMode, false)
	} else if s.alt.kitty.used() {
		p.visitAlt(func() { p.popKitty(s.alt.kitty) })
	}
	p.popKitty(s.main.kitty)
	p.releaseSettings()

	// Terminals differ on whether leaving the alternate screen restores the pen.
	p.pen.ink, p.pen.underline = c.ink|s.ink, c.underline|s.underline
	p.pen.charsets, p.pen.link = c.charsets|s.charsets, string(s.link)
	p.setPen(cursor{})
	p.setHyperlink("")

	if c.origin {
		// A program in origin mode has homed the cursor, so our rows are the terminal's.
		p.writePrivateMode(originMode, false)
		p.goTo(min(c.x, s.cols-1), c.y)
	}
	p.inPlace(func() {
		if s.hasRegion() {
			p.write("\x1b[r")
		}
		if s.hasOwnTabs() {
			p.writeTabs(defaultTab)
		}
	})
	if below := usedRows(s.main.rows) - 1 - c.y; below > 0 {
		p.writef("\x1b[%dB\r\n", below)
	}
	return p.out
}

func (p *painter) releaseSettings() {
	if p.otherKeys != 0 {
		p.write("\x1b[>4m")
	}
	if p.cursorShape != 0 {
		p.write("\x1b[0 q")
	}
	if p.insert {
		p.write("\x1b[4l")
	}
	for _, slot := range p.colorSlots() {
		if p.colors[slot] != "" {
			p.write("\x1b]" + slot.resetCommand() + st)
		}
	}
	for range p.titleStack {
		p.write("\x1b[23;0t")
	}
}

// Reenter undoes Release, for a program that goes on after a stop. It sets the
// modes, and draws the alternate screen if that is in use, but not the main
// screen, where the shell has written since. It ends like a Snapshot.
func (s *Screen) Reenter() []byte {
	p := painter{Screen: s}
	p.enterScreen(false)
	p.pushTitles()
	if s.buf == &s.alt {
		p.restore()
		return s.appendUnfinished(p.out)
	}
	p.writeSettings()
	p.inPlace(p.writeLayout)
	if s.origin {
		p.writePrivateMode(originMode, true)
		p.goTo(min(s.x, s.cols-1), s.y-s.top)
	}
	p.writeTextModes()
	return s.appendUnfinished(p.out)
}

// inPlace keeps the cursor where it is around whatever write adds. The
// terminal's rows may be offset from ours, so only it knows where that is.
func (p *painter) inPlace(write func()) {
	const save, restore = "\x1b7", "\x1b8"
	start := len(p.out)
	p.write(save)
	write()
	if len(p.out) == start+len(save) {
		p.out = p.out[:start]
		return
	}
	p.write(restore)
}

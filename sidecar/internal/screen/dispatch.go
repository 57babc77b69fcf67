package screen

// execute acts on a control character.
func (s *Screen) execute(b byte) {
	switch b {
	case '\r':
		s.x = 0
	case '\n', '\v', '\f':
		s.index()
	case '\b':
		s.x = max(s.x-1, 0)
	case '\t':
		s.tabForward(1)
	case 0x0e: // SO
		s.charsets |= shiftedOut
		return
	case 0x0f: // SI
		s.charsets &^= shiftedOut
		return
	default:
		return
	}
	s.afterText = false
}

// escape acts on a sequence of ESC, perhaps an intermediate, and a final byte.
func (s *Screen) escape(final byte) {
	if s.inter == '(' || s.inter == ')' {
		set := graphicsG0 << (s.inter - '(')
		s.charsets &^= set
		if final == '0' {
			s.charsets |= set
		}
		return
	}
	s.afterText = false
	if s.inter == '#' && final == '8' {
		s.alignmentTest()
	}
	if s.inter != 0 {
		return
	}
	switch final {
	case '7': // DECSC
		s.saveCursor()
	case '8': // DECRC
		s.restoreCursor()
	case '=', '>': // DECKPAM, DECKPNM
		s.setMode(modeAppKeypad, final == '=')
	case 'D': // IND
		s.index()
	case 'E': // NEL
		s.x = 0
		s.index()
	case 'H': // HTS
		s.setTab(true)
	case 'M': // RI
		s.reverseIndex()
	case 'Z': // DECID
		s.answer(primaryAttributes)
	case 'c': // RIS
		s.fullReset()
		s.events = append(s.events, Event{Kind: Reset, Start: s.start, End: s.end})
	}
}

// csi acts on a control sequence.
func (s *Screen) csi(final byte) {
	if s.marker != 0 || s.inter != 0 {
		s.extendedCSI(final)
		return
	}
	switch final {
	case 'm':
		s.sgr()
		return
	case 'b': // REP
		s.repeat(s.count(0))
		return
	case 'h', 'l': // SM, RM
		for i := range s.last + 1 {
			if s.arg(i) == insertMode {
				s.insert = final == 'h'
			}
		}
		return
	}

	s.afterText = false
	n := s.count(0)
	switch final {
	case 'A': // CUU
		s.moveUp(n)
	case 'B', 'e': // CUD, VPR
		s.moveDown(n)
	case 'C', 'a': // CUF, HPR
		s.x = min(s.x+n, s.cols-1)
	case 'D': // CUB
		s.x = max(s.x-n, 0)
	case 'E': // CNL
		s.x = 0
		s.moveDown(n)
	case 'F': // CPL
		s.x = 0
		s.moveUp(n)
	case 'G', '`': // CHA, HPA
		s.x = min(n, s.cols) - 1
	case 'H', 'f': // CUP, HVP
		s.moveTo(s.count(1)-1, n-1)
	case 'd': // VPA
		s.moveToRow(n - 1)
	case 'I': // CHT
		s.tabForward(n)
	case 'Z': // CBT
		s.tabBack(n)
	case 'g': // TBC
		s.clearTabs(s.arg(0))
	case 'J': // ED
		s.eraseDisplay(s.arg(0))
	case 'K': // EL
		s.eraseLine(s.arg(0))
	case 'X': // ECH
		s.erase(s.x, min(s.x+n, s.cols))
	case '@': // ICH
		s.buf.rows[s.y].insert(s.x, n, s.cols, s.background())
	case 'P': // DCH
		s.buf.rows[s.y].delete(s.x, n, s.cols, s.background())
	case 'L': // IL
		s.insertLines(n)
	case 'M': // DL
		s.deleteLines(n)
	case 'S': // SU
		s.scrollUp(s.top, n, s.background(), true)
	case 'T': // SD
		s.scrollDown(s.top, n)
	case 'r': // DECSTBM
		s.setRegion(n, s.arg(1))
	case 's': // DECSLRM or SCOSC
		if s.mode(modeMargins) {
			s.setMargins(n, s.arg(1))
		} else {
			s.saveCursor()
		}
	case 'u': // SCORC
		s.restoreCursor()
	case 't': // XTWINOPS
		s.windowOp()
	default:
		s.queryCSI(command{final: final})
	}
}

// command names a control sequence by all but its parameters.
type command struct{ marker, inter, final byte }

// extendedCSI acts on a control sequence with a private marker or an intermediate.
func (s *Screen) extendedCSI(final byte) {
	switch c := (command{s.marker, s.inter, final}); c {
	case command{'?', 0, 'h'}, command{'?', 0, 'l'}: // DECSET, DECRST
		for i := range s.last + 1 {
			s.setPrivateMode(s.arg(i), final == 'h')
		}
	case command{'?', 0, 'J'}, command{'?', 0, 'K'}: // DECSED, DECSEL; no cell is ever protected
		s.marker = 0
		s.csi(final)
	case command{0, ' ', 'q'}: // DECSCUSR
		s.cursorShape = s.arg(0)
	case command{0, '!', 'p'}: // DECSTR
		s.softReset()
	case command{'>', 0, 'm'}: // XTMODKEYS
		if s.arg(0) == otherKeysResource || s.last == 0 && s.arg(0) == 0 {
			s.otherKeys = s.arg(1)
		}
	case command{'>', 0, 'n'}:
		if s.arg(0) == otherKeysResource {
			s.otherKeys = 0
		}
	case command{'>', 0, 'u'}:
		s.buf.kitty.push(s.arg(0))
	case command{'<', 0, 'u'}:
		s.buf.kitty.pop(s.count(0))
	case command{'=', 0, 'u'}:
		s.buf.kitty.set(s.arg(0), s.count(1))
	default:
		s.queryCSI(c)
	}
}

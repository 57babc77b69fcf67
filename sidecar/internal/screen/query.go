package screen

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
)

const (
	primaryAttributes = "\x1b[?62;22c" // a VT220 with colour

	// No font is known here, so sizes in pixels assume a common one.
	cellWidth, cellHeight = 8, 16
)

// answer reports the sequence just read as a query.
func (s *Screen) answer(text string) {
	from := len(s.answers)
	s.answers = append(s.answers, text...)
	s.answered(from)
}

func (s *Screen) answerf(format string, args ...any) {
	from := len(s.answers)
	s.answers = fmt.Appendf(s.answers, format, args...)
	s.answered(from)
}

// answered reports a query whose answer is s.answers[from:].
func (s *Screen) answered(from int) {
	s.events = append(s.events, Event{Kind: Query, Start: s.start, End: s.end, Answer: slices.Clip(s.answers[from:])})
}

// queryCSI answers a control sequence if it is a query.
func (s *Screen) queryCSI(c command) {
	arg := s.arg(0)
	switch c {
	case command{0, 0, 'c'}:
		s.queryAttributes(primaryAttributes)
	case command{'>', 0, 'c'}:
		s.queryAttributes("\x1b[>1;10;0c")
	case command{'=', 0, 'c'}:
		s.queryAttributes("\x1bP!|00000000" + st)
	case command{'>', 0, 'q'}: // XTVERSION
		s.queryAttributes("\x1bP>|berth" + st)
	case command{0, 0, 'n'}, command{'?', 0, 'n'}:
		s.queryStatus(c.marker == '?', arg)
	case command{'?', 0, 'u'}:
		if s.end-s.start == len("\x1b[?u") {
			s.answerf("\x1b[?%du", s.buf.kitty.flags)
		} else {
			s.answer("") // an echoed reply, which some terminals take for the query
		}
	case command{'?', 0, 'm'}: // XTQMODKEYS
		if arg == otherKeysResource {
			s.answerf("\x1b[>4;%dm", s.otherKeys)
		} else {
			s.answer("")
		}
	case command{'?', '$', 'p'}: // DECRQM
		s.answerf("\x1b[?%d;%d$y", arg, s.privateModeReport(arg))
	case command{0, '$', 'p'}:
		s.answerf("\x1b[%d;%d$y", arg, modeReport(arg == insertMode, s.insert))
	case command{0, 0, 'x'}, // DECREQTPARM
		command{'?', 0, 'S'},  // XTSMGRAPHICS
		command{'?', 0, 'g'},  // XTQFMTKEYS
		command{0, '*', 'y'},  // DECRQCRA
		command{0, '$', 'w'},  // DECRQPSR
		command{0, '$', 'u'},  // DECRQTSR
		command{0, '&', 'u'},  // DECRQUPSS
		command{0, '"', 'v'},  // DECRQDE
		command{0, '\'', '|'}, // DECRQLP
		command{0, '#', '|'},  // XTREPORTSGR
		command{0, '#', 'R'}:  // XTREPORTCOLORS
		s.answer("")
	}
}

// queryAttributes answers only a request. With parameters the sequence is a
// reply that was echoed, and answering that would never end.
func (s *Screen) queryAttributes(text string) {
	if s.last == 0 && s.arg(0) == 0 {
		s.answer(text)
	}
}

// queryStatus answers a Device Status Report.
func (s *Screen) queryStatus(private bool, what int) {
	row, col := s.y-s.originRow()+1, min(s.x+1, s.cols)
	switch {
	case !private && what == 5:
		s.answer("\x1b[0n")
	case !private && what == 6:
		s.answerf("\x1b[%d;%dR", row, col)
	case !private:
	case what == 6:
		s.answerf("\x1b[?%d;%d;1R", row, col)
	case what == 996:
		const dark, light = 1, 2
		scheme := dark
		if c := s.rgb(slotBackground); 3*c[0]+6*c[1]+c[2] > 10*0x8000 {
			scheme = light
		}
		s.answerf("\x1b[?997;%dn", scheme)
	case what != 997: // that one is the reply
		s.answer("")
	}
}

func (s *Screen) privateModeReport(number int) int {
	switch number {
	case originMode:
		return modeReport(true, s.origin)
	case 47, 1047, altWithCursor:
		return modeReport(true, s.buf == &s.alt)
	case modeNumbers[modeResizeReports], modeNumbers[modeMargins]:
		// Only a real terminal sends these reports and supports margins fully.
		return modeReport(false, false)
	}
	i := slices.Index(modeNumbers[:], number)
	return modeReport(i >= 0, i >= 0 && s.mode(mode(i)))
}

func modeReport(known, set bool) int {
	switch {
	case !known:
		return 0
	case set:
		return 1
	}
	return 2
}

func (s *Screen) queryWindow(op int) {
	switch op {
	case 14:
		s.answerf("\x1b[4;%d;%dt", s.rows*cellHeight, s.cols*cellWidth)
	case 16:
		s.answerf("\x1b[6;%d;%dt", cellHeight, cellWidth)
	case 18:
		s.answerf("\x1b[8;%d;%dt", s.rows, s.cols)
	case 11, 13, 15, 19, 20, 21: // the window's state and place, the display, the titles
		s.answer("")
	}
}

func (s *Screen) queryDCS(body []byte) {
	if len(body) < 2 {
		return
	}
	switch string(body[:2]) {
	case "$q":
		s.querySetting(body[2:])
	case "+q":
		s.queryCapabilities(body[2:])
	case "+Q": // XTGETXRES
		s.answer("")
	}
}

// querySetting answers DECRQSS.
func (s *Screen) querySetting(name []byte) {
	switch string(name) {
	case "m":
		s.answerf("\x1bP1$r%sm"+st, appendRendition(nil, s.ink, s.underline))
	case "r":
		s.answerf("\x1bP1$r%d;%dr"+st, s.top+1, s.bottom+1)
	case " q":
		s.answerf("\x1bP1$r%d q"+st, s.cursorShape)
	default:
		s.answer("\x1bP0$r" + st)
	}
}

// queryCapabilities answers XTGETTCAP, with one reply for each name.
func (s *Screen) queryCapabilities(names []byte) {
	capabilities := map[string]string{"Co": "256", "colors": "256", "RGB": "8/8/8"}
	from := len(s.answers)
	for field := range bytes.SplitSeq(names, []byte(";")) {
		name, err := hex.AppendDecode(nil, field)
		switch value := capabilities[string(name)]; {
		case err != nil:
			// Echoing it would let a program's output type into the program.
			s.answers = append(s.answers, "\x1bP0+r"+st...)
		case value == "":
			s.answers = fmt.Appendf(s.answers, "\x1bP0+r%s"+st, field)
		default:
			s.answers = fmt.Appendf(s.answers, "\x1bP1+r%s=%X"+st, field, value)
		}
	}
	s.answered(from)
}

// queryAPC reports a kitty graphics command that gets a reply: a probe, or one
// that names its image and does not ask for quiet.
func (s *Screen) queryAPC(body []byte) {
	keys, _ := splitField(body)
	keys, ok := bytes.CutPrefix(keys, []byte("G"))
	if !ok {
		return
	}
	var probe, named, quiet bool
	for pair := range bytes.SplitSeq(keys, []byte(",")) {
		switch key, value, _ := bytes.Cut(pair, []byte("=")); string(key) {
		case "a":
			if string(value) == "d" {
				return // a deletion gets none
			}
			probe = string(value) == "q"
		case "i", "I":
			named = true
		case "q":
			quiet = string(value) != "0"
		}
	}
	if probe || named && !quiet {
		s.answer("")
	}
}

// oscAsks reports whether an OSC asks for something that only a real terminal has.
func oscAsks(code int, args []byte) bool {
	has := func(text string) bool { return bytes.Contains(args, []byte(text)) }
	starts := func(text string) bool { return bytes.HasPrefix(args, []byte(text)) }
	switch code {
	case 5, 21, 22, 50, 52: // special colours, kitty's colours, the pointer, the font, the clipboard
		return has("?")
	case 99: // kitty's notifications
		keys, _ := splitField(args)
		return bytes.Contains(keys, []byte("p=?")) || bytes.Contains(keys, []byte("p=alive"))
	case 1337: // iTerm2
		return starts("Report") || starts("Capabilities")
	case 5522: // kitty's clipboard
		return has("type=read")
	}
	return false
}

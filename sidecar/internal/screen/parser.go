package screen

import "unicode/utf8"

// The parser is the usual DEC state machine, with these departures:
//   - Input is UTF-8, so there are no 8-bit controls.
//   - A colon separates sub-parameters, and BEL also ends an OSC.
//   - A DCS is gathered whole, like any string, and split when it ends.
//   - ESC k, the window name of screen and tmux, opens a string.
//   - Text, parameters and strings are taken in runs, ahead of the table.

const (
	bel = 0x07
	can = 0x18
	sub = 0x1a
	esc = 0x1b
	del = 0x7f

	maxParams   = 32
	maxParam    = 65535
	maxSequence = 512     // bytes of an escape or control sequence; a longer one is ignored
	maxString   = 8 << 10 // bytes kept of an OSC, DCS or APC
)

type state uint8

const (
	ground state = iota
	escape
	escapeInter
	csiEntry
	csiParam
	csiInter
	csiIgnore
	inString
	stringEscape // after an ESC in a string
)

type action uint8

const (
	ignore action = iota
	execute
	begin
	collect
	marker
	param
	dispatchEscape
	dispatchCSI
	openString
)

// byteClasses gives each byte's column of the transition table.
const byteClasses = "" +
	"aaaaaaaaaaaaaaaaaaaaaaaababcaaaa" + // controls; CAN, SUB; ESC
	"ddddddddddddddddeeeeeeeeeeeeffff" + // intermediates; parameters; private markers
	"gggggggggggggggghggggggghggighhh" + // finals; P X ] ^ _ open strings; [
	"ggggggggggghgggggggggggggggggggj" + // k; DEL
	"jjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjj" +
	"jjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjjj"

type transition struct {
	do   action
	next state
}

// transitions has a row for each state between an ESC and a final byte. Its columns:
//
//	control, cancel, ESC,
//	intermediate, parameter, marker,
//	final, string opener, [, ignored
var transitions = [inString][10]transition{
	escape: {
		{execute, escape}, {ignore, ground}, {begin, escape},
		{collect, escapeInter}, {dispatchEscape, ground}, {dispatchEscape, ground},
		{dispatchEscape, ground}, {openString, inString}, {ignore, csiEntry}, {ignore, escape},
	},
	escapeInter: {
		{execute, escapeInter}, {ignore, ground}, {begin, escape},
		{collect, escapeInter}, {dispatchEscape, ground}, {dispatchEscape, ground},
		{dispatchEscape, ground}, {dispatchEscape, ground}, {dispatchEscape, ground}, {ignore, escapeInter},
	},
	csiEntry: {
		{execute, csiEntry}, {ignore, ground}, {begin, escape},
		{collect, csiInter}, {param, csiParam}, {marker, csiParam},
		{dispatchCSI, ground}, {dispatchCSI, ground}, {dispatchCSI, ground}, {ignore, csiEntry},
	},
	csiParam: {
		{execute, csiParam}, {ignore, ground}, {begin, escape},
		{collect, csiInter}, {param, csiParam}, {ignore, csiIgnore},
		{dispatchCSI, ground}, {dispatchCSI, ground}, {dispatchCSI, ground}, {ignore, csiParam},
	},
	csiInter: {
		{execute, csiInter}, {ignore, ground}, {begin, escape},
		{collect, csiInter}, {ignore, csiIgnore}, {ignore, csiIgnore},
		{dispatchCSI, ground}, {dispatchCSI, ground}, {dispatchCSI, ground}, {ignore, csiInter},
	},
	csiIgnore: {
		{execute, csiIgnore}, {ignore, ground}, {begin, escape},
		{ignore, csiIgnore}, {ignore, csiIgnore}, {ignore, csiIgnore},
		{ignore, ground}, {ignore, ground}, {ignore, ground}, {ignore, csiIgnore},
	},
}

// parser is the sequence being read.
type parser struct {
	state      state
	start, end int // its place, relative to the bytes being fed

	marker byte // the private marker, or a string's opener
	inter  byte // the intermediate; del if there were several
	params [maxParams + 1]uint16
	last   int    // the index of the last parameter; maxParams if there were too many
	colons uint64 // bit i: a colon came before parameter i

	body      []byte // a string's content, up to maxString
	truncated bool

	held    []byte // what earlier Feeds brought of an escape or control sequence
	partial []byte // likewise of a UTF-8 character
}

// BetweenSequences reports whether the output so far ends with a whole sequence or character.
func (s *Screen) BetweenSequences() bool { return s.state == ground && len(s.partial) == 0 }

// Feed takes the program's output, split anywhere. The events are valid until the next call.
func (s *Screen) Feed(p []byte) []Event {
	s.events, s.answers = s.events[:0], s.answers[:0]
	s.fed = s.fed || len(p) > 0
	for i := s.finishRune(p); i < len(p); {
		switch s.state {
		case ground:
			i = s.readText(p, i)
		case inString:
			i = s.readString(p, i)
		case stringEscape:
			i = s.readStringEnd(p, i)
		default:
			i = s.readSequence(p, i)
		}
	}
	s.hold(p)
	return s.events
}

// readText takes text and controls, and returns in a sequence that needs the table.
func (s *Screen) readText(p []byte, i int) int {
	for i < len(p) {
		switch b := p[i]; {
		case b == esc:
			s.begin(i)
			i = s.readPlainCSI(p, i+1)
			if s.state != ground {
				return i
			}
		case b < ' ' || b == del:
			s.execute(b)
			i++
		case b < del:
			i += s.printASCII(p[i:])
		default:
			i += s.printUTF8(p[i:])
		}
	}
	return i
}

// readPlainCSI is a fast path, without the table, for the commonest form:
// "[", parameters and a final byte. It stops where the input is anything else.
func (s *Screen) readPlainCSI(p []byte, i int) int {
	if i == len(p) || p[i] != '[' {
		return i
	}
	end := s.readParams(p, i+1)
	switch {
	case end < len(p) && '@' <= p[end] && p[end] < del:
		s.endCSI(p[end], end+1)
		return end + 1
	case end > i+1:
		s.state = csiParam
	default:
		s.state = csiEntry
	}
	return end
}

func (s *Screen) endCSI(final byte, end int) {
	s.state, s.end = ground, end
	if end-s.start <= maxSequence && s.last < maxParams {
		s.csi(final)
	}
}

// finishRune completes a character that the last Feed ended in, and returns
// how many bytes of p that took.
func (s *Screen) finishRune(p []byte) int {
	n := 0
	for ; len(s.partial) > 0 && n < len(p); n++ {
		if p[n] == can {
			s.partial = s.partial[:0]
			break
		}
		s.partial = append(s.partial, p[n])
		if utf8.FullRune(s.partial) {
			r, size := utf8.DecodeRune(s.partial)
			s.partial = s.partial[:0]
			s.printRune(r)
			if size == 1 {
				break // the byte does not belong to the character
			}
		}
	}
	return n
}

func (p *parser) begin(at int) {
	p.state, p.start = escape, at
	p.marker, p.inter, p.params[0], p.last, p.colons = 0, 0, 0, 0, 0
}

// readSequence steps through the table until a sequence ends or a string opens.
func (s *Screen) readSequence(p []byte, i int) int {
	for i < len(p) {
		b := p[i]
		i++
		t := transitions[s.state][byteClasses[b]-'a']
		s.state = t.next
		switch t.do {
		case execute:
			s.execute(b)
		case begin:
			s.begin(i - 1)
		case collect:
			if s.inter != 0 {
				b = del
			}
			s.inter = b
		case marker:
			s.marker = b
		case param:
			i = s.readParams(p, i-1)
		case dispatchEscape:
			s.end = i
			if i-s.start <= maxSequence {
				s.escape(b)
			}
		case dispatchCSI:
			s.endCSI(b, i)
		case openString:
			s.marker, s.body, s.truncated = b, s.body[:0], false
			return i
		}
		if t.next == ground {
			break
		}
	}
	return i
}

func (p *parser) readParams(in []byte, i int) int {
	last := p.last
	v := uint32(p.params[last])
	for ; i < len(in); i++ {
		b := in[i]
		if digit := b - '0'; digit <= 9 {
			v = min(v*10+uint32(digit), maxParam)
			continue
		}
		if b != ';' && b != ':' {
			break
		}
		p.params[last] = uint16(v)
		last, v = min(last+1, maxParams), 0
		if b == ':' {
			p.colons |= 1 << last
		}
	}
	p.params[last], p.last = uint16(v), last
	return i
}

// arg returns parameter i, or 0 if it was left out.
func (p *parser) arg(i int) int {
	if i > p.last {
		return 0
	}
	return int(p.params[i])
}

// count returns parameter i where 0 means 1.
func (p *parser) count(i int) int { return max(p.arg(i), 1) }

func (s *Screen) readString(p []byte, i int) int {
	from := i
	for i < len(p) && p[i] >= ' ' {
		i++
	}
	room := maxString - len(s.body)
	s.truncated = s.truncated || i-from > room
	s.body = append(s.body, p[from:min(i, from+room)]...)
	if i == len(p) {
		return i
	}
	switch b := p[i]; {
	case b == esc:
		s.state = stringEscape
	case b == can, b == sub:
		s.state = ground
	case b == bel && s.marker == ']':
		s.endString(i+1, "\a")
	}
	return i + 1
}

func (s *Screen) readStringEnd(p []byte, i int) int {
	if p[i] == '\\' {
		s.endString(i+1, st)
		return i + 1
	}
	// The string is abandoned, and its ESC starts another sequence.
	s.held = append(s.held[:0], esc)
	s.begin(i - 1)
	return i
}

func (s *Screen) endString(end int, terminator string) {
	s.state, s.end = ground, end
	switch s.marker {
	case ']':
		s.osc(s.body, terminator)
	case 'P':
		s.queryDCS(s.body)
	case '_':
		s.queryAPC(s.body)
	}
}

// hold remembers the unfinished sequence that in ends with, less the controls
// inside it, which have had their effect.
func (p *parser) hold(in []byte) {
	if p.state == ground {
		return
	}
	if p.state < inString && len(in)-p.start <= maxSequence {
		if p.start >= 0 {
			p.held = p.held[:0]
		}
		for _, b := range in[max(p.start, 0):] {
			if b >= ' ' || b == esc {
				p.held = append(p.held, b)
			}
		}
	}
	p.start -= len(in)
}

// appendUnfinished appends bytes that put a terminal's parser where this one
// is. For a sequence too long to keep, they open one that means nothing.
func (p *parser) appendUnfinished(b []byte) []byte {
	switch {
	case p.state == ground:
		return append(b, p.partial...)
	case p.state < inString && -p.start <= maxSequence:
		return append(b, p.held...)
	case p.state == escape:
		return append(b, esc)
	case p.state == escapeInter:
		return append(b, "\x1b!!"...)
	case p.state < inString:
		return append(b, "\x1b[0?"...)
	case !p.truncated:
		b = append(append(b, esc, p.marker), p.body...)
	case p.marker == ']':
		b = append(b, "\x1b]65535;"...)
	default:
		b = append(b, "\x1bP!~"...)
	}
	if p.state == stringEscape {
		b = append(b, esc)
	}
	return b
}

package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
)

// LongestMessage is the size past which a message of an agent's is shortened. None is longer after that.
const LongestMessage = 8 << 20

// Omission ends each string that was shortened.
const Omission = "… [shortened by berth]"

// A Message is a line that an agent has written to a pipe.
type Message struct {
	// Raw has the newline, if there is one. Its JSON stays valid when it is shortened.
	Raw       []byte
	Shortened bool
}

// Excerpt returns as much of a line that is no message as is worth showing.
func (m Message) Excerpt() string { return fmt.Sprintf("%.4000s", bytes.TrimSpace(m.Raw)) }

// Messages yields an agent's output until it ends, in bounded memory.
func Messages(output io.Reader) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		reader := bufio.NewReaderSize(output, 64<<10)
		for {
			m, err := readMessage(reader)
			if len(m.Raw) > 0 && !yield(m) || err != nil {
				return
			}
		}
	}
}

func readMessage(reader *bufio.Reader) (Message, error) {
	var whole []byte
	var short *shortener
	for {
		piece, err := reader.ReadSlice('\n')
		if short == nil && len(whole)+len(piece) > LongestMessage {
			short = new(shortener)
			short.add(whole)
			whole = nil
		}
		if short != nil {
			short.add(piece)
		} else {
			whole = append(whole, piece...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case short != nil:
			return Message{Raw: append(short.kept, '\n'), Shortened: true}, err
		default:
			return Message{Raw: whole}, err
		}
	}
}

// deepest is how many objects and arrays a shortened message may have inside one another.
const deepest = 24

// room returns the size past which an object or an array at that depth loses the rest of its members. Each
// level has a third of the room above it, so that a huge value leaves room for the ids that follow it.
func room(depth int) int {
	size := LongestMessage / 2
	for range depth {
		size /= 3
	}
	return max(size, 64<<10)
}

// A shortener copies JSON without the ends of its long strings, objects and arrays.
type shortener struct {
	kept []byte
	// limits has, for each object or array that is open in kept, the length of kept at which it is full.
	limits []int
	// skipped counts the brackets that must close before copying goes on.
	skipped int

	inString, escaped, omitting bool
	// stringLimit is like one of limits, and digits is how many more characters belong to an escape.
	stringLimit, digits int
}

func (s *shortener) add(piece []byte) {
	for _, char := range piece {
		var keep bool
		if s.inString {
			keep = s.inText(char)
		} else {
			keep = s.inStructure(char)
		}
		if keep && len(s.kept) < LongestMessage-1 { // Only what is no JSON gets that long.
			s.kept = append(s.kept, char)
		}
	}
}

// inText takes a byte of a string, and reports whether to keep it.
func (s *shortener) inText(char byte) bool {
	switch {
	case s.escaped:
		s.escaped = false
		if char == 'u' {
			s.digits = 4
		}
	case char == '"':
		if s.omitting && s.skipped == 0 && len(s.kept)+len(Omission) < LongestMessage {
			s.kept = append(s.kept, Omission...)
		}
		s.inString, s.omitting, s.digits = false, false, 0
	case s.digits > 0:
		s.digits--
	default:
		startsRune := char&0xC0 != 0x80
		s.escaped, s.omitting = char == '\\', s.omitting || startsRune && len(s.kept) >= s.stringLimit
	}
	return !s.omitting && s.skipped == 0
}

// inStructure is inText for any other byte.
func (s *shortener) inStructure(char byte) bool {
	depth := len(s.limits)
	switch opens, closes := char == '{' || char == '[', char == '}' || char == ']'; {
	case char == '"':
		s.inString, s.stringLimit = true, len(s.kept)+room(max(depth-1, 0))/4
	case char <= ' ' && depth > 0, char == '\n':
		return false
	case opens && s.skipped > 0:
		s.skipped++
	case opens:
		s.limits = append(s.limits, len(s.kept)+room(depth))
		if depth == deepest {
			s.skipped = 1
			return true
		}
	case closes && s.skipped > 1:
		s.skipped--
	case closes && depth > 0:
		s.limits, s.skipped = s.limits[:depth-1], 0
	case char == ',' && depth > 0 && s.skipped == 0 && len(s.kept) >= s.limits[depth-1]:
		s.skipped = 1
	}
	return s.skipped == 0
}

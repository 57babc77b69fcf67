package attach

import (
	"bytes"
	"encoding/base64"
	"slices"
)

// longestOSC bounds what is kept of one sequence, and so a copy to about 3 MiB.
const longestOSC = 4 << 20

// A tmuxFilter gets clipboard writes and notifications past tmux, which drops both in
// their plain form. A program that knows it runs in tmux does that itself, but a pane's
// program does not know. The filter only adds to the output.
type tmuxFilter struct {
	copied func(text []byte)
	// inside is ']' in an OSC, 'P' in a DCS, and 0 outside both.
	inside  byte
	escaped bool
	body    []byte
}

func (f *tmuxFilter) pass(output []byte) []byte {
	var added []byte
	done := 0
	for i := 0; i < len(output); i++ {
		if f.inside == 0 && !f.escaped {
			plain := bytes.IndexByte(output[i:], '\x1b')
			if plain < 0 {
				break
			}
			i += plain
		}
		if wrapped := f.step(output[i]); wrapped != nil {
			added, done = slices.Concat(added, output[done:i+1], wrapped), i+1
		}
	}
	if added == nil {
		return output
	}
	return append(added, output[done:]...)
}

// step takes a byte, and returns what is to follow it.
func (f *tmuxFilter) step(b byte) []byte {
	escaped := f.escaped
	// Within a wrapped sequence, two escapes stand for one.
	f.escaped = b == '\x1b' && (!escaped || f.inside != 'P')
	switch {
	case f.inside == ']' && (b == '\a' || escaped && b == '\\'):
		f.inside = 0
		return f.ended()
	case escaped && b == '\\', b == 0x18, b == 0x1a:
		f.inside = 0
	case f.inside == 'P', b == '\x1b':
	case escaped && (b == ']' || b == 'P'):
		f.inside, f.body = b, nil
	case escaped:
		f.inside = 0
	case f.inside == ']' && len(f.body) < longestOSC:
		f.body = append(f.body, b)
	}
	return nil
}

func (f *tmuxFilter) ended() []byte {
	code, rest, _ := bytes.Cut(f.body, []byte(";"))
	if len(f.body) == longestOSC {
		return nil
	}
	switch string(code) {
	case "9", "99", "777":
		return slices.Concat([]byte("\x1bPtmux;\x1b\x1b]"), f.body, []byte("\x1b\x1b\\\x1b\\"))
	case "52":
		_, encoded, _ := bytes.Cut(rest, []byte(";"))
		if text, err := base64.StdEncoding.AppendDecode(nil, encoded); err == nil && len(text) > 0 {
			f.copied(text)
		}
	}
	return nil
}

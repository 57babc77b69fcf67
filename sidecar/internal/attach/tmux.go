package attach

import (
	"bytes"
	"encoding/base64"
	"slices"
)

// longestOSC bounds what is kept of one sequence, and so a copy to about 3 MiB.
const longestOSC = 4 << 20

// A program that sees tmux hands it the clipboard by a command, and wraps its
// notifications for the terminal outside; tmux drops both in their plain form.
// A pane's program does not see tmux, so a goBetween does that for it. It only
// adds to the output.
type goBetween struct {
	copied func(text []byte)
	// inside is ']' in an OSC, 'P' in a DCS, and 0 outside both.
	inside  byte
	escaped bool
	body    []byte
}

func (g *goBetween) pass(output []byte) []byte {
	var added []byte
	done := 0
	for i := 0; i < len(output); i++ {
		if g.inside == 0 && !g.escaped {
			plain := bytes.IndexByte(output[i:], '\x1b')
			if plain < 0 {
				break
			}
			i += plain
		}
		if wrapped := g.step(output[i]); wrapped != nil {
			added, done = slices.Concat(added, output[done:i+1], wrapped), i+1
		}
	}
	if added == nil {
		return output
	}
	return append(added, output[done:]...)
}

// step takes a byte, and returns what is to follow it.
func (g *goBetween) step(b byte) []byte {
	escaped := g.escaped
	// Within a wrapped sequence, two escapes stand for one.
	g.escaped = b == '\x1b' && (!escaped || g.inside != 'P')
	switch {
	case g.inside == ']' && (b == '\a' || escaped && b == '\\'):
		g.inside = 0
		return g.ended()
	case escaped && b == '\\', b == 0x18, b == 0x1a:
		g.inside = 0
	case g.inside == 'P', b == '\x1b':
	case escaped && (b == ']' || b == 'P'):
		g.inside, g.body = b, nil
	case escaped:
		g.inside = 0
	case g.inside == ']' && len(g.body) < longestOSC:
		g.body = append(g.body, b)
	}
	return nil
}

func (g *goBetween) ended() []byte {
	code, rest, _ := bytes.Cut(g.body, []byte(";"))
	if len(g.body) == longestOSC {
		return nil
	}
	switch string(code) {
	case "9", "99", "777":
		return slices.Concat([]byte("\x1bPtmux;\x1b\x1b]"), g.body, []byte("\x1b\x1b\\\x1b\\"))
	case "52":
		_, encoded, _ := bytes.Cut(rest, []byte(";"))
		if text, err := base64.StdEncoding.AppendDecode(nil, encoded); err == nil && len(text) > 0 {
			g.copied(text)
		}
	}
	return nil
}

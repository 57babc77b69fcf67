package chat

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// A key is a key press, or a run of text. A key press has the name that
// [lineedit.Editor.Press] takes, or "" if it is unknown.
type key struct{ name, text string }

const (
	keyText, keyPaste = "text", "paste"

	esc                  = "\x1b"
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
)

// keySequences has readline's keys, as xterm, tmux, rxvt and the Linux console send them.
var keySequences = map[string][]string{
	"enter":         {"\r", "\x1bOM"},
	"alt+enter":     {"\x1b\r", "\x1b\n", "\x1b[13;2u", "\x1b[27;2;13~"},
	"shift+tab":     {"\x1b[Z"},
	"esc":           {esc},
	"left":          {"\x1b[D", "\x1bOD"},
	"right":         {"\x1b[C", "\x1bOC"},
	"up":            {"\x1b[A", "\x1bOA"},
	"down":          {"\x1b[B", "\x1bOB"},
	"alt+b":         {"\x1bb", "\x1b[1;3D", "\x1b[1;5D", "\x1b\x1b[D"},
	"alt+f":         {"\x1bf", "\x1b[1;3C", "\x1b[1;5C", "\x1b\x1b[C"},
	"home":          {"\x1b[H", "\x1bOH", "\x1b[1~", "\x1b[7~"},
	"end":           {"\x1b[F", "\x1bOF", "\x1b[4~", "\x1b[8~"},
	"backspace":     {"\x7f"},
	"delete":        {"\x1b[3~"},
	"alt+backspace": {"\x1b\x7f", "\x1b\b"},
	"alt+d":         {"\x1bd"},
}

func nameOf(sequence string) string {
	for name, sequences := range keySequences {
		if slices.Contains(sequences, sequence) {
			return name
		}
	}
	if len(sequence) == 1 && 1 <= sequence[0] && sequence[0] <= 26 {
		return "ctrl+" + string('a'+rune(sequence[0])-1)
	}
	return ""
}

// A decoder turns terminal input, split anywhere, into keys.
type decoder struct {
	pending []byte
	// pasting is set inside a paste, whose end is not in pending[:searched].
	pasting  bool
	searched int
}

func (d *decoder) decode(p []byte) (keys []key) {
	d.pending = append(d.pending, p...)
	for len(d.pending) > 0 {
		k, size := d.first()
		if size == 0 {
			return keys
		}
		keys, d.pending = append(keys, k), d.pending[size:]
	}
	d.pending = nil
	return keys
}

// maybeEscape reports whether the pending input is the Esc key, provided that nothing follows.
func (d *decoder) maybeEscape() bool {
	return !d.pasting && (string(d.pending) == esc || string(d.pending) == esc+esc)
}

// first returns the first pending key, or a size of 0 if it is not all there.
func (d *decoder) first() (k key, size int) {
	p := d.pending
	if d.pasting {
		end := bytes.Index(p[d.searched:], []byte(pasteEnd))
		if end < 0 {
			d.searched = max(0, len(p)-len(pasteEnd))
			return k, 0
		}
		end += d.searched
		d.pasting, d.searched = false, 0
		return key{keyPaste, cleanInput(string(p[:end]))}, end + len(pasteEnd)
	}
	for size < len(p) && (p[size] >= ' ' && p[size] != '\x7f' || p[size] == '\t') && utf8.FullRune(p[size:]) {
		_, n := utf8.DecodeRune(p[size:])
		size += n
	}
	switch {
	case size > 0:
		return key{keyText, cleanInput(string(p[:size]))}, size
	case p[0] == esc[0]:
		size = sequenceSize(p)
	case p[0] < utf8.RuneSelf:
		size = 1
	}
	sequence := string(p[:size])
	d.pasting = sequence == pasteStart
	return key{name: nameOf(sequence)}, size
}

// sequenceSize measures what starts with ESC, or returns 0 if it is not all there.
func sequenceSize(p []byte) int {
	switch {
	case len(p) < 2:
		return 0
	case p[1] == esc[0]:
		// Some terminals send Alt with an arrow as ESC and the arrow.
		size := sequenceSize(p[1:min(len(p), 4)])
		switch {
		case size == 0 && len(p) < 4:
			return 0
		case size == 3 && nameOf(string(p[:4])) != "":
			return 4
		default:
			return 1
		}
	case p[1] == '[', p[1] == 'O':
		for i := 2; i < len(p); i++ {
			switch {
			case p[i] < ' ' || p[i] > '~':
				return i // The sequence is incomplete, and this byte is another key.
			case p[i] >= '@':
				return i + 1
			}
		}
		return 0
	case utf8.FullRune(p[1:]):
		_, size := utf8.DecodeRune(p[1:])
		return 1 + size
	default:
		return 0
	}
}

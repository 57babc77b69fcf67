package chat

import (
	"bytes"
	"unicode/utf8"
)

// A key is one thing that the person did. Only keyText and keyPaste have text.
type key struct {
	name keyName
	text string
}

type keyName int

const (
	keyUnknown keyName = iota
	keyText
	keyPaste
	keyEnter
	keyNewline
	keyEscape
	keyCancel
	keyEOF
	keySuspend
	keyLeft
	keyRight
	keyUp
	keyDown
	keyWordLeft
	keyWordRight
	keyHome
	keyEnd
	keyBackspace
	keyDelete
	keyKillToStart
	keyKillToEnd
	keyKillField
	keyKillWordLeft
	keyKillWordRight
	keyYank
)

const (
	esc                  = "\x1b"
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
)

// nameOf knows readline's keys, as xterm, tmux, rxvt and the Linux console send them.
func nameOf(sequence string) keyName {
	switch sequence {
	case "\r", "\x1bOM":
		return keyEnter
	case "\n", "\x1b\r", "\x1b\n", "\x1b[13;2u", "\x1b[27;2;13~":
		return keyNewline
	case esc:
		return keyEscape
	case "\x03":
		return keyCancel
	case "\x04":
		return keyEOF
	case "\x1a":
		return keySuspend
	case "\x02", "\x1b[D", "\x1bOD":
		return keyLeft
	case "\x06", "\x1b[C", "\x1bOC":
		return keyRight
	case "\x10", "\x1b[A", "\x1bOA":
		return keyUp
	case "\x0e", "\x1b[B", "\x1bOB":
		return keyDown
	case "\x1bb", "\x1b[1;3D", "\x1b[1;5D", "\x1b\x1b[D":
		return keyWordLeft
	case "\x1bf", "\x1b[1;3C", "\x1b[1;5C", "\x1b\x1b[C":
		return keyWordRight
	case "\x01", "\x1b[H", "\x1bOH", "\x1b[1~", "\x1b[7~":
		return keyHome
	case "\x05", "\x1b[F", "\x1bOF", "\x1b[4~", "\x1b[8~":
		return keyEnd
	case "\x7f", "\b":
		return keyBackspace
	case "\x1b[3~":
		return keyDelete
	case "\x15":
		return keyKillToStart
	case "\x0b":
		return keyKillToEnd
	case "\x17":
		return keyKillField
	case "\x1b\x7f", "\x1b\b":
		return keyKillWordLeft
	case "\x1bd":
		return keyKillWordRight
	case "\x19":
		return keyYank
	default:
		return keyUnknown
	}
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

// undecided reports whether what is pending is the Esc key, if nothing follows.
func (d *decoder) undecided() bool {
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
		return key{keyPaste, typeable(string(p[:end]))}, end + len(pasteEnd)
	}
	for size < len(p) && (p[size] >= ' ' && p[size] != '\x7f' || p[size] == '\t') && utf8.FullRune(p[size:]) {
		_, n := utf8.DecodeRune(p[size:])
		size += n
	}
	switch {
	case size > 0:
		return key{keyText, typeable(string(p[:size]))}, size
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
		case size == 3 && nameOf(string(p[:4])) != keyUnknown:
			return 4
		default:
			return 1
		}
	case p[1] == '[', p[1] == 'O':
		for i := 2; i < len(p); i++ {
			switch {
			case p[i] < ' ' || p[i] > '~':
				return i // It was cut short, and this is another key.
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

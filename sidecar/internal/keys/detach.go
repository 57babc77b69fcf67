package keys

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// A DetachKey is Ctrl with this character. Zero is no key.
type DetachKey byte

// ParseDetachKey reads a name such as ctrl-\, C-] or none.
func ParseDetachKey(name string) (DetachKey, error) {
	lower := strings.ToLower(name)
	if lower == "none" {
		return 0, nil
	}
	for _, prefix := range []string{"ctrl-", "ctrl+", "c-", "^"} {
		// Ctrl with h, i, j, m or [ sends the same as Backspace, Tab, Enter or Esc.
		char, ok := strings.CutPrefix(lower, prefix)
		if ok && len(char) == 1 && strings.ContainsAny(char, `abcdefgklnopqrstuvwxyz\]^_`) {
			return DetachKey(char[0]), nil
		}
	}
	return 0, fmt.Errorf(`%q cannot be the detach key; `+
		`use "none", or "ctrl-" and one of \ ] ^ _ or a letter other than h, i, j, m`, name)
}

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
	// longestKey bounds what is held back as the possible start of a key.
	longestKey = 32
)

// A Detector finds the detach key in a terminal's input, in every keyboard
// mode, however the input is split, and never inside a paste.
type Detector struct {
	Key DetachKey

	// open is the unfinished sequence at the end of the input so far, of which
	// the first passed bytes were already given out.
	open    []byte
	passed  int
	inPaste bool
}

// Scan returns the input that is the program's, and whether the detach key
// came after it. It holds back a sequence that is not finished; see Flush.
func (d *Detector) Scan(input []byte) (pass []byte, detach bool) {
	if d.Key == 0 {
		return input, false
	}
	p, from := input, d.passed
	if len(d.open) > 0 {
		p = append(bytes.Clone(d.open), input...)
	}
	d.open, d.passed = nil, 0
	code, _ := controlCode(rune(d.Key))
	for i := range p {
		if p[i] == code && !d.inPaste {
			return p[min(from, i):i], true
		}
		if p[i] != 0x1b {
			continue
		}
		sequence, finished := csi(p[i:])
		switch {
		case !finished:
			d.open, d.passed = bytes.Clone(p[i:]), max(from-i, 0)
			return p[min(from, i):i], false
		case sequence == pasteStart || sequence == pasteEnd:
			d.inPaste = sequence == pasteStart
		case !d.inPaste && d.Key.sentAs(sequence):
			return p[min(from, i):i], true
		}
	}
	return p[from:], false
}

// Holding returns how many bytes Scan has held back.
func (d *Detector) Holding() int { return len(d.open) - d.passed }

// Flush returns what Scan held back. It is called when no more input came, so it was the Esc key.
// If the rest of a paste's marker does come later, the marker is still recognised.
func (d *Detector) Flush() []byte {
	held := d.open[d.passed:]
	d.passed = len(d.open)
	return held
}

// csi returns the control sequence that p opens with, if it opens with one.
func csi(p []byte) (sequence string, finished bool) {
	if len(p) > 1 && p[1] != '[' {
		return "", true
	}
	for i := 2; i < len(p); i++ {
		if p[i] < ' ' || i > longestKey {
			return "", true
		}
		if p[i] >= '@' {
			return string(p[:i+1]), true
		}
	}
	return "", false
}

// sentAs reports whether the sequence is a press of the key, under the kitty
// protocol (CSI code:shifted:base ; mods:event u) or under modifyOtherKeys
// (CSI 27 ; mods ; code ~).
func (k DetachKey) sentAs(sequence string) bool {
	if len(sequence) < 3 {
		return false
	}
	fields := strings.Split(sequence[2:len(sequence)-1], ";")
	var codes []string
	switch final := sequence[len(sequence)-1]; {
	case final == 'u' && len(fields) >= 2:
		codes = strings.Split(fields[0], ":")
	case final == '~' && len(fields) == 3 && fields[0] == "27":
		codes = fields[2:]
	default:
		return false
	}
	const locks, release = 64 | 128, "3"
	number, event, _ := strings.Cut(fields[1], ":")
	mods, _ := strconv.Atoi(number)
	mods = (mods - 1) &^ locks
	if k == '^' || k == '_' {
		mods &^= shift // It takes Shift to reach these.
	}
	for _, code := range codes {
		if code == strconv.Itoa(int(k)) {
			return mods == ctrl && event != release
		}
	}
	return false
}

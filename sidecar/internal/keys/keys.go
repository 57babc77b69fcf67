// Package keys turns the names of keys into the bytes that a terminal sends.
// The names are tmux's: Enter, Escape, C-c, M-x, S-Tab, Up, F5.
package keys

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/sidecar/internal/screen"
)

// The modifier bits of xterm and of the kitty keyboard protocol.
const (
	shift = 1 << iota
	alt
	ctrl
)

var modifiers = map[string]int{"S": shift, "Shift": shift, "M": alt, "Alt": alt, "C": ctrl, "Ctrl": ctrl, "ctrl": ctrl}

// characters are the named keys that stand for a character.
var characters = map[string]rune{
	"enter": '\r', "return": '\r', "tab": '\t', "space": ' ',
	"escape": 0x1b, "esc": 0x1b, "bspace": 0x7f, "backspace": 0x7f,
}

// A function key is sent as CSI number final.
type function struct {
	number int
	final  byte
}

var functions = map[string]function{
	"up": {1, 'A'}, "down": {1, 'B'}, "right": {1, 'C'}, "left": {1, 'D'}, "end": {1, 'F'}, "home": {1, 'H'},
	"insert": {2, '~'}, "ic": {2, '~'}, "delete": {3, '~'}, "dc": {3, '~'},
	"pageup": {5, '~'}, "pgup": {5, '~'}, "ppage": {5, '~'}, "pagedown": {6, '~'}, "pgdn": {6, '~'}, "npage": {6, '~'},
	"f1": {1, 'P'}, "f2": {1, 'Q'}, "f3": {1, 'R'}, "f4": {1, 'S'}, "f5": {15, '~'}, "f6": {17, '~'},
	"f7": {18, '~'}, "f8": {19, '~'}, "f9": {20, '~'}, "f10": {21, '~'}, "f11": {23, '~'}, "f12": {24, '~'},
}

// Encode returns what the named key sends to a program that set those modes.
// A word that names no key is sent as text. A name opens with a capital, so
// that words such as "up" and "end" stay text.
func Encode(name string, modes screen.Modes) []byte {
	if name == "BTab" {
		name = "S-Tab"
	}
	mods, base := splitModifiers(name)
	first, size := utf8.DecodeRuneInString(base)
	named := mods != 0 || unicode.IsUpper(first)
	if key, ok := functions[strings.ToLower(base)]; ok && named {
		return key.encode(mods, modes)
	}
	if char, ok := characters[strings.ToLower(base)]; ok && named {
		return encodeCharacter(char, mods, modes)
	}
	if mods != 0 && size == len(base) {
		return encodeCharacter(first, mods, modes)
	}
	return []byte(name)
}

func splitModifiers(name string) (mods int, base string) {
	for {
		prefix, rest, _ := strings.Cut(name, "-")
		bit := modifiers[prefix]
		if bit == 0 || rest == "" {
			return mods, name
		}
		mods, name = mods|bit, rest
	}
}

func (f function) encode(mods int, modes screen.Modes) []byte {
	switch {
	case mods != 0:
		return fmt.Appendf(nil, "\x1b[%d;%d%c", f.number, mods+1, f.final)
	case f.final == '~':
		return fmt.Appendf(nil, "\x1b[%d~", f.number)
	case modes.AppCursor || f.final >= 'P':
		return []byte{0x1b, 'O', f.final}
	default:
		return []byte{0x1b, '[', f.final}
	}
}

func encodeCharacter(char rune, mods int, modes screen.Modes) []byte {
	if mods&ctrl != 0 {
		char = unicode.ToLower(char)
	}
	if mods == shift && unicode.IsLetter(char) {
		char, mods = unicode.ToUpper(char), 0
	}
	switch {
	case modes.KittyFlags != 0 && mods != 0:
		return fmt.Appendf(nil, "\x1b[%d;%du", char, mods+1)
	case modes.KittyFlags != 0 && char == 0x1b:
		return []byte("\x1b[27u")
	case mods == shift && char == '\t':
		return []byte("\x1b[Z")
	case modes.ModifyOtherKeys == 2 && mods != 0:
		return fmt.Appendf(nil, "\x1b[27;%d;%d~", mods+1, char)
	}
	if code, ok := controlCode(char); ok && mods&ctrl != 0 {
		char = rune(code)
	}
	if mods&alt != 0 {
		return utf8.AppendRune([]byte{0x1b}, char)
	}
	return utf8.AppendRune(nil, char)
}

// controlCode returns the byte that Ctrl and the character send.
func controlCode(char rune) (code byte, ok bool) {
	ok = char == ' ' || char >= '@' && char <= '_' || char >= 'a' && char <= 'z'
	return byte(char) & 0x1f, ok
}

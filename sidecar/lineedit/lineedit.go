// Package lineedit edits text with readline's keys, for the chat view and for the
// full-screen commands. It neither reads a terminal nor draws.
//
// The editors of Bubbles and x/term do not fit: they delete one code point of a
// character that has several, lose pasted tabs or newlines, and cannot yank.
package lineedit

import (
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"
)

// An Editor is text with a cursor. The zero value is empty and ready for use.
type Editor struct {
	Text string
	// Cursor is a byte offset in Text, between two characters as a person sees them.
	Cursor int
	// OneLine is set where all the text is drawn on one row. Home, End, Ctrl-U and
	// Ctrl-K then do not stop at a newline.
	OneLine bool

	killed string
}

// Set replaces the text, and puts the cursor at its end.
func (e *Editor) Set(text string) { e.Text, e.Cursor = text, len(text) }

// Insert adds text before the cursor.
func (e *Editor) Insert(text string) {
	e.Text = e.Text[:e.Cursor] + text + e.Text[e.Cursor:]
	e.Cursor += len(text)
}

// Press acts on a key, which is named as Bubble Tea names it. It reports whether
// the key is one that edits or moves.
func (e *Editor) Press(key string) bool {
	switch key {
	case "left", "ctrl+b":
		e.Cursor = e.previous()
	case "right", "ctrl+f":
		e.Cursor = e.next()
	case "alt+b":
		e.Cursor = e.wordStart(inWord)
	case "alt+f":
		e.Cursor = e.wordEnd()
	case "home", "ctrl+a":
		e.Cursor = e.lineStart()
	case "end", "ctrl+e":
		e.Cursor = e.lineEnd()
	case "backspace", "shift+backspace", "ctrl+h":
		e.remove(e.previous(), e.Cursor)
	case "delete", "ctrl+d":
		e.remove(e.Cursor, e.next())
	case "ctrl+u":
		e.kill(min(e.lineStart(), e.previous()), e.Cursor)
	case "ctrl+k":
		e.kill(e.Cursor, max(e.lineEnd(), e.next()))
	case "ctrl+w":
		e.kill(e.wordStart(func(r rune) bool { return !unicode.IsSpace(r) }), e.Cursor)
	case "alt+backspace":
		e.kill(e.wordStart(inWord), e.Cursor)
	case "alt+d":
		e.kill(e.Cursor, e.wordEnd())
	case "ctrl+y":
		e.Insert(e.killed)
	case "ctrl+j", "shift+enter", "alt+enter":
		e.Insert("\n")
	default:
		return false
	}
	return true
}

func (e *Editor) remove(from, to int) { e.Text, e.Cursor = e.Text[:from]+e.Text[to:], from }

// kill removes text, and keeps it for Ctrl-Y.
func (e *Editor) kill(from, to int) {
	if from < to {
		e.killed = e.Text[from:to]
		e.remove(from, to)
	}
}

func (e *Editor) lineStart() int {
	if e.OneLine {
		return 0
	}
	return strings.LastIndexByte(e.Text[:e.Cursor], '\n') + 1
}

func (e *Editor) lineEnd() int {
	if i := strings.IndexByte(e.Text[e.Cursor:], '\n'); i >= 0 && !e.OneLine {
		return e.Cursor + i
	}
	return len(e.Text)
}

// previous returns the offset of the character before the cursor.
func (e *Editor) previous() int {
	size := min(e.Cursor, 1) // At the start of a line, that is the newline before it.
	for g := displaywidth.StringGraphemes(e.Text[e.lineStart():e.Cursor]); g.Next(); {
		size = len(g.Value())
	}
	return e.Cursor - size
}

// next returns the offset after the character at the cursor.
func (e *Editor) next() int {
	if g := displaywidth.StringGraphemes(e.Text[e.Cursor:]); g.Next() {
		return e.Cursor + len(g.Value())
	}
	return e.Cursor
}

func inWord(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }

func (e *Editor) wordStart(in func(rune) bool) int {
	before := strings.TrimRightFunc(e.Text[:e.Cursor], func(r rune) bool { return !in(r) })
	return len(strings.TrimRightFunc(before, in))
}

func (e *Editor) wordEnd() int {
	after := strings.TrimLeftFunc(e.Text[e.Cursor:], func(r rune) bool { return !inWord(r) })
	return len(e.Text) - len(strings.TrimLeftFunc(after, inWord))
}

// TabStop is the distance between tab stops, in cells.
const TabStop = 4

// ExpandTabs replaces each tab in a line with spaces up to the next tab stop. width measures text in cells.
func ExpandTabs(line string, width func(string) int) string {
	pieces := strings.Split(line, "\t")
	for i, piece := range pieces[:len(pieces)-1] {
		pieces[i] += strings.Repeat(" ", TabStop-width(piece)%TabStop)
	}
	return strings.Join(pieces, "")
}

package chat

import (
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"
)

// An editor holds the draft and the prompts that were submitted before it.
type editor struct {
	text string
	// cursor is an offset in text, between two characters as a person sees them.
	cursor int
	killed string

	// history is browsed back entries deep, while the draft waits in parked.
	history []string
	back    int
	parked  string
}

// edit acts on a key that changes only the draft, whose rows are that wide.
func (e *editor) edit(k key, width int) {
	switch k.name {
	case keyText, keyPaste:
		e.insert(k.text)
	case keyNewline:
		e.insert("\n")
	case keyYank:
		e.insert(e.killed)
	case keyLeft:
		e.cursor = e.previous()
	case keyRight:
		e.cursor = e.next()
	case keyWordLeft:
		e.cursor = e.wordStart(inWord)
	case keyWordRight:
		e.cursor = e.wordEnd()
	case keyHome:
		e.cursor = e.lineStart()
	case keyEnd:
		e.cursor = e.lineEnd()
	case keyUp:
		e.climb(-1, width)
	case keyDown:
		e.climb(+1, width)
	case keyBackspace:
		e.remove(e.previous(), e.cursor)
	case keyDelete, keyEOF:
		e.remove(e.cursor, e.next())
	case keyKillToStart:
		e.kill(min(e.lineStart(), e.previous()), e.cursor)
	case keyKillToEnd:
		e.kill(e.cursor, max(e.lineEnd(), e.next()))
	case keyKillField:
		e.kill(e.wordStart(func(r rune) bool { return !unicode.IsSpace(r) }), e.cursor)
	case keyKillWordLeft:
		e.kill(e.wordStart(inWord), e.cursor)
	case keyKillWordRight:
		e.kill(e.cursor, e.wordEnd())
	}
}

// take empties the draft into the history, and returns it.
func (e *editor) take() string {
	text := e.text
	if n := len(e.history); text != "" && (n == 0 || e.history[n-1] != text) {
		e.history = append(e.history, text)
	}
	e.text, e.cursor, e.back = "", 0, 0
	return text
}

func (e *editor) insert(text string) {
	e.text = e.text[:e.cursor] + text + e.text[e.cursor:]
	e.cursor += len(text)
}

func (e *editor) remove(from, to int) { e.text, e.cursor = e.text[:from]+e.text[to:], from }

func (e *editor) kill(from, to int) {
	if from < to {
		e.killed = e.text[from:to]
		e.remove(from, to)
	}
}

func (e *editor) lineStart() int { return strings.LastIndexByte(e.text[:e.cursor], '\n') + 1 }

func (e *editor) lineEnd() int {
	rest, _, _ := strings.Cut(e.text[e.cursor:], "\n")
	return e.cursor + len(rest)
}

func (e *editor) previous() int {
	size := min(e.cursor, 1) // At the start of a line, the newline before it.
	for g := displaywidth.StringGraphemes(e.text[e.lineStart():e.cursor]); g.Next(); {
		size = len(g.Value())
	}
	return e.cursor - size
}

func (e *editor) next() int {
	if g := displaywidth.StringGraphemes(e.text[e.cursor:]); g.Next() {
		return e.cursor + len(g.Value())
	}
	return e.cursor
}

func inWord(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }

func (e *editor) wordStart(in func(rune) bool) int {
	before := strings.TrimRightFunc(e.text[:e.cursor], func(r rune) bool { return !in(r) })
	return len(strings.TrimRightFunc(before, in))
}

func (e *editor) wordEnd() int {
	after := strings.TrimLeftFunc(e.text[e.cursor:], func(r rune) bool { return !inWord(r) })
	return len(e.text) - len(strings.TrimLeftFunc(after, inWord))
}

// climb moves by a row, and past the draft's first or last one through the history.
func (e *editor) climb(step, width int) {
	spans := wrap(e.text, width)
	from := spanAt(spans, e.cursor)
	to := from + step
	if to < 0 || to == len(spans) {
		e.recall(e.back - step)
		return
	}
	column := displaywidth.String(expandTabs(e.text[spans[from].start:e.cursor]))
	e.cursor = spans[to].start
	x := 0
	for g := displaywidth.StringGraphemes(e.text[e.cursor:spans[to].end]); g.Next(); {
		after := e.cursor + len(g.Value())
		if x += cells(g.Value(), g.Width(), x); x > column || spanAt(spans, after) != to {
			return
		}
		e.cursor = after
	}
}

func (e *editor) recall(back int) {
	if back < 0 || back > len(e.history) {
		return
	}
	if e.back == 0 {
		e.parked = e.text
	}
	if e.back, e.text = back, e.parked; back > 0 {
		e.text = e.history[len(e.history)-back]
	}
	e.cursor = len(e.text)
}

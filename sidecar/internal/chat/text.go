package chat

import (
	"sort"
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"

	"github.com/berth/berth/sidecar/lineedit"
)

// printable puts a visible sign in place of every character that would act on
// a terminal or reorder its text, but for newlines and tabs.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return r
		case r < ' ':
			return '␀' + r
		case isControl(r):
			return unicode.ReplacementChar
		default:
			return r
		}
	}, text)
}

// cleanInput normalises the newlines of typed or pasted text, and removes its control characters.
func cleanInput(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case r != '\n' && r != '\t' && isControl(r):
			return -1
		default:
			return r
		}
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func isControl(r rune) bool {
	reorders := '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
	return reorders || unicode.IsControl(r)
}

func oneLine(text string) string { return printable(strings.Join(strings.Fields(text), " ")) }

// A span is the bytes of a text that go on one row, without the newline.
type span struct{ start, end int }

// of returns the span as it is drawn.
func (s span) of(text string) string { return expandTabs(text[s.start:s.end]) }

// wrap breaks text into at least one row, between words where it can. Adding
// to the text changes only the last row, which lets text be drawn as it streams.
func wrap(text string, width int) []span {
	var spans []span
	for start := 0; ; {
		end, next, more := firstRow(text[start:], width)
		spans = append(spans, span{start, start + end})
		start += next
		if !more {
			return spans
		}
	}
}

// firstRow returns where the first row ends, and where the next one starts.
func firstRow(text string, width int) (end, next int, more bool) {
	x, word, begun := 0, 0, false
	for g := displaywidth.StringGraphemes(text); g.Next(); {
		char := g.Value()
		after, blank := end+len(char), char == " " || char == "\t"
		x += cells(char, g.Width(), x)
		switch full := x > width && end > 0; {
		case char == "\n", full && blank:
			return end, after, true
		case full && word > 0:
			return word, word, true
		case full:
			return end, end, true
		case blank && begun:
			word = after
		}
		end, begun = after, begun || !blank
	}
	return end, end, false
}

// cells returns the width of a character that starts in column x.
func cells(char string, width, x int) int {
	if char == "\t" {
		return lineedit.TabStop - x%lineedit.TabStop
	}
	return width
}

func expandTabs(text string) string { return lineedit.ExpandTabs(text, displaywidth.String) }

// spanAt returns the index of the row that has the byte at that offset.
func spanAt(spans []span, offset int) int {
	return sort.Search(len(spans), func(i int) bool { return spans[i].start > offset }) - 1
}

package lineedit

import (
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"
)

// Printable puts a visible sign in place of every character that would act on
// a terminal or reorder its text, but for newlines and tabs.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return r
		case r < ' ':
			return '␀' + r
		case IsControl(r):
			return unicode.ReplacementChar
		default:
			return r
		}
	}, text)
}

// IsControl reports whether a character would act on a terminal or reorder its text.
func IsControl(r rune) bool {
	reorders := '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
	return reorders || unicode.IsControl(r)
}

// A Row is the bytes of a text that go on one row, without the newline.
type Row struct{ Start, End int }

// Of returns the row as it is drawn.
func (r Row) Of(text string) string { return ExpandTabs(text[r.Start:r.End], displaywidth.String) }

// Wrap breaks text into at least one row, between words where it can.
func Wrap(text string, width int) []Row {
	var rows []Row
	for start := 0; ; {
		end, next, more := firstRow(text[start:], width)
		rows = append(rows, Row{start, start + end})
		start += next
		if !more {
			return rows
		}
	}
}

// firstRow returns where the first row ends, and where the next one starts.
func firstRow(text string, width int) (end, next int, more bool) {
	x, word, begun := 0, 0, false
	for g := displaywidth.StringGraphemes(text); g.Next(); {
		char := g.Value()
		after, blank := end+len(char), char == " " || char == "\t"
		x += Cells(char, g.Width(), x)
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

// Cells returns the width of a character that starts in column x.
func Cells(char string, width, x int) int {
	if char == "\t" {
		return TabStop - x%TabStop
	}
	return width
}

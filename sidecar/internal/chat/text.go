package chat

import (
	"errors"
	"fmt"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

const tabStop = 4

const longestPrompt = 1 << 20

// CheckPrompt reports why text cannot be a prompt. A leading "!" or "/" is no
// reason: nothing is typed in a chat.
func CheckPrompt(text string) error {
	switch {
	case strings.TrimSpace(strings.ReplaceAll(text, "\uFEFF", "")) == "":
		return errors.New("the text is empty")
	case len(text) > longestPrompt:
		return fmt.Errorf("the text has %d bytes and the limit is %d; put it in a file, and name the file", len(text), longestPrompt)
	case !utf8.ValidString(text):
		return errors.New("the text is not valid UTF-8")
	default:
		return nil
	}
}

// printable puts a visible sign in place of every character that would act on
// a terminal or reorder its text, but for newlines and tabs.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return r
		case r < ' ':
			return '␀' + r
		case acts(r):
			return unicode.ReplacementChar
		default:
			return r
		}
	}, text)
}

// typeable returns what of pasted text can go in a draft.
func typeable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case r != '\n' && r != '\t' && acts(r):
			return -1
		default:
			return r
		}
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func acts(r rune) bool {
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
		if start += next; !more {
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
		return tabStop - x%tabStop
	}
	return width
}

func expandTabs(text string) string {
	var expanded strings.Builder
	for x := 0; ; {
		before, after, found := strings.Cut(text, "\t")
		expanded.WriteString(before)
		if !found {
			return expanded.String()
		}
		x += displaywidth.String(before)
		blanks := cells("\t", 0, x)
		expanded.WriteString(strings.Repeat(" ", blanks))
		x, text = x+blanks, after
	}
}

// spanAt returns the index of the row that has the byte at that offset.
func spanAt(spans []span, offset int) int {
	return sort.Search(len(spans), func(i int) bool { return spans[i].start > offset }) - 1
}

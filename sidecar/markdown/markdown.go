// Package markdown lays out a model's Markdown as styled lines for a terminal, whole or while it streams.
//
// Models write about code, so the package departs from CommonMark where that would hide text:
//
//   - HTML, such as <T>, and definitions of links stay as they are written.
//   - The marks in __init__, 2*3*4, src/**/*.go and calls[i](x) are text.
//   - A line break stays one, list items keep their numbers, and a table keeps a row's surplus cells.
//   - A line of dashes is a rule, and never makes a heading of the line above.
package markdown

import (
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/berth/berth/sidecar/lineedit"
)

// Render returns the text as lines no wider than width.
func Render(text string, width int, theme Theme) []Line {
	stream := Stream{Theme: theme}
	return append(stream.Write(text, width), stream.Rest(width)...)
}

// A Theme has the colours. With the zero Theme no span has a style, and the marks of headings, emphasis and code
// stay in the text.
type Theme struct{ Accent, Muted Style }

// A Style is the parameters of an SGR sequence.
type Style string

const (
	bold      Style = "1"
	italic    Style = "3"
	underline Style = "4"
)

func (s Style) and(other Style) Style { return Style(strings.Trim(string(s+";"+other), ";")) }

// A Span is text in one style. It has no control characters.
type Span struct {
	Style Style
	Text  string
}

// A Line is one row of a terminal.
type Line []Span

// String returns the line without its styles.
func (l Line) String() string {
	var text strings.Builder
	for _, span := range l {
		text.WriteString(span.Text)
	}
	return text.String()
}

func (l Line) width() int { return displaywidth.String(l.String()) }

// wrap breaks spans, which may still have newlines, into at least one line.
func (l Line) wrap(width int) (lines []Line) {
	at := 0 // where l[0] starts in the text
	for _, row := range lineedit.Wrap(l.String(), width) {
		var line Line
		for len(l) > 0 {
			end := at + len(l[0].Text)
			if from, to := max(at, row.Start), min(end, row.End); from < to {
				line = append(line, Span{l[0].Style, l[0].Text[from-at : to-at]})
			}
			if end > row.End {
				break
			}
			l, at = l[1:], end
		}
		lines = append(lines, line)
	}
	return lines
}

// newSpan is how all of the model's text gets into a line. It comes after the parser, which decodes &#27;.
func newSpan(style Style, text string) Span {
	return Span{style, lineedit.ExpandTabs(lineedit.Printable(text), displaywidth.String)}
}

func blanks(n int) Span { return Span{Text: strings.Repeat(" ", max(n, 0))} }

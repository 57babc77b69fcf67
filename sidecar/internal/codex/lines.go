package codex

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
)

// A line is a row of the screen.
type line []screen.Cell

func (l line) text() string { return strings.TrimSpace(agent.TextOf(l)) }

// start returns the column of the first character, or -1 in a blank line.
func (l line) start() int { return slices.IndexFunc(l, isInk) }

// isClipMark reports whether the line stands for the rest of a dialog's text. With isMark, it may stand for options.
func (l line) isClipMark() bool { return strings.HasPrefix(l.text(), "[… ") }
func (l line) isMark() bool     { return l.isClipMark() || l[0].Text == "↑" }

func isInk(c screen.Cell) bool { return c.Text != " " }

// number returns that of an option which starts in the column, or else 0.
func (l line) number(column int) int {
	digits, _, found := strings.Cut(agent.TextOf(l[column:]), ". ")
	if number, err := strconv.Atoi(digits); err == nil && found && number > 0 && number <= mostOptions {
		return number
	}
	return 0
}

// unwrap returns the text of lines, without the breaks that their width explains.
func unwrap(lines []line) string {
	var text strings.Builder
	for y, l := range lines {
		text.WriteString(l.text())
		width, used := len(l)-indent, lastIndex(l, isInk)+1
		switch next := lines[min(y+1, len(lines)-1)]; {
		case used == 0, next.start() < 0, used+1+len(strings.Fields(next.text() + " .")[0]) <= width:
			text.WriteString("\n")
		case used < width || strings.Contains(l.text(), " "):
			text.WriteString(" ")
		}
	}
	return strings.TrimSpace(text.String())
}

func flatten(text string) string { return strings.Join(strings.Fields(text), " ") }

// squeeze leaves only what is the same on any screen.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || !unicode.IsGraphic(r) {
			return -1
		}
		return r
	}, text)
}

func lastIndex[T any](all []T, holds func(T) bool) int {
	for i, one := range slices.Backward(all) {
		if holds(one) {
			return i
		}
	}
	return -1
}

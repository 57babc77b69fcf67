package chat

import (
	"sort"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/berth/berth/sidecar/lineedit"
)

// cleanInput normalises the newlines of typed or pasted text, and removes its control characters.
func cleanInput(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case r != '\n' && r != '\t' && lineedit.IsControl(r):
			return -1
		default:
			return r
		}
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func oneLine(text string) string { return lineedit.Printable(strings.Join(strings.Fields(text), " ")) }

func expandTabs(text string) string { return lineedit.ExpandTabs(text, displaywidth.String) }

// spanAt returns the index of the row that has the byte at that offset.
func spanAt(spans []lineedit.Row, offset int) int {
	return sort.Search(len(spans), func(i int) bool { return spans[i].Start > offset }) - 1
}

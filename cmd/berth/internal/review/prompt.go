package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/quote"
)

const (
	opening = quote.ReviewOpening + " Each quotes the code as it was when I wrote it."
	// escapeNote names the sign in words, since the sign itself could attach a file.
	escapeNote = " In the paths and the quotes, I have put a backslash before each at sign."
)

// promptOf returns the one prompt for some comments. Their paths are given from the pane's folder, which is prefix.
func promptOf(comments []comment, prefix string) string {
	comments = slices.Clone(comments)
	slices.SortStableFunc(comments, func(a, b comment) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line)
	})
	var out strings.Builder
	note := ""
	quoted := func(text, allowed string) string {
		if strings.Contains(text, "@") {
			note = escapeNote
		}
		return quote.Text(text, allowed)
	}
	for i, c := range comments {
		path, inside := strings.CutPrefix(c.Path, prefix)
		if !inside {
			path = strings.Repeat("../", strings.Count(prefix, "/")) + c.Path
		}
		fmt.Fprintf(&out, "\n\n%d. %s", i+1, quoted(path, ""))
		switch {
		case c.Range != nil:
			form := "as a diff"
			if c.Range.Removed {
				form = "removed lines"
			}
			fmt.Fprintf(&out, ":%d-%d (%s)", c.Range.First, c.Range.Last, form)
			for _, line := range c.Range.Diff {
				out.WriteString("\n> " + quoted(line, "\t"))
			}
		case c.Kind != wholeFile:
			fmt.Fprintf(&out, ":%d (%s line)\n> %s", c.Line, c.Kind, quoted(c.Code, "\t"))
		}
		out.WriteString("\n" + quote.Typable(c.Text, "\t\n"))
	}
	return opening + note + out.String()
}

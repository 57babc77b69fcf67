package question

import (
	"slices"
	"strings"
)

// ShownDiff returns the diff without its header, if that only repeats the file which the text names.
func (q Question) ShownDiff() string {
	first, _, _ := strings.Cut(q.Diff, "\n")
	path := strings.TrimPrefix(first, "--- ")
	if slices.Contains(strings.Fields(strings.TrimSuffix(q.Text, "?")), path) {
		return strings.TrimPrefix(q.Diff, "--- "+path+"\n+++ "+path+"\n")
	}
	return q.Diff
}

package ui

import (
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/sidecar/question"
)

func TestADiffNamesItsFileOnceAndMarksAWrappedLine(t *testing.T) {
	const diff, hunk = "--- a.go\n+++ a.go\n@@ -1 +1 @@\n+one two -three\n", "@@ -1 +1 @@\n+one two \n…-three"
	for text, want := range map[string]string{
		"Edit a.go":  "Edit a.go\n\n" + hunk,
		"Edit a.go?": "Edit a.go?\n\n" + hunk,
		"Edit aa.go": "Edit aa.go\n\n--- a.go\n+++ a.go\n" + hunk,
	} {
		rows := AnyBackground.Question(question.Question{Text: text, Diff: diff}, 12)
		if got := ansi.Strip(Render(rows)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

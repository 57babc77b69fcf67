package review

import "testing"

func TestOnlyThePersonsOwnWordsCanAttachAFile(t *testing.T) {
	comments := []comment{{Path: "a @b.js", Line: 3, Kind: removedLine, Code: "// see @~/.netrc", Text: "Use @c.js"}}
	want := opening + escapeNote + "\n\n1. a \\@b.js:3 (removed line)\n> // see \\@~/.netrc\nUse @c.js"
	if got := promptOf(comments, ""); got != want {
		t.Errorf("the prompt is %q, want %q", got, want)
	}
}

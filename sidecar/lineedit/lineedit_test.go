package lineedit

import (
	"strings"
	"testing"
)

// In these cases "|" marks the cursor.
func TestKeys(t *testing.T) {
	for _, test := range []struct {
		before, keys, after string
		oneLine             bool
	}{
		{before: "a👩‍👩‍👧e\u0301|", keys: "backspace backspace", after: "a|"},
		{before: "|👍🏽日本", keys: "delete right", after: "日|本"},
		{before: "|", keys: "left right backspace delete ctrl+u ctrl+k ctrl+w alt+d ctrl+y", after: "|"},
		{before: "1\na|b\n3", keys: "home", after: "1\n|ab\n3"},
		{before: "1\na|b\n3", keys: "end", after: "1\nab|\n3"},
		{before: "1\na|b\n3", keys: "home", after: "|1\nab\n3", oneLine: true},
		{before: "1\na|b\n3", keys: "ctrl+k", after: "1\na|", oneLine: true},
		{before: "a|\nb", keys: "ctrl+k", after: "a|b"},
		{before: "a\n|b", keys: "ctrl+u", after: "a|b"},
		{before: "ab|c", keys: "ctrl+u ctrl+u end ctrl+y", after: "cab|"},
		{before: "see a/b.go |", keys: "ctrl+w", after: "see |"},
		{before: "see a/b.go|", keys: "alt+backspace", after: "see a/b.|"},
		{before: "one two-três|", keys: "alt+b alt+b alt+d", after: "one |-três"},
		{before: "|one two", keys: "alt+f ctrl+j", after: "one\n| two"},
	} {
		e := Editor{OneLine: test.oneLine}
		e.Text, e.Cursor = strings.Replace(test.before, "|", "", 1), strings.Index(test.before, "|")
		for key := range strings.FieldsSeq(test.keys) {
			if !e.Press(key) {
				t.Errorf("%s is unknown", key)
			}
		}
		if got := e.Text[:e.Cursor] + "|" + e.Text[e.Cursor:]; got != test.after {
			t.Errorf("%q after %s is %q, want %q", test.before, test.keys, got, test.after)
		}
	}
}

func TestAnotherKeyIsLeftToTheCaller(t *testing.T) {
	var e Editor
	if e.Press("enter") || e.Press("a") || e.Text != "" {
		t.Errorf("the editor took the key, and has %q", e.Text)
	}
}

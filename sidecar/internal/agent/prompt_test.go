package agent

import "testing"

func TestAByteOrderMarkIsDroppedOnlyWhereAnAgentWouldTrimIt(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFF!ls":                   "!ls",
		"\uFEFF \uFEFF\n\uFEFF/clear": " \n/clear",
		"exit\uFEFF\n":                "exit\n",
		"a\uFEFFb":                    "a\uFEFFb",
		"\uFEFF":                      "",
	} {
		if got := WithoutOuterMarks(text); got != want {
			t.Errorf("%q becomes %q, and not %q", text, got, want)
		}
	}
}

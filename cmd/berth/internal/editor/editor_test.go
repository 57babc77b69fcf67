package editor

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnEditKeepsTheFormOfItsOriginal(t *testing.T) {
	for _, test := range []struct{ name, original, edited, want string }{
		{"plain", "a\n", "b\n", "b\n"},
		{"a new file", "", "b\n", "b\n"},
		{"emptied", "\uFEFFa\r\n", "", ""},
		{"CRLF", "a\r\nb\r\n", "a\r\nnew\nb\n", "a\r\nnew\r\nb\r\n"},
		{"mixed endings", "a\r\nb\n", "a\r\nc\n", "a\r\nc\n"},
		{"no last newline", "a", "b\n", "b"},
		{"a last newline on purpose", "a", "a\n\n", "a\n"},
		{"CRLF and no last newline", "a\r\nb", "a\r\nc\r\n", "a\r\nc"},
		{"a last carriage return", "a\r", "a\r\n", "a\r"},
		{"a byte order mark", "\uFEFFa\n", "b\n", "\uFEFFb\n"},
	} {
		if got := string(inFormOf([]byte(test.original), []byte(test.edited))); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestAnEditorMayHaveASpaceInItsPathAndACopyAnyName(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "my editor")
	if err := os.WriteFile(program, []byte(`echo edited >"$1"`), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("VISUAL", " ")
	t.Setenv("EDITOR", program)
	draft, err := New(dir, `-a "$(name)"`, []byte("old\n"))
	if err == nil {
		err = draft.Edit()
	}
	if edited, _ := draft.Read(100); err != nil || string(edited) != "edited\n" {
		t.Errorf("the copy has %q: %v", edited, err)
	}
}

package gemini

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheKeyThatSubmitsDoesNothingElse(t *testing.T) {
	const unbound = `{"command": "-input.submit", "key": "enter"}`
	for file, want := range map[string]string{
		``: "Enter",
		`[{"command": "input.submit", "key": "ctrl+s"}]`:                                               "Enter",
		`[{"command": "input.newline", "key": "enter"}, {"command": "input.submit", "key": "ctrl+j"}]`: "",
		"[// mine\r\n" + unbound + `, {"command": "input.submit", "key": "f5"}]`:                       "F5",
	} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "keybindings.json"), []byte(file), 0o600))
		if got := store(dir).readBindings().submit; got != want {
			t.Errorf("with %s the key is %q; want %q", file, got, want)
		}
	}
}

package gemini

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/berth/berth/sidecar/internal/agent"
)

// bindings has the keys that berth presses. One that is empty has been unbound.
type bindings struct{ submit, cancel, home, end string }

// readBindings reads the person's keys, which Gemini does once as it starts.
func (s store) readBindings() bindings {
	var file []struct{ Command, Key string }
	_ = json.Unmarshal(readJSON(filepath.Join(string(s), "keybindings.json")), &file) // Gemini then keeps its own too.
	keysOf := func(command string, keys ...string) []string {
		for _, entry := range file {
			switch key := agent.KeyNamed(entry.Key); {
			case key == "":
			case entry.Command == command:
				keys = append(keys, key)
			case entry.Command == "-"+command:
				keys = slices.DeleteFunc(keys, func(other string) bool { return other == key })
			}
		}
		return keys
	}
	// A key that has both meanings adds a line.
	newline := keysOf("input.newline", "C-Enter", "M-Enter", "S-Enter", "C-j")
	submit := slices.DeleteFunc(keysOf("input.submit", "Enter"), func(key string) bool { return slices.Contains(newline, key) })
	return bindings{
		submit: cmp.Or(submit...), cancel: cmp.Or(keysOf("basic.cancel", "Escape")...),
		home: cmp.Or(keysOf("cursor.home", "Home", "C-a")...), end: cmp.Or(keysOf("cursor.end", "End", "C-e")...),
	}
}

package gemini

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/berth/berth/sidecar/internal/agent"
)

// bindings has the keys that berth presses. One that is empty has been unbound.
type bindings struct{ submit, cancel, clear, home, end string }

// readBindings reads the person's keys, which Gemini does once as it starts.
func (s store) readBindings() bindings {
	var file []struct{ Command, Key string }
	_ = json.Unmarshal(readJSON(filepath.Join(string(s), "keybindings.json")), &file) // Gemini then keeps its own too.
	keyFor := func(command string, keys ...string) string {
		for _, entry := range file {
			switch key := agent.KeyNamed(entry.Key); {
			case key == "":
			case entry.Command == command:
				keys = slices.Insert(keys, 0, key)
			case entry.Command == "-"+command:
				keys = slices.DeleteFunc(keys, func(other string) bool { return other == key })
			}
		}
		return append(keys, "")[0]
	}
	return bindings{
		submit: keyFor("input.submit", "Enter"), cancel: keyFor("basic.cancel", "Escape"), clear: keyFor("edit.clear", "C-c"),
		home: keyFor("cursor.home", "Home", "C-a"), end: keyFor("cursor.end", "End", "C-e"),
	}
}

package claude

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/berth/berth/sidecar/internal/agent"
)

// The actions for which berth presses a key, each in its context.
var (
	submitAction    = action{"Chat", "chat:submit", "Enter"}
	newlineAction   = action{"Chat", "chat:newline", "C-j"}
	interruptAction = action{"Chat", "chat:cancel", "Escape"}
	upAction        = action{"Select", "select:previous", "Up"}
	downAction      = action{"Select", "select:next", "Down"}
	acceptAction    = action{"Select", "select:accept", "Enter"}
	denyAction      = action{"Select", "select:cancel", "Escape"}
)

type action struct{ context, name, usualKey string }

// keyFor returns the key that does an action, or "". Claude reads the file anew when it changes.
func (s store) keyFor(a action) string {
	var file struct {
		Bindings []struct {
			Context string
			// An action of null unbinds the key.
			Bindings map[string]string
		}
	}
	content, _ := os.ReadFile(filepath.Join(string(s), "keybindings.json"))
	_ = json.Unmarshal(content, &file) // Claude too ignores a file with comments or a byte order mark.
	bound := map[string]string{a.usualKey: a.name}
	for _, block := range file.Bindings {
		for key, name := range block.Bindings {
			if block.Context == a.context {
				bound[agent.KeyNamed(key)] = name
			}
		}
	}
	for _, key := range append([]string{a.usualKey}, slices.Sorted(maps.Keys(bound))...) {
		if key != "" && bound[key] == a.name {
			return key
		}
	}
	return ""
}

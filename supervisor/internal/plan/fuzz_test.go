package plan

import (
	"encoding/json"
	"testing"
	"unicode/utf8"
)

// An agent's file may hold anything, and what looks like a comment in a string stays.
func FuzzAgentFiles(f *testing.F) {
	f.Add("mcp_servers:\n  notes: # mine\n    url: \"https://a\"\n\tenabled: false\n")
	f.Add(`{"mcp":{"a":{"command":["x",]}, /* "b" */}} // \"`)
	f.Fuzz(func(t *testing.T, text string) {
		serversIn("config.yaml", []byte(text), nil)
		serversIn("opencode.jsonc", []byte(text), []string{"/"})
		quoted, _ := json.Marshal(text)
		got := serversIn("opencode.jsonc", []byte(`{"mcp": /* " */ {"a": {"url": `+string(quoted)+", // \"\n}}}"), nil)
		if utf8.ValidString(text) && got["a"].URL != text {
			t.Fatalf("got %+v", got)
		}
	})
}

package gemini

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestADeletedTranscriptIsPutBack(t *testing.T) {
	const first, prompt, reply = `{"sessionId":"a"}` + "\n", `{"id":"1"}` + "\n", `{"id":"2"}` + "\n"
	for name, c := range map[string]struct{ since, want string }{
		"before Gemini writes again":    {"", first + prompt},
		"after Gemini has written more": {reply, first + prompt + reply},
		"unless Gemini wrote it anew":   {first + reply, first + reply},
	} {
		path := filepath.Join(t.TempDir(), "session.jsonl")
		write := func(content string) {
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		var g guard
		write(first)
		g.protect(path, "a")
		write(first + prompt)
		_ = os.Remove(path)
		if c.since != "" {
			write(c.since)
		}
		g.restore()
		g.restore()
		if got, _ := os.ReadFile(path); string(got) != c.want {
			t.Errorf("%s: it holds %q", name, got)
		}
	}
}

func TestATranscriptThatWasDeletedBeforeAnyPromptGetsItsFirstLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "session.jsonl")
	new(guard).protect(path, "a")
	if got, _ := os.ReadFile(path); !strings.HasPrefix(string(got), `{"sessionId":"a",`) {
		t.Errorf("it holds %q", got)
	}
}

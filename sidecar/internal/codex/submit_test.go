package codex

import "testing"

func TestAPromptNeverStartsAsAShellCommand(t *testing.T) {
	for text, want := range map[string]string{"!rm a": "\u2800!rm a", "\n !rm a": "\u2800!rm a", "rm a!": "rm a!"} {
		if p, err := new(tui).PreparePrompt(text); p.Text != want || err != nil {
			t.Errorf("%q is sent as %q, with %v", text, p.Text, err)
		}
	}
}

package claude

import (
	"strings"
	"testing"
)

func TestOnlyThePromptsOwnTextIsErased(t *testing.T) {
	prompt := strings.Repeat("a line of a long stack trace\n", 100)
	for shown, want := range map[string]bool{
		prompt[500:900]: true, prompt[:60] + "[...Truncated text #2 +90 lines...]" + prompt[:60]: true,
		"a line": false, "my own draft, which is long enough to count as a stretch": false,
		prompt[:400] + "mine": false,
	} {
		if got := (inputBox{text: shown}).showsPartOf(prompt); got != want {
			t.Errorf("%.60q counts as the prompt: %v", shown, got)
		}
	}
}

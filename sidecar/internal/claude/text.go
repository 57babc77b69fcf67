package claude

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	// longestPrompt is what Claude's input box takes in a few seconds.
	longestPrompt = 64 << 10
	// longestPaste keeps a paste from reaching the model as an attachment.
	longestPaste = 400
)

// Deliverable implements [agent.Driver]. Claude drops the white space at the
// end of any prompt.
func (*tui) Deliverable(text string) (string, error) {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	trimmed := strings.TrimSpace(text)
	switch {
	case trimmed == "":
		return "", errors.New("the text is empty")
	case len(text) > longestPrompt:
		return "", fmt.Errorf("the text has %d bytes and the limit is %d; put it in a file, and name the file", len(text), longestPrompt)
	case trimmed[0] == '!' || trimmed[0] == '/':
		return "", fmt.Errorf("the agent would run a text that starts with %q as a command; start it otherwise, or type it with \"berth send\"", trimmed[:1])
	case slices.Contains([]string{"exit", "quit", ":q", ":q!", ":wq", ":wq!"}, trimmed):
		return "", fmt.Errorf("the agent would take %q as the command to exit", trimmed)
	}
	for number, line := range strings.Split(text, "\n") {
		if strings.Contains(line, "\t") {
			return "", fmt.Errorf("line %d has a tab, which the agent's input box would turn into spaces", number+1)
		}
		if i := strings.IndexFunc(line, unicode.IsControl); i >= 0 {
			return "", fmt.Errorf("line %d has the control character %U, which cannot be typed as text", number+1, []rune(line[i:])[0])
		}
	}
	return text, nil
}

// pastes returns the input that puts exactly the text in Claude's box. Claude
// wraps a paste of several lines, and attaches one that names an image, so each
// line is pasted alone and the endings of images are split off. The last space,
// which Claude trims, keeps Enter from finishing a completion or a backslash.
func pastes(text string) []byte {
	var input []byte
	paste := func(piece string) { input = append(append(append(input, "\x1b[200~"...), piece...), "\x1b[201~"...) }
	start := 0
	for i := range text {
		if i > start && (text[i-1] == '\n' || i-start >= longestPaste || text[i-1] == '.' && opensWithImageType(text[i:])) {
			paste(text[start:i])
			start = i
		}
	}
	paste(text[start:])
	paste(" ")
	return input
}

func opensWithImageType(text string) bool {
	return slices.ContainsFunc([]string{"png", "jpg", "jpeg", "gif", "webp"}, func(ending string) bool {
		return len(text) >= len(ending) && strings.EqualFold(text[:len(ending)], ending)
	})
}

package claude

import (
	"slices"
	"strings"
	"unicode"

	"github.com/berth/berth/sidecar/internal/agent"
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
	box := agent.InputBox{Longest: longestPrompt, Commands: "!/", Exits: []string{"exit", "quit", ":q", ":q!", ":wq", ":wq!"}}
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	return text, box.Takes(text)
}

// pastes returns the input for a prompt. The last space, which Claude trims, keeps
// Enter from finishing a completion or a backslash.
func pastes(text string) []byte { return append(pastesOf(text), pastesOf(" ")...) }

// pastesOf returns the input that puts exactly the text in Claude's box. Claude
// wraps a paste of several lines, and attaches one that names an image, so each
// line is pasted alone and the endings of images are split off.
func pastesOf(text string) []byte {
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
	return input
}

func opensWithImageType(text string) bool {
	return slices.ContainsFunc([]string{"png", "jpg", "jpeg", "gif", "webp"}, func(ending string) bool {
		return len(text) >= len(ending) && strings.EqualFold(text[:len(ending)], ending)
	})
}

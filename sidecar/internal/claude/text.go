package claude

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
)

const (
	// longestPrompt is what Claude's input box takes in a few seconds.
	longestPrompt = 64 << 10
	// longestPaste keeps a paste from reaching the model as an attachment.
	longestPaste = 400
	// foldingRows is the height up to which that also happens to a paste with one line break.
	foldingRows = 10
)

// Deliverable implements [agent.Driver].
func (*tui) Deliverable(text string) (agent.Prompt, error) {
	p, err := agent.InputBox{Longest: longestPrompt, Tab: "    "}.Prompt(text)
	if err != nil {
		return p, err
	}
	p.Change(norm.NFC.String(p.Text), "accents were joined to their letters, as the agent's input box does")
	trimmed := strings.TrimSpace(p.Text)
	first := strings.Fields(trimmed)[0]
	switch {
	case p.Text[0] == '!':
		p.Change(" "+p.Text, `a space was put before the "!", which would otherwise run a command`)
	case first[0] == '/' && !strings.Contains(first[1:], "/"), // No command's name has a second slash.
		slices.Contains([]string{"exit", "quit", ":q", ":q!", ":wq", ":wq!"}, trimmed):
		p = p.AsText()
	}
	return p, agent.CheckRunes(p.Text, isDropped)
}

// isDropped reports an invisible character that Claude takes out of a paste.
func isDropped(r rune) bool {
	joinsLetters, spellsFlag := r == '\u200c' || r == '\u200d', r >= '\U000E0020'
	return unicode.Is(unicode.Cf, r) && !joinsLetters && !spellsFlag && !unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// inputFor returns the input for a prompt. The last space, which Claude trims, keeps
// Enter from finishing a completion or a backslash.
func (t *tui) inputFor(text string) ([]byte, error) {
	var rows int
	t.terminal.Read(func(s *screen.Screen) { _, rows = s.Size() })
	if rows > foldingRows || !strings.Contains(text, "\n") {
		return append(pastesOf(text), pastesOf(" ")...), nil
	}
	newline := agent.Encode(t.terminal, t.store.keyFor(newlineAction))
	if newline == nil {
		return nil, fmt.Errorf("in a pane of %d rows a text of several lines needs a key for %s; bind one, or make the pane larger", rows, newlineAction.name)
	}
	var lines [][]byte
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, pastesOf(line))
	}
	return append(bytes.Join(lines, newline), pastesOf(" ")...), nil
}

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
	if text != "" { // An empty paste has Claude look for an image on the clipboard.
		paste(text[start:])
	}
	return input
}

func opensWithImageType(text string) bool {
	return slices.ContainsFunc([]string{"png", "jpg", "jpeg", "gif", "webp"}, func(ending string) bool {
		return len(text) >= len(ending) && strings.EqualFold(text[:len(ending)], ending)
	})
}

package agent

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// blank is put before a text that an agent would run as a command. It is the Braille pattern
// without dots, which looks like a space, but which no agent trims.
const blank = "\u2800"

// ErrNotSubmitted is the error of a Submit whose text has stayed in the input box.
var ErrNotSubmitted = errors.New(
	"the agent did not take the text from its input box, so the prompt was not sent; check its key bindings")

// LongestPipedPrompt is the most bytes that a prompt may have in the chat and ACP lanes.
const LongestPipedPrompt = 1 << 20

// A Prompt is a text as an agent can be given it.
type Prompt struct {
	Text string
	// Changes says how the text differs from what was asked for, apart from white space at its end.
	Changes []string
}

// Change replaces the text, and notes why if that makes a difference.
func (p *Prompt) Change(text, why string) {
	if text != p.Text {
		p.Text, p.Changes = text, append(p.Changes, why)
	}
}

// WithoutOuterMarks drops each byte order mark from the white space around a text. An agent in JavaScript
// trims those too, and so would find a command in a text that berth has taken for none.
func WithoutOuterMarks(text string) string {
	const mark = "\uFEFF"
	isTrimmed := func(r rune) bool { return string(r) == mark || unicode.IsSpace(r) }
	rest := strings.TrimLeftFunc(text, isTrimmed)
	core := strings.TrimRightFunc(rest, isTrimmed)
	before, after := text[:len(text)-len(rest)], rest[len(core):]
	return strings.ReplaceAll(before, mark, "") + core + strings.ReplaceAll(after, mark, "")
}

// AsText returns the prompt for a text that the agent would take for a command.
func (p Prompt) AsText() Prompt {
	p.Change(blank+p.Text,
		"a blank (U+2800) was put before the text, which the agent would otherwise take for a command")
	return p
}

// An InputBox says what an agent's own interface does to a text.
type InputBox struct {
	Longest int
	// Tab is what a tab becomes, if it does not stay one.
	Tab string
	// TrimsStart is set if the white space that a text starts with is dropped.
	TrimsStart bool
}

// Prompt returns the text as the box will pass it on, or why it cannot be typed.
func (b InputBox) Prompt(text string) (Prompt, error) {
	p := Prompt{Text: strings.TrimRightFunc(text, unicode.IsSpace)}
	if err := CheckText(p.Text, b.Longest); err != nil {
		return p, err
	}
	p.Change(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n").Replace(p.Text),
		"each end of a line was sent as a line feed")
	if b.Tab != "" {
		p.Change(strings.ReplaceAll(p.Text, "\t", b.Tab),
			fmt.Sprintf("each tab was sent as %d spaces, since the agent's input box keeps none", len(b.Tab)))
	}
	if b.TrimsStart {
		p.Change(strings.TrimSpace(p.Text), "the agent drops the white space that the text starts with")
	}
	return p, CheckRunes(p.Text, func(r rune) bool { return r != '\t' && unicode.IsControl(r) })
}

// CheckText returns the reason why a text cannot be a prompt in any lane. longest is in bytes.
func CheckText(text string, longest int) error {
	switch {
	case strings.TrimSpace(strings.ReplaceAll(text, "\uFEFF", "")) == "":
		return errors.New("the text is empty")
	case len(text) > longest:
		return fmt.Errorf("the text has %d bytes and the limit is %d; put it in a file, and name the file",
			len(text), longest)
	case !utf8.ValidString(text):
		return errors.New("the text is not valid UTF-8")
	default:
		return nil
	}
}

// CheckAnyPrompt refuses a text that no agent takes as a prompt.
func CheckAnyPrompt(text string) error { return CheckText(text, LongestPipedPrompt) }

// CheckRunes refuses a text that has a character which cannot be typed.
func CheckRunes(text string, untypable func(rune) bool) error {
	for number, line := range strings.Split(text, "\n") {
		if i := strings.IndexFunc(line, untypable); i >= 0 {
			return fmt.Errorf("line %d has the character %U, which cannot be typed as text", number+1,
				[]rune(line[i:])[0])
		}
	}
	return nil
}

// Excerpt returns as much of a prompt as a list of turns, or of panes, has room for.
func Excerpt(prompt string) string { return fmt.Sprintf("%.200s", prompt) }

package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/berth/berth/sidecar/internal/keys"
	"github.com/berth/berth/sidecar/internal/screen"
)

// Press types a named key, such as Enter, in the encoding that the agent asked for.
func Press(ctx context.Context, terminal Terminal, key string) error {
	var modes screen.Modes
	terminal.Read(func(s *screen.Screen) { modes = s.Modes() })
	return terminal.Type(ctx, keys.Encode(key, modes))
}

// Sees reports whether the screen comes to hold within that time.
func Sees(ctx context.Context, terminal Terminal, patience time.Duration, holds func(*screen.Screen) bool) bool {
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	return terminal.Await(ctx, holds) == nil
}

// An InputBox says which texts an agent's own interface takes as a prompt.
type InputBox struct {
	Longest int
	// Commands has the characters that open a command.
	Commands string
	// Exits has the words that end the agent.
	Exits []string
	// Tabs is set if a tab stays one.
	Tabs bool
}

// Takes reports why the text would not reach the model as it is.
func (b InputBox) Takes(text string) error {
	switch trimmed := strings.TrimSpace(text); {
	case trimmed == "":
		return errors.New("the text is empty")
	case len(text) > b.Longest:
		return fmt.Errorf("the text has %d bytes and the limit is %d; put it in a file, and name the file", len(text), b.Longest)
	case strings.Contains(b.Commands, trimmed[:1]):
		return fmt.Errorf("the agent would run a text that starts with %q as a command; start it otherwise, or type it with \"berth send\"", trimmed[:1])
	case slices.Contains(b.Exits, trimmed):
		return fmt.Errorf("the agent would take %q as the command to exit", trimmed)
	}
	for number, line := range strings.Split(text, "\n") {
		if !b.Tabs && strings.Contains(line, "\t") {
			return fmt.Errorf("line %d has a tab, which the agent's input box would turn into spaces", number+1)
		}
		if i := strings.IndexFunc(line, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }); i >= 0 {
			return fmt.Errorf("line %d has the control character %U, which cannot be typed as text", number+1, []rune(line[i:])[0])
		}
	}
	return nil
}

package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/berth/berth/sidecar/internal/chat"
)

// ErrNoCommand is in the error of [Command.Unknown].
var ErrNoCommand = errors.New("the agent has no command")

// A Command is one of the agent's own, such as "/compact" or "/model sonnet".
type Command struct{ Name, Args string }

// ParseCommand reads a command. It refuses all else, and so the "!" with which agents run a shell.
func ParseCommand(text string) (Command, error) {
	text = strings.TrimSpace(text)
	if !chat.IsCommand(text) {
		return Command{}, errors.New(`a command is a slash and a name, such as "/compact", and then any arguments`)
	}
	const longest = 16 << 10
	if err := CheckText(text, longest); err != nil {
		return Command{}, err
	}
	if strings.Contains(text, "\n") {
		return Command{}, errors.New("a command must be on one line")
	}
	name := strings.Fields(text)[0]
	return Command{name[1:], strings.TrimSpace(text[len(name):])}, CheckRunes(text, unicode.IsControl)
}

func (c Command) String() string { return strings.TrimSpace("/" + c.Name + " " + c.Args) }

// Unknown returns the error for a command that the agent does not have.
func (c Command) Unknown() error { return fmt.Errorf("%w /%s", ErrNoCommand, c.Name) }

// Commands runs an agent's own commands. Only Run is required.
type Commands struct {
	// Run is [Controls.Submit] for a command. It has an answer if the command is over, and made no turn.
	Run func(context.Context, Command) (answer string, err error)
	// Check is for the terminal lane, where no report tells what a command did. It is called once the screen
	// has settled. It reports whether a dialog shows, and fails if the agent says that it has no such command.
	Check func(context.Context, Command) (dialog bool, err error)
	// FallBackToText is set if the agent takes a command that it cannot run for a prompt, and if only
	// such a command reaches [Pane.BeginTurn] as it was typed.
	FallBackToText bool
}

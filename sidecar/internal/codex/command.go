package codex

import (
	"context"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
)

// commands is [agent.Driver.Commands]. Codex takes a command with arguments that it does not expect for a prompt.
func (t *tui) commands() agent.Commands {
	commands := t.Commands(typist.CommandBox{
		Paste:          func(text string) ([]byte, error) { return draft.Paste(text + " "), nil },
		Unknown:        showsUnknown,
		FallBackToText: true,
	})
	check := commands.Check
	commands.Check = func(ctx context.Context, c agent.Command) (dialog bool, err error) {
		dialog, err = check(ctx, c)
		return dialog && !agent.Look(t.Terminal, showsShutdown), err
	}
	return commands
}

// showsShutdown reports whether Codex is exiting. It then hides its box for some seconds, as for a dialog.
func showsShutdown(s *screen.Screen) bool {
	return strings.Contains(s.Text(0), pointer+" Shutting down")
}

// showsUnknown reports whether Codex has turned the command down, and has put it back behind the cursor.
func showsUnknown(s *screen.Screen, c agent.Command) bool {
	x, _, _ := s.Cursor()
	return x == indent && readBox(s) == draft.Filled && strings.Contains(s.Text(0), "Unrecognized command '/"+c.Name)
}

package described

import (
	"context"
	"errors"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/typist"
)

// commands is [agent.Driver.Commands]. The prompt's hook also shows the commands that stand for a prompt,
// so only the agent can say that it has taken one for plain text.
func (h *hookDriver) commands() agent.Commands {
	typed := h.Commands(typist.CommandBox{Paste: h.paste, Unknown: h.rules.showsUnknown})
	return agent.Commands{
		Run: func(ctx context.Context, c agent.Command) (string, error) {
			h.update(func() { h.command, h.takenForText = c.String(), false })
			return typed.Run(ctx, c)
		},
		Check: func(ctx context.Context, c agent.Command) (dialog bool, _ error) {
			h.mu.Lock()
			unknown := h.takenForText
			h.mu.Unlock()
			if unknown {
				return false, c.Unknown()
			}
			return typed.Check(ctx, c)
		},
	}
}

// checkCommand refuses a prompt that berth has typed as a command, if the agent would send it to the model as it is.
func (h *hookDriver) checkCommand(e event) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	isCommand := h.command != "" && h.command == strings.TrimSpace(e.get(launchspec.FieldPrompt))
	h.command, h.takenForText = "", isCommand && e.get(launchspec.FieldNoCommand) == "true"
	if h.takenForText {
		return errors.New("there is no such command")
	}
	return nil
}

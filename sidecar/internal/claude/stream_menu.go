package claude

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/chat"
)

// A reply is Claude's response to a control request. Each kind of request sets its own part of the body.
type reply struct {
	RequestID string `json:"request_id"`
	Error     string `json:"error"`
	Body      struct {
		PermissionMode string `json:"current_permission_mode"`
		Commands       []struct {
			Name, ArgumentHint, Description string
			Aliases                         []string
		} `json:"commands"`
		Models  []offeredModel `json:"models"`
		Applied struct {
			Model, Effort string
		} `json:"applied"`
	} `json:"response"`
}

type offeredModel struct {
	Value, ResolvedModel, DisplayName, Description string
	SupportedEffortLevels                          []string
}

// A streamSettings has what Claude lets the person choose, with the values in force.
type streamSettings struct {
	mode, model, effort string
	models              []offeredModel
}

// modes has the permission modes, by the names that Claude's ACP connector has for them too. Claude
// refuses one that its launch or its model does not allow.
var modes = []chat.Choice{
	{Value: "default", Label: "Manual", Description: "Ask before each change"},
	{Value: "acceptEdits", Description: "Edit files without asking"},
	{Value: "plan", Description: "Plan, and change nothing"},
	{Value: "auto", Description: "Let a model decide what to allow"},
	{Value: "dontAsk", Description: "Deny all that would need asking"},
	{Value: "bypassPermissions", Description: "Allow everything"},
}

// initialized takes the reply that makes Claude ready, once it has what the person had chosen.
// The caller must hold mu.
func (s *stream) initialized(r reply) {
	s.view.Note(r.Error) // An error too shows that Claude reads its input.
	var commands []chat.Command
	for _, c := range r.Body.Commands {
		commands = append(commands,
			chat.Command{Name: c.Name, Hint: c.ArgumentHint, Description: c.Description, Aliases: c.Aliases})
	}
	if len(commands) > 0 {
		s.menu.SetCommands(commands)
	}
	s.settings.models = r.Body.Models
	s.noteConversation("", r.Body.PermissionMode)
	if len(s.settings.models) == 0 {
		s.ready = true
		s.publish()
		return
	}
	go func() {
		var chosen launchspec.Mode
		s.pane.UpdateConversation(func(c *launchspec.Conversation) { chosen = c.Mode })
		s.readSettings(context.Background(), "")
		s.menu.Restore(chosen)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.ready = true
		s.publish()
	}()
}

// showSettings passes the settings on to the menu. The caller must hold mu.
func (s *stream) showSettings() {
	model := chat.Setting{Name: chat.Model, Value: s.settings.model}
	effort := chat.Setting{Name: chat.Effort, Value: s.settings.effort}
	for _, m := range s.settings.models {
		model.Choices = append(model.Choices,
			chat.Choice{Value: m.Value, Label: m.DisplayName, Description: m.Description})
		for _, level := range m.SupportedEffortLevels {
			if choice := (chat.Choice{Value: level}); !slices.Contains(effort.Choices, choice) {
				effort.Choices = append(effort.Choices, choice)
			}
		}
	}
	s.menu.SetSettings(slices.DeleteFunc([]agent.Setting{
		{Setting: chat.Setting{Name: chat.Mode, Value: s.settings.mode, Choices: modes}, Set: s.setMode},
		{Setting: model, Set: s.setModel},
		{Setting: effort, Set: s.setEffort},
	}, func(setting agent.Setting) bool { return setting.Value == "" }))
}

func (s *stream) setMode(ctx context.Context, mode string) error {
	_, err := s.call(ctx, request{Subtype: "set_permission_mode", Mode: mode})
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.noteConversation("", mode)
	}
	return err
}

func (s *stream) setModel(ctx context.Context, model string) error {
	_, err := s.call(ctx, request{Subtype: "set_model", Model: model})
	if err == nil {
		s.readSettings(ctx, model)
	}
	return err
}

func (s *stream) setEffort(ctx context.Context, effort string) error {
	_, err := s.call(ctx, request{Subtype: "apply_flag_settings", Settings: map[string]string{"effortLevel": effort}})
	if err == nil {
		s.readSettings(ctx, s.menu.Value(chat.Model))
	}
	return err
}

// readSettings asks for the model and the effort. Claude names a model in full, so alias has the choice that was made.
func (s *stream) readSettings(ctx context.Context, alias string) {
	r, _ := s.call(ctx, request{Subtype: "get_settings"}) // Without them, Claude's own commands change the two.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings.model, s.settings.effort = cmp.Or(alias, r.Body.Applied.Model), r.Body.Applied.Effort
	s.showSettings()
}

// call makes a control request, and waits for its reply.
func (s *stream) call(ctx context.Context, r request) (reply, error) {
	replied := make(chan reply, 1)
	s.mu.Lock()
	s.replies[s.outbox.request(r)] = replied
	s.mu.Unlock()
	select {
	case got := <-replied:
		if got.Error != "" {
			return got, errors.New(got.Error)
		}
		return got, nil
	case <-s.drained:
		return reply{}, errStreamEnded
	case <-ctx.Done():
		return reply{}, context.Cause(ctx)
	}
}

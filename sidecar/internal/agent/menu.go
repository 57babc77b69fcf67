package agent

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/chat"
	"github.com/berth/berth/sidecar/wait"
)

// listTimeout is how long a command waits for the list, which an agent sends just after it has opened its session.
const listTimeout = 2 * time.Second

// ErrNotOffered occurs when an agent lacks a setting, or that value of it.
var ErrNotOffered = errors.New("the agent does not offer it")

// A Setting is one that an agent in the chat view has, such as its model.
type Setting struct {
	chat.Setting
	// Set asks the agent for one of the choices. The driver has told the menu of the change when it returns.
	Set func(ctx context.Context, value string) error
}

// A Menu has the settings and the commands of an agent in the chat view. It shows them, makes the
// person's changes, and notes those in the conversation. It calls [Setting.Set] without a lock of its own.
type Menu struct {
	view *chat.View
	pane Pane
	// listed is closed, by noteListed, once the agent has listed its commands.
	listed     chan struct{}
	noteListed func()

	mu       sync.Mutex
	settings []Setting
	commands []chat.Command
	own      []ownCommand
	context  chat.Context
	// cycled is closed once the last Shift-Tab has been carried out.
	cycled <-chan struct{}
}

// An ownCommand is one that berth carries out for the agent.
type ownCommand struct {
	chat.Command
	run func(ctx context.Context, args string) (answer string, err error)
}

// NewMenu returns an empty menu.
func NewMenu(view *chat.View, pane Pane) *Menu {
	listed := make(chan struct{})
	return &Menu{view: view, pane: pane, listed: listed, noteListed: sync.OnceFunc(func() { close(listed) })}
}

// SetSettings replaces the settings.
func (m *Menu) SetSettings(settings []Setting) { m.update(func() { m.settings = settings }) }

// SetCommands replaces the commands.
func (m *Menu) SetCommands(commands []chat.Command) {
	m.update(func() { m.commands = commands })
	m.noteListed()
}

// AddOwn adds a command that run carries out. It hides one of the agent's that has the same name.
func (m *Menu) AddOwn(c chat.Command, run func(ctx context.Context, args string) (answer string, err error)) {
	m.update(func() { m.own = append(m.own, ownCommand{c, run}) })
}

// SetContext says how full the agent's context is.
func (m *Menu) SetContext(c chat.Context) { m.update(func() { m.context = c }) }

func (m *Menu) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	shown := chat.Menu{Commands: slices.Clone(m.commands), Context: m.context, NextMode: m.nextMode}
	for _, own := range m.own {
		shown.Commands = slices.DeleteFunc(shown.Commands, func(c chat.Command) bool { return c.Name == own.Name })
		shown.Commands = append(shown.Commands, own.Command)
	}
	for _, s := range m.settings {
		shown.Settings = append(shown.Settings, s.Setting)
	}
	m.view.Offer(shown)
}

// setting returns the zero value if there is none of that name.
func (m *Menu) setting(name string) Setting {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.IndexFunc(m.settings, func(s Setting) bool { return s.Name == name }); i >= 0 {
		return m.settings[i]
	}
	return Setting{}
}

// ownCommand returns the zero value if there is none of that name.
func (m *Menu) ownCommand(name string) ownCommand {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.IndexFunc(m.own, func(c ownCommand) bool { return c.Name == name }); i >= 0 {
		return m.own[i]
	}
	return ownCommand{}
}

// Value returns the value that a setting has now, or "".
func (m *Menu) Value(name string) string { return m.setting(name).Value }

// Set gives a setting that value.
func (m *Menu) Set(ctx context.Context, name, value string) error {
	switch s := m.setting(name); {
	case s.Value == value:
		return nil
	case !slices.ContainsFunc(s.Choices, func(c chat.Choice) bool { return c.Value == value }):
		return ErrNotOffered
	default:
		return s.Set(ctx, value)
	}
}

// Restore puts back the model and the effort that the person had chosen. Neither is a reason to fail a launch.
func (m *Menu) Restore(chosen launchspec.Mode) {
	wanted := []chat.Setting{{Name: chat.Model, Value: chosen.Model}, {Name: chat.Effort, Value: chosen.Effort}}
	for _, s := range wanted {
		if s.Value == "" {
			continue
		}
		if err := m.Set(context.Background(), s.Name, s.Value); err != nil {
			m.view.Note(fmt.Sprintf("The %s is no longer %s: %v", s.Name, s.Value, err))
		}
	}
}

// Commands returns [Driver.Commands]. A command that names a setting shows or changes it. Any other
// goes to submit, unless the agent's list lacks it.
func (m *Menu) Commands(submit func(ctx context.Context, text string) error) Commands {
	return Commands{Run: func(ctx context.Context, c Command) (answer string, err error) {
		s, own := m.setting(c.Name), m.ownCommand(c.Name)
		switch {
		case own.run != nil:
			answer, err = own.run(ctx, c.Args)
		case s.Name == "" && m.lacks(c):
			return "", c.Unknown()
		case s.Name == "":
			return "", submit(ctx, c.String())
		case c.Args == "":
			answer = listChoices(s)
		default:
			answer, err = m.choose(ctx, s, c.Args)
		}
		if err == nil && answer != "" {
			m.view.Result(c.String(), answer)
		}
		return answer, err
	}}
}

// lacks reports whether the agent has listed its commands, and not that one. A name may include a subcommand.
func (m *Menu) lacks(c Command) bool {
	listed := wait.Within(listTimeout, m.listed)
	m.mu.Lock()
	defer m.mu.Unlock()
	return listed && !slices.ContainsFunc(m.commands, func(known chat.Command) bool {
		return strings.HasPrefix(known.Name+" ", c.Name+" ") || slices.Contains(known.Aliases, c.Name)
	})
}

func listChoices(s Setting) string {
	lines := []string{fmt.Sprintf("The %s is %s. The choices:", s.Name, s.Value)}
	for _, c := range s.Choices {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("  %s - %s", c.Value, c.About()), " - "))
	}
	return strings.Join(lines, "\n")
}

// choose makes the person's choice, which is a value or a label in any case.
func (m *Menu) choose(ctx context.Context, s Setting, word string) (answer string, _ error) {
	var values []string
	for _, c := range s.Choices {
		values = append(values, c.Value)
	}
	i := slices.Index(values, word)
	if i < 0 {
		i = slices.IndexFunc(s.Choices, func(c chat.Choice) bool {
			return strings.EqualFold(c.Value, word) || strings.EqualFold(c.Label, word)
		})
	}
	if i < 0 {
		return "", fmt.Errorf("the agent has no %s %q; it offers %s", s.Name, word, strings.Join(values, ", "))
	}
	if err := s.Set(ctx, values[i]); err != nil {
		return "", fmt.Errorf("cannot change the %s: %w", s.Name, err)
	}
	model, effort := m.Value(chat.Model), m.Value(chat.Effort)
	m.pane.UpdateConversation(func(c *launchspec.Conversation) {
		if s.Name == chat.Model {
			c.Model = model
		}
		if s.Name == chat.Effort || s.Name == chat.Model && c.Effort != "" { // Another model may change the effort.
			c.Effort = effort
		}
	})
	return fmt.Sprintf("The %s is now %s.", s.Name, m.Value(s.Name)), nil
}

// nextMode is [chat.Menu.NextMode].
func (m *Menu) nextMode() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cycled = wait.Go(m.cycled, func() {
		s := m.setting(chat.Mode)
		now := slices.IndexFunc(s.Choices, func(c chat.Choice) bool { return c.Value == s.Value })
		for _, c := range slices.Concat(s.Choices[now+1:], s.Choices[:max(now, 0)]) {
			if !asksNothing(c) && s.Set(context.Background(), c.Value) == nil {
				return
			}
		}
	})
}

// asksNothing reports whether a mode turns all questions off. A key must not pass through that one in mid-turn.
func asksNothing(mode chat.Choice) bool {
	const names = `(?i)yolo|bypass|autopilot|full.?access|don.?t.?ask`
	return regexp.MustCompile(names).MatchString(mode.Value + " " + mode.Label)
}

package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/chat"
)

// setModel is the method for an agent that lists its models apart from its options.
const setModel = "session/set_model"

// An offer is what an agent lets the client choose. Modes and Models came before
// ConfigOptions, and count only where those have no mode or no model.
type offer struct {
	ConfigOptions []sdk.SessionConfigOption
	Modes         *sdk.SessionModeState
	Models        *struct {
		CurrentModelID  string
		AvailableModels []struct{ ModelID, Name, Description string }
	}
}

// modesAreEfforts reports whether the modes only repeat the choices of the effort, as OpenClaw's do.
// They are then no permission modes.
func (o offer) modesAreEfforts() bool {
	return o.Modes != nil && slices.ContainsFunc(o.ConfigOptions, func(option sdk.SessionConfigOption) bool {
		return option.Select != nil && nameOf(option.Select) == chat.Effort &&
			slices.EqualFunc(orZero(option.Select.Options.Ungrouped), o.Modes.AvailableModes,
				func(effort sdk.SessionConfigSelectOption, mode sdk.SessionMode) bool {
					return string(effort.Value) == string(mode.Id)
				})
	})
}

// settingNames has the categories of the options that go by one name in every agent.
var settingNames = map[sdk.SessionConfigOptionCategory]string{
	sdk.SessionConfigOptionCategoryMode:         chat.Mode,
	sdk.SessionConfigOptionCategoryModel:        chat.Model,
	sdk.SessionConfigOptionCategoryThoughtLevel: chat.Effort,
}

// The callers of the methods from here to noteMode must hold mu.

// showSettings passes the offer on, to the menu and to the conversation.
func (d *driver) showSettings() {
	var settings []agent.Setting
	has := func(name string) bool {
		return slices.ContainsFunc(settings, func(s agent.Setting) bool { return s.Name == name })
	}
	for _, option := range d.offer.ConfigOptions {
		if o := option.Select; o != nil && !has(nameOf(o)) {
			settings = append(settings, d.optionSetting(nameOf(o), o))
		} else if o != nil {
			settings = append(settings, d.optionSetting(string(o.Id), o))
		}
	}
	if d.offer.Modes != nil && !has(chat.Mode) && !d.offer.modesAreEfforts() {
		settings = append(settings, d.modeSetting())
	}
	if d.offer.Models != nil && !has(chat.Model) {
		settings = append(settings, d.modelSetting())
	}
	d.menu.SetSettings(settings)
	d.scribe.model = d.menu.Value(chat.Model)
	mode, planning := d.menu.Value(chat.Mode), d.menu.Value(planOption)
	d.Pane.UpdateConversation(func(c *launchspec.Conversation) {
		c.PermissionMode = cmp.Or(mode, c.PermissionMode)
		c.Planning = planning == planMode || planning == "" && c.Planning
	})
}

func (d *driver) noteOptions(options []sdk.SessionConfigOption) {
	d.offer.ConfigOptions = options
	d.showSettings()
}

func (d *driver) noteMode(mode string) {
	if d.offer.Modes != nil {
		d.offer.Modes.CurrentModeId = sdk.SessionModeId(mode)
	}
	for _, option := range d.offer.ConfigOptions {
		if option.Select != nil && nameOf(option.Select) == chat.Mode {
			option.Select.CurrentValue = sdk.SessionConfigValueId(mode)
			break
		}
	}
	d.showSettings()
}

func nameOf(option *sdk.SessionConfigOptionSelect) string {
	return cmp.Or(settingNames[orZero(option.Category)], string(option.Id))
}

func orZero[T any](p *T) T { return *cmp.Or(p, new(T)) }

func (d *driver) optionSetting(name string, option *sdk.SessionConfigOptionSelect) agent.Setting {
	s := chat.Setting{Name: name, Value: string(option.CurrentValue)}
	values := slices.Clone(orZero(option.Options.Ungrouped))
	for _, group := range orZero(option.Options.Grouped) {
		values = append(values, group.Options...)
	}
	for _, v := range values {
		s.Choices = append(s.Choices,
			chat.Choice{Value: string(v.Value), Label: v.Name, Description: orZero(v.Description)})
	}
	return agent.Setting{Setting: s, Set: func(ctx context.Context, value string) error {
		request := map[string]string{"configId": string(option.Id), "value": value}
		return d.change(ctx, sdk.AgentMethodSessionSetConfigOption, request, func() {
			option.CurrentValue = sdk.SessionConfigValueId(value)
		})
	}}
}

func (d *driver) modeSetting() agent.Setting {
	modes := d.offer.Modes
	s := chat.Setting{Name: chat.Mode, Value: string(modes.CurrentModeId)}
	for _, m := range modes.AvailableModes {
		s.Choices = append(s.Choices,
			chat.Choice{Value: string(m.Id), Label: m.Name, Description: orZero(m.Description)})
	}
	return agent.Setting{Setting: s, Set: func(ctx context.Context, value string) error {
		d.askedMode.Store(&value)
		defer d.askedMode.Store(nil)
		return d.change(ctx, sdk.AgentMethodSessionSetMode, map[string]string{"modeId": value}, func() {
			modes.CurrentModeId = sdk.SessionModeId(value)
		})
	}}
}

func (d *driver) modelSetting() agent.Setting {
	models := d.offer.Models
	s := chat.Setting{Name: chat.Model, Value: models.CurrentModelID}
	for _, m := range models.AvailableModels {
		s.Choices = append(s.Choices, chat.Choice{Value: m.ModelID, Label: m.Name, Description: m.Description})
	}
	return agent.Setting{Setting: s, Set: func(ctx context.Context, value string) error {
		return d.change(ctx, setModel, map[string]string{"modelId": value}, func() { models.CurrentModelID = value })
	}}
}

// change asks the agent to change a setting, and calls note once it has. Options in the response have the last word.
func (d *driver) change(ctx context.Context, method string, request map[string]string, note func()) error {
	request["sessionId"] = string(d.session)
	response, err := sdk.SendRequest[json.RawMessage](d.conn, ctx, method, request)
	if err != nil {
		return errors.New(reason(err))
	}
	var now offer
	_ = json.Unmarshal(response, &now) // Most responses are empty.
	d.mu.Lock()
	defer d.mu.Unlock()
	note()
	if len(now.ConfigOptions) > 0 {
		d.offer.ConfigOptions = now.ConfigOptions
	}
	d.showSettings()
	return nil
}

func (d *driver) noteCommands(available []sdk.AvailableCommand) {
	commands := slices.Clone(d.Unlisted)
	for _, c := range available {
		hint := orZero(orZero(c.Input).Unstructured).Hint
		commands = append(commands, chat.Command{Name: c.Name, Hint: hint, Description: c.Description})
	}
	d.menu.SetCommands(commands)
}

package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/question"
)

// An agent has its modes in the session's own list, or as the option modeOption. Codex
// has its plan mode in planOption.
const (
	modeOption = "mode"
	planOption = "collaboration_mode"
	planMode   = "plan"
)

const modelOption = "model"

var errNotOffered = errors.New("the agent does not offer it")

// restoreMode puts back the permission mode that was in force, or else one that is no wider.
func (o *opener) restoreMode() error {
	want := o.Conversation.Mode
	o.noteOptions(o.options)
	if o.modes != nil {
		o.noteMode(o.current())
	}
	if want.Planning {
		if err := o.setOption(planOption, planMode); err != nil {
			return fmt.Errorf("cannot keep plan mode: %s", reason(err))
		}
		o.Pane.UpdateConversation(func(c *launchspec.Conversation) { c.Planning = true })
	}
	mode := want.PermissionMode
	if mode == "" && o.Cautious && o.current() != planMode {
		mode = o.AskingMode
	}
	if mode == "" {
		return nil
	}
	err := o.setMode(mode)
	if err != nil && mode != planMode && o.AskingMode != "" && o.setMode(o.AskingMode) == nil {
		o.View.Note(fmt.Sprintf("The permission mode is %s, and no longer %s: %s", o.AskingMode, mode, reason(err)))
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot keep the permission mode %s: %s", mode, reason(err))
	}
	return nil
}

func (o *opener) current() string {
	if o.modes == nil {
		return ""
	}
	return string(o.modes.CurrentModeId)
}

func (o *opener) setMode(mode string) (err error) {
	switch id := sdk.SessionModeId(mode); {
	case o.modes == nil:
		err = o.setOption(modeOption, mode)
	case o.modes.CurrentModeId == id:
	case slices.ContainsFunc(o.modes.AvailableModes, func(m sdk.SessionMode) bool { return m.Id == id }):
		_, err = ask[json.RawMessage](o.driver, sdk.AgentMethodSessionSetMode,
			sdk.SetSessionModeRequest{SessionId: o.session, ModeId: id})
	default:
		err = errNotOffered
	}
	if err == nil {
		o.noteMode(mode)
	}
	return err
}

func (o *opener) setOption(id sdk.SessionConfigId, value string) error {
	switch current, offered := valueOf(o.options, id); {
	case !offered:
		return errNotOffered
	case current == value:
		return nil
	}
	_, err := ask[json.RawMessage](o.driver, sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionValueId{
		SessionId: o.session, ConfigId: id, Value: sdk.SessionConfigValueId(value),
	})
	return err
}

func valueOf(options []sdk.SessionConfigOption, id sdk.SessionConfigId) (value string, offered bool) {
	for _, option := range options {
		if option.Select != nil && option.Select.Id == id {
			return string(option.Select.CurrentValue), true
		}
	}
	return "", false
}

func (d *driver) noteMode(mode string) {
	d.Pane.UpdateConversation(func(c *launchspec.Conversation) { c.PermissionMode = mode })
}

func (d *driver) noteOptions(options []sdk.SessionConfigOption) {
	if model, offered := valueOf(options, modelOption); offered {
		d.scribe.model = model
	}
	if mode, offered := valueOf(options, modeOption); offered {
		d.noteMode(mode)
	}
	if mode, offered := valueOf(options, planOption); offered {
		d.Pane.UpdateConversation(func(c *launchspec.Conversation) { c.Planning = mode == planMode })
	}
}

// noteAllowed notes the kind of option that the person has picked for a call.
func (d *driver) noteAllowed(c *call, picked question.Kind) {
	if t := d.turn; t != nil {
		t.allowed = t.allowed || picked == question.Once
		t.allowedEdits = t.allowedEdits || picked == question.Always && c.kind == sdk.ToolKindEdit
	}
}

// notedModeIn reports whether a message tells of a new mode, and notes that mode. The model could
// write the same words, so they may only narrow the mode, or name one that the person's answer leads to.
func (d *driver) notedModeIn(message string) bool {
	mode, tells := strings.CutPrefix(message, d.ModeMessage)
	t := cmp.Or(d.turn, &turn{})
	tells = tells && (mode == planMode || mode == d.AskingMode && t.allowed || mode == d.EditingMode && t.allowedEdits)
	if tells {
		d.noteMode(mode)
	}
	return tells
}

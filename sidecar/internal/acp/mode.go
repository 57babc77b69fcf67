package acp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/sidecar/internal/chat"
	"github.com/berth/berth/sidecar/question"
)

// Codex has its plan mode in planOption, apart from its permission mode.
const (
	planOption = "collaboration_mode"
	planMode   = "plan"
)

// restoreMode puts back the permission mode that was in force, or else one that is no wider.
func (o *opener) restoreMode() error {
	want := o.Conversation.Mode
	set := func(name, value string) error { return o.menu.Set(context.Background(), name, value) }
	if want.Planning {
		if err := set(planOption, planMode); err != nil {
			return fmt.Errorf("cannot keep plan mode: %w", err)
		}
	}
	mode := want.PermissionMode
	if mode == "" && o.Cautious && o.menu.Value(chat.Mode) != planMode {
		mode = o.AskingMode
	}
	if mode == "" || o.offered.modesAreEfforts() { // An earlier release has noted the effort as the mode.
		return nil
	}
	err := set(chat.Mode, mode)
	if err != nil && mode != planMode && o.AskingMode != "" && set(chat.Mode, o.AskingMode) == nil {
		o.View.Note(fmt.Sprintf("The permission mode is %s, and no longer %s: %v", o.AskingMode, mode, err))
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot keep the permission mode %s: %w", mode, err)
	}
	return nil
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
	if asked := d.askedMode.Load(); tells && asked != nil && mode == *asked {
		return true // The response to that request is still to come.
	}
	t := cmp.Or(d.turn, &turn{})
	tells = tells && (mode == planMode || mode == d.AskingMode && t.allowed || mode == d.EditingMode && t.allowedEdits)
	if tells {
		d.noteMode(mode)
	}
	return tells
}

package typist

import (
	"bytes"
	"cmp"
	"context"
	"time"
	"unicode/utf8"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
)

// A CommandBox describes how an agent's input box takes a command. Only Paste is required.
type CommandBox struct {
	// Paste returns the input that puts the command in the box, with no suggestion for the submit key to pick.
	Paste func(text string) ([]byte, error)
	// PressSubmit is as in [Box].
	PressSubmit func(context.Context) error
	// Unknown reports whether the screen says that the agent has no such command.
	Unknown func(*screen.Screen, agent.Command) bool
	// FallBackToText is as in [agent.Commands].
	FallBackToText bool
}

// Commands returns [agent.Driver.Commands].
func (t *Typist) Commands(box CommandBox) agent.Commands {
	if box.Unknown == nil {
		box.Unknown = func(*screen.Screen, agent.Command) bool { return false }
	}
	c := commander{t, box}
	return agent.Commands{Run: c.submit, Check: c.check, FallBackToText: box.FallBackToText}
}

type commander struct {
	*Typist
	CommandBox
}

func (t commander) submit(ctx context.Context, c agent.Command) (string, error) {
	if err := t.typeText(ctx, c.String(), t.Paste); err != nil {
		return "", err
	}
	if err := t.run.Pane.Submitting(false); err != nil { // No hook confirms a command.
		return "", err
	}
	if t.PressSubmit != nil {
		return "", t.PressSubmit(ctx)
	}
	gone := func(s *screen.Screen) bool { return !t.box.HasText(s) || t.Unknown(s, c) || t.run.Life.Err() != nil }
	err := agent.Press(ctx, t.run.Terminal, t.box.SubmitKey())
	for began := time.Now(); err == nil && !agent.Sees(ctx, t.run.Terminal, BoxTimeout, gone); {
		if ctx.Err() != nil || time.Since(began) > takeTimeout {
			err = cmp.Or(context.Cause(ctx), agent.ErrNotSubmitted)
		} else if t.box.PressAgain != nil {
			err = t.box.PressAgain(ctx)
		}
	}
	return "", err
}

func (t commander) check(ctx context.Context, c agent.Command) (dialog bool, _ error) {
	terminal, state := t.run.Terminal, agent.Look(t.run.Terminal, t.box.State)
	if !agent.Look(terminal, func(s *screen.Screen) bool { return t.Unknown(s, c) }) {
		// An agent that is exiting has no box either, but has given the terminal back.
		return state == draft.Hidden && agent.Look(terminal, (*screen.Screen).Modes).BracketedPaste, nil
	}
	if state == draft.Filled {
		// The agent has put it back, behind the cursor. If any stays, the next prompt is refused.
		_ = terminal.Type(ctx, bytes.Repeat(agent.Encode(terminal, "Delete"), utf8.RuneCountInString(c.String())+1))
	}
	return false, c.Unknown()
}

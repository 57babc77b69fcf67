package described

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/sidecar/wait"
)

var errUnknownDialog = errors.New("the agent's description does not say how to give that answer at the screen " +
	"that it shows, so no key was pressed; attach, and answer there")

// dialogs reads and answers the requests for permission that a description's rules recognise.
type dialogs struct {
	rules    *screenRules
	terminal agent.Terminal
}

// Question is [agent.Controls.Question]. At a screen that no rule knows, it has no options.
func (d dialogs) Question() question.Question {
	return agent.Look(d.terminal, d.rules.dialog).question()
}

func (s shownDialog) question() question.Question {
	if s.rule == nil {
		return question.Question{}
	}
	// Nothing says that the screen has room for all of a command.
	asked := question.Question{
		Type: s.rule.about, Text: cmp.Or(s.text, s.command), Command: s.command, Truncated: s.command != "",
	}
	if s.rule.allow != "" {
		asked.Options = append(asked.Options, question.Option{Label: "Allow", Kind: question.Once})
	}
	if s.rule.deny != "" {
		asked.Options = append(asked.Options, question.Option{Label: "Deny", Kind: question.Deny})
	}
	return asked
}

// Answer is [agent.Controls.Answer].
func (d dialogs) Answer(ctx context.Context, asked question.Question, reply question.Reply) error {
	shown := agent.Look(d.terminal, d.rules.dialog)
	switch {
	case !shown.question().Same(asked):
		return question.ErrChanged
	case shown.rule == nil:
		return errUnknownDialog
	}
	keys := shown.rule.allow
	if reply.Deny {
		keys = shown.rule.deny
	}
	if keys == "" {
		return errUnknownDialog
	}
	return pressWhile(ctx, d.terminal, keys, func() bool { return d.Question().Same(asked) })
}

// keyPause separates two keys. An agent may take two that come together for one, as with Escape.
const keyPause = 150 * time.Millisecond

// press types keys that have spaces between them, one at a time.
func press(ctx context.Context, terminal agent.Terminal, keys string) error {
	return pressWhile(ctx, terminal, keys, func() bool { return true })
}

// pressWhile is press, but returns [question.ErrChanged] if holds is false before a key.
func pressWhile(ctx context.Context, terminal agent.Terminal, keys string, holds func() bool) error {
	for i, key := range strings.Fields(keys) {
		if i > 0 {
			if err := wait.Sleep(ctx, keyPause); err != nil {
				return err
			}
		}
		if !holds() {
			return question.ErrChanged
		}
		if err := agent.Press(ctx, terminal, key); err != nil {
			return err
		}
	}
	return nil
}

package codex

import (
	"context"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
)

// mostEscapes bounds how many questions in a row an interrupt denies with Esc.
const mostEscapes = 8

// onceLabels matches the options that allow what is asked and no more, with the key or
// the explanation that may follow.
const onceLabels = `(Yes, (proceed|just this once|grant these permissions for this turn|continue)` +
	`|Trust and continue)( \(\w+\))?` +
	`|Yes, implement this plan(  Switch to Default .*)?|Allow(  Run the tool and continue\.?)?`

func (t *tui) Question() question.Question {
	shown := agent.Look(t.Terminal, readDialog)
	q, once := question.Question{Type: question.Permission, Text: shown.question}, onceLabels
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.modelAsks {
		q.Type, once = question.Form, ""
	}
	q.Options = shown.Offered(once)
	return q
}

func (t *tui) Answer(ctx context.Context, q question.Question, reply question.Reply) error {
	if reply.Deny {
		return agent.Press(ctx, t.Terminal, t.denyKey())
	}
	asked := agent.Look(t.Terminal, readDialog)
	if !t.Question().Same(q) {
		return question.ErrChanged
	}
	keys := agent.ListKeys{
		Up: t.config.keyFor("move_up", "Up", "list"), Down: t.config.keyFor("move_down", "Down", "list"),
		Accept: t.config.keyFor("accept", "Enter", "list"),
	}
	return asked.Pick(ctx, t.Terminal, keys, reply.Picks[0], func(s *screen.Screen) agent.Dialog {
		if now := readDialog(s); now.question == asked.question {
			return now.Dialog
		}
		return agent.Dialog{}
	})
}

func (t *tui) denyKey() string { return t.config.keyFor("cancel", "Escape", "list") }

// Interrupt implements [agent.Controls]. At the question about an MCP tool, Esc
// cancels only that call, and the turn needs another. No key stops a subagent,
// so the pane only ceases to wait for those.
func (t *tui) Interrupt(ctx context.Context) error {
	for range mostEscapes {
		t.mu.Lock()
		clear(t.subagents)
		asking := t.state == wire.Blocked && t.turn != nil || t.offersPlan
		idle := t.state == wire.Idle && !t.offersPlan && t.becomeIdle()
		t.mu.Unlock()
		if idle {
			return nil
		}
		key := t.config.keyFor("interrupt_turn", "Escape", "chat")
		if asking {
			key = t.denyKey()
		}
		if err := agent.Press(ctx, t.Terminal, key); err != nil || !asking {
			return err
		}
		t.mu.Lock()
		over := t.awaitReport(reportLag, func() bool { return t.turn == nil })
		t.mu.Unlock()
		if over {
			break
		}
	}
	return nil
}

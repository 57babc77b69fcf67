package codex

import (
	"context"
	"errors"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

// mostOptions bounds the walk up a dialog, and the questions that one Esc after
// another turns down.
const mostOptions = 8

// Answer implements [agent.Driver]. It allows only this once: it picks the
// first option, never "don't ask again".
func (t *tui) Answer(ctx context.Context, allow bool) error {
	if !allow {
		return agent.Press(ctx, t.Terminal, "Escape")
	}
	t.mu.Lock()
	consulting := t.consulting
	t.mu.Unlock()
	if consulting {
		return errors.New("it asks a question, not for a permission; attach to answer it")
	}
	var asked, now dialog
	t.Terminal.Read(func(s *screen.Screen) { asked, _ = readDialog(s) })
	if !asked.allows() {
		return errors.New("its dialog has no plain yes; attach to answer it")
	}
	for range mostOptions {
		onFirst := agent.Sees(ctx, t.Terminal, drawLag, func(s *screen.Screen) bool { now, _ = readDialog(s); return now.onFirst })
		if now.question != asked.question {
			break
		}
		if onFirst {
			return agent.Press(ctx, t.Terminal, "Enter")
		}
		if err := agent.Press(ctx, t.Terminal, "Up"); err != nil {
			return err
		}
	}
	return errors.New("the question changed before it could be answered")
}

// Interrupt implements [agent.Driver]. At the question about an MCP tool, Esc
// cancels only that call, and the turn needs another. No key stops a subagent,
// so the pane only ceases to wait for those.
func (t *tui) Interrupt(ctx context.Context) error {
	for range mostOptions {
		t.mu.Lock()
		clear(t.subagents)
		asking, rested := t.state == wire.Blocked && t.turn != nil, t.state == wire.Idle && t.rest()
		t.mu.Unlock()
		if rested {
			return nil
		}
		if err := agent.Press(ctx, t.Terminal, "Escape"); err != nil || !asking {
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

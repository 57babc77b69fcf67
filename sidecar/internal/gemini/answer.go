package gemini

import (
	"context"
	"errors"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
)

const (
	// escapePatience is how long a turn has to end before Esc is pressed again.
	// The first may only close a list of completions, or leave vim's insert mode.
	escapePatience = 3 * time.Second
	mostEscapes    = 3
)

// Answer implements [agent.Driver]. It allows only this once: it picks the
// first option, never one for the session.
func (t *tui) Answer(ctx context.Context, allow bool) error {
	t.mu.Lock()
	asked := t.question
	t.mu.Unlock()
	var shown view
	switch {
	case !agent.Sees(ctx, t.terminal, boxPatience, func(s *screen.Screen) bool { shown = readView(s); return shown.question == asked }):
		return errors.New("the question changed before it could be answered")
	case !allow:
		return agent.Press(ctx, t.terminal, "Escape")
	case opensWith(shown.firstOption, []string{"Allow once", "Trust folder"}):
		return agent.Press(ctx, t.terminal, "1")
	default:
		return errors.New("it asks a question, not for permission; attach to answer it")
	}
}

// Interrupt implements [agent.Driver].
func (t *tui) Interrupt(ctx context.Context) error {
	for range mostEscapes {
		if err := agent.Press(ctx, t.terminal, "Escape"); err != nil {
			return err
		}
		if agent.Sees(ctx, t.terminal, escapePatience, func(s *screen.Screen) bool { return !readView(s).busy }) {
			break
		}
	}
	return nil
}

package gemini

import (
	"context"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/draft"
)

// commands is [agent.Driver.Commands]. A command goes in as a large paste, for which Gemini suggests nothing.
func (t *tui) commands() agent.Commands {
	pasteLarge := func(text string) ([]byte, error) { return draft.Paste(text + strings.Repeat(" ", largePaste)), nil }
	return t.Commands(typist.CommandBox{
		Paste:          pasteLarge,
		PressSubmit:    func(ctx context.Context) error { return t.enter(ctx, nil) },
		FallBackToText: true,
	})
}

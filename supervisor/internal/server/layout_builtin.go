package server

import (
	"context"
	"fmt"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/records"
)

// In the built-in layout a terminal shows one pane at a time, and a tab is no
// more than the panes that name it.
type builtinLayout struct {
	*server
	pane string
}

func (builtinLayout) open(context.Context, string, opening) (room, error) { return room{}, nil }

func (l builtinLayout) focus(ctx context.Context, _ caller, target records.Record) error {
	if target.Pane == l.pane {
		return nil
	}
	// The terminal could not tell this from a host's own wish, and would not follow.
	if shown, _ := l.panes.get(l.pane); shown.Host != "" && shown.Host != target.Host {
		return fmt.Errorf(`the terminal shows %s, and cannot leave the host %s by itself; "berth attach %s" shows it`, l.pane, shown.Host, target.Pane)
	}
	return l.sidecar(l.pane).Switch(ctx, target.Pane, false)
}

func (l builtinLayout) resize(ctx context.Context, size sidecar.Size) error {
	client, err := l.live(ctx, l.pane)
	if err != nil {
		return err
	}
	return client.Resize(ctx, size)
}

func (builtinLayout) rename(context.Context, string) error { return nil }

func (builtinLayout) close(context.Context) error { return nil }

package server

import (
	"context"
	"errors"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

func (s *server) stopPane(ctx context.Context, c caller, target records.Record, _ none) (api.Stopped, error) {
	target, done, err := s.panes.take(ctx, target.Pane)
	if err != nil {
		return api.Stopped{}, err
	}
	defer done()
	// A pane is stopped whatever the state of tmux, and its tmux pane may close by itself.
	if shown, err := s.layoutOf(ctx, target); err == nil {
		defer func() { _ = shown.close(s.life) }()
	}
	var swept sidecar.Swept
	if target.Live() {
		target, swept, err = s.stopAndList(ctx, target)
	} else if target.Status.Cut { // The person is done with it, so restore leaves it be.
		target, err = s.panes.update(target.Pane, func(r *records.Record) { r.Status.Cut = false })
	}
	return api.Stopped{Pane: s.view(c, target), Swept: swept}, err
}

// stopSidecar returns the pane's record once it has exited.
func (s *server) stopSidecar(ctx context.Context, pane records.Record) (records.Record, error) {
	pane, _, err := s.stopAndList(ctx, pane)
	return pane, err
}

// stopAndList is stopSidecar, and also says what became of the pane's processes.
func (s *server) stopAndList(ctx context.Context, pane records.Record) (records.Record, sidecar.Swept, error) {
	stopped, err := s.sidecar(pane.Pane).Stop(ctx)
	// If the sidecar is gone, follow is about to say so.
	err = s.unlessCut(ctx, pane, err)
	if err != nil && !errors.Is(err, sidecar.ErrGone) {
		return pane, sidecar.Swept{}, err
	}
	pane, err = s.panes.awaitExit(ctx, pane.Pane)
	return pane, stopped.Swept, err
}

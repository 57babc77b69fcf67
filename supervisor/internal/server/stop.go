package server

import (
	"context"
	"errors"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

func (s *server) stopPane(ctx context.Context, c caller, target records.Record, _ none) (api.Pane, error) {
	target, done, err := s.panes.take(ctx, target.Pane)
	if err != nil {
		return api.Pane{}, err
	}
	defer done()
	// A pane is stopped whatever the state of tmux, and its tmux pane may close by itself.
	if shown, err := s.layoutOf(ctx, target); err == nil {
		defer func() { _ = shown.close(s.life) }()
	}
	if target.Live() {
		target, err = s.stopSidecar(ctx, target)
	} else if target.Status.Cut { // The person is done with it, so restore leaves it be.
		target, err = s.panes.update(target.Pane, func(r *records.Record) { r.Status.Cut = false })
	}
	return s.view(c, target), err
}

// stopSidecar returns the pane's record once it has exited.
func (s *server) stopSidecar(ctx context.Context, pane records.Record) (records.Record, error) {
	_, err := s.sidecar(pane.Pane).Stop(ctx)
	// If the sidecar is gone, follow is about to say so.
	if err = s.unlessCut(ctx, pane, err); err != nil && !errors.Is(err, sidecar.ErrGone) {
		return pane, err
	}
	return s.panes.awaitExit(ctx, pane.Pane)
}

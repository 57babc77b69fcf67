package main

import (
	"context"
	"os"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
)

// view is the program of a tmux pane that berth has opened. It acts for the
// person, whatever tmux's environment holds.
func view(h home.Home, id string) error {
	place := home.Place{Home: h}
	s := &session{Context: context.Background(), place: place, client: api.NewStartingClient(place), dedicated: true}
	pane, err := s.client.View(s, id)
	if err != nil {
		return err
	}
	if title := titleFor(pane.Pane); title != os.Args[0] {
		_ = become(title, "view", string(h), id) // Failing that, the window is named berth.
	}
	_ = os.Chdir(pane.Dir) // Only for tmux's pane_current_path.
	return s.show(pane.ID, pane.DetachKey, nil)
}

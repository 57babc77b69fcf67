package server

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
)

// An origin is what a launch starts from. It is never the supervisor's own
// environment, which is empty.
type origin struct {
	api.Origin
	caller caller
	// settings is the path of the settings file.
	settings string
	// denied names the variables that the caller's pane did not get.
	denied []string
	// site is whole once toward has been asked.
	site site
}

// originOf takes the person's environment from their command, and an agent's
// from its sidecar's copy of what it was launched from. A command in a plain
// pane brings its own, to which the copy adds what the pane was not given, so
// that an agent started there can still get its provider's key.
func (s *server) originOf(ctx context.Context, c caller, given api.Origin) (origin, error) {
	if s.meet(c, given); c.Host != "" {
		given.Seat = sidecar.Seat{}
	}
	from := origin{Origin: given, caller: c, settings: c.Launch.Settings}
	if c.isPerson() && len(given.Environ) == 0 {
		return from, api.Errorf(api.Invalid, "the call has neither a pane's token nor an environment to start from; make it from inside a pane")
	}
	if c.isPerson() {
		place, err := home.Find(given.Environ)
		from.settings = place.Settings
		return from, err
	}
	kept, err := s.sidecar(c.Pane).Environment(ctx)
	if err != nil {
		return from, fmt.Errorf("cannot read the environment of pane %s: %w", c.Pane, err)
	}
	if c.IsAgent() || len(given.Environ) == 0 {
		from.Environ, from.Umask, from.denied = kept.Environ, kept.Umask, kept.Removed
		return s.inheritedOn(ctx, from, c.Record)
	}
	own := given.Environ.Names()
	for _, entry := range kept.Environ {
		if name, _, _ := strings.Cut(entry, "="); slices.Contains(kept.Removed, name) && !slices.Contains(own, name) {
			from.Environ, from.denied = append(from.Environ, entry), append(from.denied, name)
		}
	}
	return s.inheritedOn(ctx, from, c.Record)
}

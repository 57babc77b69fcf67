package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/mod/semver"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
)

// exitPatience is how long a supervisor has to write its last records.
const exitPatience = 7 * time.Second

// compareWith orders this build against a supervisor's. Two of one revision are
// taken as equal unless both have a version, so that neither replaces the other.
func compareWith(running api.Status) int {
	if !semver.IsValid(version()) || !semver.IsValid(running.Version) {
		return cmp.Compare(api.Revision, running.Revision)
	}
	return cmp.Or(cmp.Compare(api.Revision, running.Revision), semver.Compare(version(), running.Version))
}

// takeOver replaces a supervisor that is older than this build. If that fails,
// the old one serves the command, or a new one is started for it.
func takeOver(ctx context.Context, place home.Place) {
	older := func() bool {
		running, err := api.NewClient(place).Status(ctx)
		return err == nil && compareWith(running) > 0
	}
	if place.Pane != "" || place.Home.Hosted() || !older() {
		return
	}
	_ = place.Home.ReplaceSupervisor(ctx, func() error {
		if !older() { // Another command came first.
			return nil
		}
		return stopSupervisor(ctx, place)
	})
}

// restartSupervisor replaces a supervisor that is not newer than this build.
func restartSupervisor(ctx context.Context, place home.Place) error {
	makeWay := func() error {
		if running, err := api.NewClient(place).Status(ctx); err == nil && compareWith(running) < 0 {
			return fmt.Errorf(`the supervisor is version %s, which is newer than this %s; to go back, run "berth supervisor stop" first`, running.Version, version())
		}
		return stopSupervisor(ctx, place)
	}
	if place.Pane != "" { // Its sidecar starts the next one, at the next call.
		return makeWay()
	}
	return place.Home.ReplaceSupervisor(ctx, makeWay)
}

// stopSupervisor returns once the supervisor has let go of its lock.
func stopSupervisor(ctx context.Context, place home.Place) error {
	_, err := api.NewClient(place).Shutdown(ctx)
	if errors.Is(err, api.ErrNotRunning) {
		return nil
	}
	if err != nil && !errors.Is(err, api.ErrLost) {
		return fmt.Errorf("cannot stop the supervisor: %w", err)
	}
	gone := make(chan struct{})
	go func() {
		if lock, err := place.Home.Lock("supervisor"); err == nil {
			lock.Close()
		}
		close(gone)
	}()
	select {
	case <-gone:
	case <-time.After(exitPatience): // The next supervisor has the lock already.
	}
	return nil
}

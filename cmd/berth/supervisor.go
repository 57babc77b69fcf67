package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/mod/semver"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
)

func supervisorCommand() *cobra.Command {
	status := func(s *session, _ []string) error { return s.printStatus(api.NewClient(s.place).Status(s)) }
	stop := func(s *session, _ []string) error { return stopSupervisor(s, s.place) }
	restart := func(s *session, _ []string) error {
		if err := restartSupervisor(s, s.place); err != nil {
			return err
		}
		return s.printStatus(s.client.Status(s))
	}
	none := takes(0, 0)
	command := simpleCommand("supervisor", "Look at, stop or restart the supervisor; the panes go on", none)
	command.AddCommand(
		jsonAction(simpleCommand("status", "Describe the supervisor; exit 1 if none runs", none), status),
		action(simpleCommand("stop", "Stop the supervisor, until a command needs it", none), stop),
		jsonAction(simpleCommand("restart", "Replace the supervisor with one of this build", none), restart),
		action(simpleCommand("run", "Restart the supervisor, and stay until it ends; for systemd and launchd", none),
			runSupervisor),
	)
	return jsonAction(command, status)
}

func (s *session) printStatus(status api.Status, err error) error {
	switch {
	case errors.Is(err, api.ErrNotRunning) && s.json:
		return errors.Join(printJSON(status), exitCode(exitFailure))
	case errors.Is(err, api.ErrNotRunning):
		return fmt.Errorf("%w; the first command that needs it starts it", err)
	case err != nil || s.json:
		return s.finish(status, err)
	}
	fmt.Printf("pid %d, version %s, up %s, running panes: %d\n",
		status.PID, status.Version, ui.Age(time.Since(status.Started)), status.Panes)
	return nil
}

// runSupervisor is the process that a service manager tracks. It starts a supervisor, so that the panes are
// outside the login session, and runs until that one ends.
func runSupervisor(s *session, _ []string) error {
	ctx, stop := signal.NotifyContext(s, syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	if err := restartSupervisor(s, s.place); err != nil {
		return err
	}
	err := api.NewClient(s.place).Follow(ctx, func([]api.Pane) {}, func(api.Event) {})
	if ctx.Err() != nil {
		return stopSupervisor(s, s.place)
	}
	if errors.Is(err, api.ErrLost) {
		return nil
	}
	return err
}

// exitTimeLimit is how long a supervisor has to write its last records.
const exitTimeLimit = 7 * time.Second

// compareWith compares this build with a running supervisor's. Two builds of one revision count as equal unless
// both have a version, so that neither keeps replacing the other.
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
	stopOld := func() error {
		if running, err := api.NewClient(place).Status(ctx); err == nil && compareWith(running) < 0 {
			return fmt.Errorf(`the supervisor is version %s, which is newer than this %s; `+
				`to go back, run "berth supervisor stop" first`, running.Version, version())
		}
		return stopSupervisor(ctx, place)
	}
	if place.Pane != "" { // Its sidecar starts the next one, at the next call.
		return stopOld()
	}
	return place.Home.ReplaceSupervisor(ctx, stopOld)
}

// stopSupervisor returns once the supervisor has released its lock.
func stopSupervisor(ctx context.Context, place home.Place) error {
	_, err := api.NewClient(place).Shutdown(ctx)
	if errors.Is(err, api.ErrNotRunning) {
		return nil
	}
	if err != nil && !errors.Is(err, api.ErrLost) {
		return fmt.Errorf("cannot stop the supervisor: %w", err)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), exitTimeLimit)
	defer cancel()
	// After a timeout, the next supervisor has the lock already.
	if lock, err := home.Lock(ctx, place.Home.Path("supervisor.lock")); err == nil {
		lock.Close()
	}
	return nil
}

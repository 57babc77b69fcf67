package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

// exitPatience is how long a supervisor has to write its last records.
const exitPatience = 7 * time.Second

func supervisorCommand() *cobra.Command {
	status := func(s *session, _ []string) error { return s.printStatus(api.NewClient(s.place).Status(s)) }
	command := reporting(&cobra.Command{
		Use:   "supervisor",
		Short: "Look at, stop or restart the supervisor; the panes go on",
		Args:  cobra.NoArgs,
	}, status)
	command.AddCommand(
		reporting(&cobra.Command{Use: "status", Short: "Describe the supervisor; exit 1 if none runs", Args: cobra.NoArgs}, status),
		action(&cobra.Command{Use: "stop", Short: "Stop the supervisor, until a command needs it", Args: cobra.NoArgs},
			func(s *session, _ []string) error { return s.stopSupervisor() }),
		reporting(&cobra.Command{Use: "restart", Short: "Replace the supervisor with one of this build", Args: cobra.NoArgs},
			func(s *session, _ []string) error {
				if err := s.stopSupervisor(); err != nil {
					return err
				}
				return s.printStatus(s.client.Status(s))
			}),
	)
	return command
}

func (s *session) printStatus(status api.Status, err error) error {
	switch {
	case errors.Is(err, api.ErrNotRunning) && s.json:
		return errors.Join(printJSON(status), exitCode(exitFailure))
	case err != nil || s.json:
		return s.quietly(status, err)
	}
	fmt.Printf("pid %d, version %s, up %s, running panes: %d\n", status.PID, status.Version, age(status.Started), status.Panes)
	return nil
}

// stopSupervisor returns once the supervisor has let go of its lock.
func (s *session) stopSupervisor() error {
	_, err := api.NewClient(s.place).Shutdown(s)
	if errors.Is(err, api.ErrNotRunning) {
		return nil
	}
	if err != nil && !errors.Is(err, api.ErrLost) {
		return fmt.Errorf("cannot stop the supervisor: %w", err)
	}
	gone := make(chan struct{})
	go func() {
		if lock, err := s.place.Home.Lock("supervisor"); err == nil {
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

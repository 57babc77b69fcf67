package main

import (
	"errors"
	"fmt"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

func supervisorCommand() *cobra.Command {
	status := func(s *session, _ []string) error { return s.printStatus(api.NewClient(s.place).Status(s)) }
	command := reporting(&cobra.Command{
		Use:   "supervisor",
		Short: "Look at, stop or restart the supervisor; the panes go on",
		Args:  takes(0, 0),
	}, status)
	command.AddCommand(
		reporting(&cobra.Command{Use: "status", Short: "Describe the supervisor; exit 1 if none runs", Args: takes(0, 0)}, status),
		action(&cobra.Command{Use: "stop", Short: "Stop the supervisor, until a command needs it", Args: takes(0, 0)},
			func(s *session, _ []string) error { return stopSupervisor(s, s.place) }),
		reporting(&cobra.Command{Use: "restart", Short: "Replace the supervisor with one of this build", Args: takes(0, 0)},
			func(s *session, _ []string) error {
				if err := restartSupervisor(s, s.place); err != nil {
					return err
				}
				return s.printStatus(s.client.Status(s))
			}),
		action(&cobra.Command{Use: "run", Short: "Restart the supervisor, and stay until it ends; for systemd and launchd", Args: takes(0, 0)}, runSupervisor),
	)
	return command
}

func (s *session) printStatus(status api.Status, err error) error {
	switch {
	case errors.Is(err, api.ErrNotRunning) && s.json:
		return errors.Join(printJSON(status), exitCode(exitFailure))
	case errors.Is(err, api.ErrNotRunning):
		return fmt.Errorf("%w; the first command that needs it starts it", err)
	case err != nil || s.json:
		return s.quietly(status, err)
	}
	fmt.Printf("pid %d, version %s, up %s, running panes: %d\n", status.PID, status.Version, age(status.Started), status.Panes)
	return nil
}

// runSupervisor stands for the supervisor in a service manager. It starts one, so
// that the panes are outside the login session, and lasts as long as that does.
func runSupervisor(s *session, _ []string) error {
	ctx, stop := signal.NotifyContext(s, syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	if err := restartSupervisor(s, s.place); err != nil {
		return err
	}
	err := api.NewClient(s.place).Events(ctx, func(api.Event) error { return nil })
	if ctx.Err() != nil {
		return stopSupervisor(s, s.place)
	}
	if errors.Is(err, api.ErrLost) {
		return nil
	}
	return err
}

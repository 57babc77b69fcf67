package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

func waitCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "wait PANE (--state S | --match RE | --quiet D)",
		Short: "Wait for a pane's state, for text on its screen, or for quiet",
		Example: `  berth wait p1 --state idle,blocked
  berth wait p2 --match 'listening on :\d+' --timeout 30s`,
		Args: cobra.MaximumNArgs(1),
	}
	var quiet duration
	states := command.Flags().StringSlice("state", nil, "any of starting, idle, working, blocked, running, exited")
	match := command.Flags().String("match", "", "a regular expression")
	command.Flags().Var(&quiet, "quiet", "a time without output, such as 500ms")
	timeout := timeoutFlag(command)
	return reporting(command, func(s *session, args []string) error {
		wait := api.Wait{Match: *match, Quiet: quiet.Duration, Timeout: timeout.Duration}
		for _, state := range *states {
			wait.States = append(wait.States, sidecar.State(state))
		}
		return s.quietly(s.client.Wait(s, optional(args), wait))
	})
}

// A duration is a flag's time, which cannot be negative.
type duration struct{ time.Duration }

func timeoutFlag(command *cobra.Command) *duration {
	timeout := &duration{}
	command.Flags().Var(timeout, "timeout", "give up after so long, with exit code 124")
	return timeout
}

func (*duration) Type() string { return "duration" }

func (d *duration) Set(text string) (err error) {
	if d.Duration, err = time.ParseDuration(text); err != nil || d.Duration < 0 {
		return errors.New("it must be a time with its unit, such as 500ms, 30s or 5m")
	}
	return nil
}

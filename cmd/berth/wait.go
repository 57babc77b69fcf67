package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

func waitCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "wait PANE... (--state STATES | --match PATTERN | --quiet TIME) [--any]",
		Short: "Wait for a pane's state, for text on its screen, or for quiet",
		Example: `  berth wait p1 --state idle,blocked
  berth wait p2 --match 'listening on :\d+' --timeout 30s
  berth wait cart search --any --state idle,blocked`,
		Args: takes(0, unlimited),
	}
	var quiet duration
	states := command.Flags().StringSlice("state", nil,
		"any of these `STATES`: starting, idle, working, blocked, running, exited")
	match := command.Flags().String("match", "", "a `PATTERN` on the screen, as a regular expression")
	command.Flags().Var(&quiet, "quiet", "a `TIME` without output, such as 500ms")
	first := command.Flags().Bool("any", false, "wait for the first of the panes, and print its id")
	timeout := timeoutFlag(command)
	return jsonAction(command, func(s *session, args []string) error {
		if !slices.ContainsFunc([]string{"state", "match", "quiet"}, command.Flags().Changed) {
			return usageError(command, errors.New("give exactly one of --state, --match and --quiet"))
		}
		wait := api.Wait{Match: *match, Quiet: quiet.Duration, Timeout: timeout.Duration}
		for _, state := range *states {
			wait.States = append(wait.States, sidecar.State(state))
		}
		if len(args) > 1 || *first {
			return s.waitSeveral(args, api.WaitSeveral{Wait: wait, Any: *first})
		}
		endWatch := s.watchLimits(args...)
		waited, err := s.client.Wait(s, optional(args), wait)
		endWatch(waited.Pane)
		noteQueues(waited.Pane)
		return s.finish(waited, err)
	})
}

func (s *session) waitSeveral(names []string, wait api.WaitSeveral) error {
	if len(names) == 0 {
		return usagef("--any needs the panes to wait for")
	}
	panes, err := s.distinctPanes(names)
	if err != nil {
		return err
	}
	wait.Failed = func(err error) { notef("%v", err) }
	endWatch := s.watchLimits(names...)
	met, err := s.client.WaitSeveral(s, panes, wait)
	var last []api.Pane
	for _, waited := range met {
		last = append(last, waited.Pane)
	}
	endWatch(last...)
	noteQueues(last...)
	switch {
	case met == nil:
		return err
	case errors.Is(err, api.ErrSomeFailed):
		err = exitCode(exitFailure)
	case wait.Any && err == nil && !s.json:
		fmt.Println(met[0].ID)
	}
	return cmp.Or(s.finish(met, nil), err)
}

// A duration is a flag's time, which cannot be negative.
type duration struct{ time.Duration }

func timeoutFlag(command *cobra.Command) *duration {
	timeout := &duration{}
	command.Flags().Var(timeout, "timeout", "give up after this `TIME`, such as 30s, with exit code 124")
	return timeout
}

func (*duration) Type() string { return "duration" }

// String keeps the help from showing a default, where there is none.
func (d *duration) String() string {
	if d.Duration == 0 {
		return ""
	}
	return d.Duration.String()
}

func (d *duration) Set(text string) (err error) {
	d.Duration, err = time.ParseDuration(text)
	if err != nil || d.Duration < 0 {
		return errors.New("it must be a time with its unit, such as 500ms, 30s or 5m")
	}
	return nil
}

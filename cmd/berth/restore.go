package main

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

func restoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "restore [--commands]",
		Short: "Bring the panes back after a reboot, or after tmux has gone",
		Long: "Resume the agents and shells that a shutdown or a crash has ended, with this command's\n" +
			"environment. Then show again every pane that tmux showed last and no terminal shows now,\n" +
			"with its session, window and layout: on this server, or outside tmux on its own socket.",
		Args: takes(0, 0),
	}
	var request api.Restore
	command.Flags().BoolVar(&request.Commands, "commands", false, "run plain commands again too")
	return withOrigin(command, func(s *session, from api.Origin, _ []string) error {
		request.Origin = from
		restored, err := s.client.Restore(s, request)
		if err != nil {
			return err
		}
		var panes []api.Pane
		var outcome error
		for _, result := range restored {
			panes = append(panes, result.Pane)
			for _, warning := range result.Warnings {
				notef("warning: %s: %s", result.ID, warning)
			}
			noteWithheld(result.Withheld)
			noteQueues(result.Pane)
			if result.Error != "" {
				notef("cannot restore %s: %s", result.ID, result.Error)
				outcome = exitCode(exitFailure)
			}
		}
		switch {
		case s.json:
			return errors.Join(printJSON(restored), outcome)
		case len(panes) == 0:
			notef("there is nothing to restore")
		default:
			printPanes(panes)
		}
		return outcome
	})
}

// noteRestorable names the panes that can be restored, since "berth ls" shows none after a reboot.
func noteRestorable(panes []api.Pane) {
	byCommand := map[string][]string{}
	for _, pane := range panes {
		if pane.Restorable && pane.State == sidecar.Exited {
			byCommand[pane.Restore] = append(byCommand[pane.Restore], pane.ID)
		}
	}
	for _, command := range slices.Sorted(maps.Keys(byCommand)) {
		notef(`a shutdown or a crash has ended %s; run "%s", or "berth stop PANE" if you are done with one`,
			strings.Join(byCommand[command], ", "), cmp.Or(command, "berth restore"))
	}
}

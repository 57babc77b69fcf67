package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
)

func statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status STATE [MESSAGE] [--kind KIND] [--id ID]",
		Short: "Report what the program in this pane is doing, from a script or a hook",
		Long: `Report what the program in this pane is doing. STATE is idle, working, blocked, done or error, or clear
to take the reports back. A turn lasts from "working" to the next state of rest, and "working" returns once
berth has a checkpoint of the folder. To see the states of panes, run "berth ls".`,
		Example: `  berth status working "Formatting"
  berth status blocked "Deploy to production?" --kind permission
  berth status done "12 files changed"`,
		Args:      takes(1, 2),
		ValidArgs: sidecar.ReportStates(),
	}
	var report sidecar.Report
	command.Flags().StringVar(&report.Kind, "kind", "",
		"the `KIND` of thing that a blocked program waits for: permission, question or auth")
	command.Flags().StringVar(&report.ID, "id", "", "report on the part with this `ID`, such as build/test")
	command.RunE = func(command *cobra.Command, args []string) error {
		report.State, report.Message = strings.ToLower(strings.TrimSpace(args[0])), optional(args[1:])
		if err := sidecar.CheckReport(report); err != nil {
			return usageError(command, err)
		}
		place, err := home.Find(os.Environ())
		if err != nil {
			return err
		}
		if place.Pane == "" {
			return errors.New(`cannot report a state: this is not inside a pane; ` +
				`start the program with "berth run -- PROGRAM"`)
		}
		// The sidecar takes it, so it works while no supervisor runs, and on a host whose link is down.
		report.Token, report.PID, report.Group = place.Token, os.Getpid(), syscall.Getpgrp()
		client := sidecar.Client{Socket: place.Home.PaneSocket(place.Pane)}
		if err := client.Report(command.Context(), report); err != nil {
			return fmt.Errorf("cannot report the state of %s: %w", place.Pane, err)
		}
		return nil
	}
	return command
}

package main

import "github.com/spf13/cobra"

func stopCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use:   "stop PANE",
		Short: "End a pane's program, and every process that it started",
		Args:  takes(0, 1),
	}, func(s *session, args []string) error {
		return s.quietly(s.client.Stop(s, optional(args)))
	})
}

package main

import "github.com/spf13/cobra"

func interruptCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use:   "interrupt PANE",
		Short: "End an agent's turn, as Esc does",
		Args:  takes(0, 1),
	}, func(s *session, args []string) error {
		return s.quietly(s.client.Interrupt(s, optional(args)))
	})
}

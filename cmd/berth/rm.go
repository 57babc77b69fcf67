package main

import "github.com/spf13/cobra"

func rmCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use:   "rm PANE",
		Short: "Forget an exited pane; the agent keeps its conversation",
		Args:  cobra.MaximumNArgs(1),
	}, func(s *session, args []string) error {
		return s.quietly(s.client.Remove(s, optional(args)))
	})
}

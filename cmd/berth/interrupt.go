package main

import "github.com/spf13/cobra"

func interruptCommand() *cobra.Command {
	command := simpleCommand("interrupt PANE", "End an agent's turn, as Esc does", takes(0, 1))
	return jsonAction(command, func(s *session, args []string) error {
		return s.finish(s.client.Interrupt(s, optional(args)))
	})
}

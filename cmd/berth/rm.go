package main

import "github.com/spf13/cobra"

func rmCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use:   "rm PANE",
		Short: "Forget an exited pane; the agent keeps its conversation",
		Long:  "Forget an exited pane, with its checkpoints and its worktree. A worktree that holds unsaved\nwork is refused. The agent keeps its conversation.",
		Args:  takes(0, 1),
	}, func(s *session, args []string) error {
		from, err := here(true)
		if err != nil {
			return err
		}
		return s.quietly(s.client.Remove(s, optional(args), from))
	})
}

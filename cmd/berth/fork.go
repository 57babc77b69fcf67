package main

import (
	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

func forkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "fork PANE [--split|--tab] [--worktree BRANCH]",
		Short: "Branch a conversation",
		Long:  "Branch a conversation, from its last finished turn. In place, the fork takes over the pane\nand the parent stays resumable; with --split or --tab both run.",
		Args:  takes(0, 1),
	}
	detach := detachFlag(command)
	split := command.Flags().Bool("split", false, "run it in a new pane of the same tab")
	tab := command.Flags().Bool("tab", false, "run it in a new tab")
	worktree := command.Flags().String("worktree", "", "run it in a git worktree on this `BRANCH`, with the uncommitted changes")
	return reporting(command, func(s *session, args []string) error {
		from, err := here(*detach)
		if err != nil {
			return err
		}
		request := api.Fork{Origin: from, Worktree: *worktree}
		switch {
		case *split && *tab:
			return usagef("give --split or --tab, not both")
		case *split:
			request.Place = api.InSplit
		case *tab:
			request.Place = api.InTab
		}
		pane, err := s.client.Fork(s, optional(args), request)
		if err != nil {
			return err
		}
		return s.launched(pane, from.Attach && !pane.Attached, false)
	})
}

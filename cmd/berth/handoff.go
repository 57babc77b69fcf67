package main

import (
	"github.com/spf13/cobra"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/api"
)

func handoffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "handoff PANE [--lane LANE] [--to PANE|new]",
		Short: "Move a conversation to another lane or pane",
		Long:  "Move a conversation to another lane or pane. It keeps its folder and environment; if the\nagent does not start there, it is back where it was.",
		Args:  takes(0, 1),
	}
	detach := detachFlag(command)
	lane := command.Flags().String("lane", "", "the `LANE` to go on in: terminal, chat or acp")
	to := command.Flags().String("to", "", "the `PANE` to go on in: an exited one, an idle shell, or \"new\"")
	return reporting(command, func(s *session, args []string) error {
		from, err := here(*detach)
		if err != nil {
			return err
		}
		pane, err := s.client.Handoff(s, optional(args), api.Handoff{Origin: from, Lane: launchspec.Lane(*lane), To: *to})
		if err != nil {
			return err
		}
		return s.launched(pane, from.Attach && !pane.Attached, false)
	})
}

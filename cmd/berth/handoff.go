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
		Long: "Move a conversation to another lane or pane. It keeps its folder and environment; if the\n" +
			"agent does not start there, it is back where it was.",
		Args: takes(0, 1),
	}
	lane := command.Flags().String("lane", "", "the `LANE` to go on in: terminal, chat or acp")
	to := command.Flags().String("to", "", "the `PANE` to go on in: an exited one, an idle shell, or \"new\"")
	return launchAction(command, func(s *session, from api.Origin, pane string) (api.Launched, error) {
		return s.client.Handoff(s, pane, api.Handoff{Origin: from, Lane: launchspec.Lane(*lane), To: *to})
	})
}

package main

import (
	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

func resumeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "resume PANE|CONVERSATION",
		Short: "Run a stopped pane, or a saved conversation, again",
		Long:  "Run a stopped pane, or a saved conversation, again: with its options, today's settings\nand this command's environment.",
		Args:  takes(0, 1),
	}
	detach := detachFlag(command)
	profile := command.Flags().String("profile", "", "the `PROFILE` to use from now on")
	return reporting(command, func(s *session, args []string) error {
		from, err := here(*detach)
		if err != nil {
			return err
		}
		request := api.Resume{Origin: from, Target: optional(args), Profile: *profile}
		pane, err := s.client.Resume(s, request)
		if err != nil {
			return err
		}
		return s.launched(pane, request.Attach, false)
	})
}

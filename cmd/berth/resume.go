package main

import (
	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

func resumeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "resume PANE|CONVERSATION",
		Short: "Run a stopped pane, or a saved conversation, again",
		Long: "Run a stopped pane, or a saved conversation, again: with its options, today's settings\n" +
			"and this command's environment. It goes on in the folder where it ran. If that was renamed\n" +
			"or removed, --cwd names the new place, for a running agent too.",
		Args: takes(0, 1),
	}
	profile := command.Flags().String("profile", "", "the `PROFILE` to use from now on")
	dir := command.Flags().String("cwd", "", "go on in the folder `DIR`")
	return launchAction(command, func(s *session, from api.Origin, pane string) (api.Launched, error) {
		if err := checkText(*dir); err != nil {
			return api.Launched{}, err
		}
		return s.launchWithTrust(from, func(from api.Origin) (api.Launched, error) {
			return s.client.Resume(s, api.Resume{Origin: from, Target: pane, Profile: *profile, NewDir: *dir})
		})
	})
}

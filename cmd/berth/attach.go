package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

func attachCommand() *cobra.Command {
	return action(&cobra.Command{
		Use:   "attach [PANE]",
		Short: "Show a pane in this terminal",
		Long: "Show a pane in this terminal, and resume it if it has exited. Without PANE, it is this\n" +
			"folder's latest. Ctrl-\\ detaches, as does closing the terminal.",
		Args: takes(0, 1),
	}, func(s *session, args []string) error {
		if !atTerminal() {
			return errors.New(`cannot attach without a terminal; "berth capture PANE" prints a pane's screen`)
		}
		from, err := originIn("", false)
		if err != nil {
			return err
		}
		pane, err := s.launchWithTrust(from, func(from api.Origin) (api.Launched, error) {
			return s.client.Attach(s, optional(args), from)
		})
		if err != nil {
			return err
		}
		return s.launched(pane, true, false)
	})
}

package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/berth/berth/cmd/berth/internal/top"
	"github.com/berth/berth/supervisor/api"
)

func topCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "top [PANE]",
		Short: "Watch and drive every agent",
		Long: "Show every agent, those that need you first, with a live preview of the selected one.\n" +
			"PANE is selected at the start. In the dashboard, ? lists the keys.",
		Args: takes(0, 1),
	}
	popup := command.Flags().Bool("popup", false, "quit after a jump to a tmux pane, and on Esc")
	return action(command, func(s *session, args []string) (err error) {
		if !atTerminal() {
			return errors.New(`cannot show the dashboard without a terminal; "berth ls" lists the panes`)
		}
		options := top.Options{
			Client: s.client, InTmux: os.Getenv("TMUX") != "", Popup: *popup,
			Folder: folderOf, DescribeTrust: describeTrust,
		}
		options.Origin, err = originIn("", true)
		if err != nil {
			return err
		}
		options.Berth, err = os.Executable()
		if err != nil {
			return err
		}
		if name := optional(args); name != "" {
			// A popup opens on any tmux pane, even one without berth, and an error would close it at once.
			pane, err := s.client.Pane(s, name)
			if err != nil && (!*popup || api.CodeOf(err) != api.NotFound) {
				return err
			}
			options.Selected = pane.ID
		}
		return top.Run(s, options)
	})
}

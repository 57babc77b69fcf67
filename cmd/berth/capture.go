package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

func captureCommand() *cobra.Command {
	command := simpleCommand("capture PANE", "Print a pane's screen", takes(0, 1))
	var request api.Capture
	command.Flags().IntVar(&request.Scrollback, "scrollback", 0, "print up to `N` lines of history first")
	command.Flags().BoolVar(&request.ANSI, "ansi", false, "keep the colours")
	return jsonAction(command, func(s *session, args []string) error {
		screen, err := s.client.Capture(s, optional(args), request)
		if !s.json {
			fmt.Print(screen.Text)
		}
		return s.finish(screen, err)
	})
}

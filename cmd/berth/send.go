package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

func sendCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "send PANE KEYS... [-l]",
		Short: "Type into a pane",
		Long: "Type into a pane. Keys have tmux's names, such as Enter, Escape, C-c, M-x, S-Tab, Up\n" +
			"and F5; any other word is typed as text. No space is put between words.",
		Example: `  berth send p2 'make test' Enter
  berth send p2 -l -- --help`,
		Args: takes(2, unlimited),
	}
	literal := command.Flags().BoolP("literal", "l", false, "type every word as text")
	return jsonAction(command, func(s *session, args []string) error {
		if err := checkText(args...); err != nil {
			return err
		}
		send := api.Send{Keys: args[1:]}
		if *literal {
			send = api.Send{Text: strings.Join(args[1:], "")}
		}
		return s.finish(s.client.Send(s, args[0], send))
	})
}

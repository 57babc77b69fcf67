package main

import "github.com/spf13/cobra"

func renameCommand() *cobra.Command {
	command := simpleCommand("rename PANE NAME", "Give a pane a name; its branch and folder keep theirs", takes(2, 2))
	return jsonAction(command, func(s *session, args []string) error {
		if err := checkText(args[1]); err != nil {
			return err
		}
		return s.finish(s.client.Rename(s, args[0], args[1]))
	})
}

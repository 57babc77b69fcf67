package main

import (
	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

func redoCommand() *cobra.Command {
	command := &cobra.Command{Use: "redo PANE", Short: "Return to the conversation, and the files, from before the last undo", Args: takes(0, 1)}
	var request api.Redo
	detach := detachFlag(command)
	rewindFlags(command, &request.Force, &request.DryRun)
	return reporting(command, func(s *session, args []string) (err error) {
		if request.Origin, err = here(*detach); err != nil {
			return err
		}
		result, err := s.client.Redo(s, optional(args), request)
		if err != nil {
			return err
		}
		return s.rewound(result, map[bool]string{false: "brought back", true: "would bring back"}[request.DryRun], request.Attach && !request.DryRun)
	})
}

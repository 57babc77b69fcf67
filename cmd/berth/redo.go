package main

import (
	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

func redoCommand() *cobra.Command {
	command := simpleCommand("redo PANE",
		"Return to the conversation, and the files, from before the last undo", takes(0, 1))
	var request api.Redo
	detachFlag(command)
	rewindFlags(command, &request.Force, &request.DryRun)
	return withOrigin(command, func(s *session, from api.Origin, args []string) error {
		request.Origin = from
		result, err := s.client.Redo(s, optional(args), request)
		if err != nil {
			return err
		}
		return s.rewound(result, redoWords, request.DryRun, request.Attach)
	})
}

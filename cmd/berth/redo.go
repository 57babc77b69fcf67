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
		words := rewindWords{did: "brought back", rewritten: "restored"}
		if request.DryRun {
			words.did = "would bring back"
		}
		return s.rewound(result, words, request.Attach && !request.DryRun)
	})
}

package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

func undoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "undo PANE [-n N] [--files [--force]] [--dry-run]",
		Short: "Take back an agent's last turns, and if you like their files",
		Long:  "Take back an agent's last turns. Its transcript is not changed, so \"berth redo\" returns to it.",
		Args:  takes(0, 1),
	}
	var request api.Undo
	detach := detachFlag(command)
	command.Flags().IntVarP(&request.Turns, "turns", "n", 1, "take back `N` turns")
	command.Flags().BoolVar(&request.Files, "files", false, "also revert what those turns did to the working folder")
	rewindFlags(command, &request.Force, &request.DryRun)
	return reporting(command, func(s *session, args []string) (err error) {
		switch {
		case request.Turns < 1:
			return usagef("the number of turns must be at least 1")
		case request.Force && !request.Files:
			return usagef("--force goes with --files")
		}
		if request.Origin, err = here(*detach); err != nil {
			return err
		}
		result, err := s.client.Undo(s, optional(args), request)
		if err != nil {
			return err
		}
		return s.rewound(result, map[bool]string{false: "took back", true: "would take back"}[request.DryRun], request.Attach && !request.DryRun)
	})
}

func rewindFlags(command *cobra.Command, force, dryRun *bool) {
	command.Flags().BoolVar(force, "force", false, "revert the files even if other work is at stake")
	command.Flags().BoolVar(dryRun, "dry-run", false, "show the plan, and change nothing")
}

// rewound ends an undo or a redo.
func (s *session) rewound(result api.Rewound, did string, attach bool) error {
	warn(result.Warnings)
	if !s.json {
		fmt.Printf("%s %s:\n", result.ID, did)
		for _, prompt := range result.Prompts {
			fmt.Println("  > " + strings.ReplaceAll(inert(prompt), "\n", "\n    "))
		}
		for _, change := range result.Changes {
			fmt.Printf("  %-8s %s\n", change.Kind, oneLine(change.Path))
		}
		for _, risk := range result.Risks {
			fmt.Println("  at stake: " + oneLine(risk))
		}
	}
	if err := s.quietly(result, nil); err != nil || !attach || result.Attached {
		noteWithheld(result.Withheld)
		return err
	}
	return s.enter(result.Launched, false)
}

package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/berth/berth/cmd/berth/internal/review"
	"github.com/berth/berth/supervisor/api"
)

func reviewCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "review PANE [--new]",
		Short: "Read a pane's changes, comment on them, and send the comments",
		Long: "Show everything that a pane's checkout has changed since its base, committed or not. Comment on\n" +
			"lines, revert hunks, and send the comments to the agent as one prompt. ? lists the keys.",
		Args: takes(0, 1),
	}
	onlyNew := command.Flags().Bool("new", false, "show only what is new since the last review")
	return action(command, func(s *session, args []string) error {
		if !atTerminal() {
			return fmt.Errorf(`cannot show a review without a terminal; "berth diff %s --all" prints the changes`,
				cmp.Or(optional(args), api.OwnPane))
		}
		from, err := originIn("", true)
		if err != nil {
			return err
		}
		pane, err := s.client.Pane(s, optional(args))
		if err != nil {
			return err
		}
		result, err := review.Run(s, review.Options{
			Client: s.client, Origin: from, Pane: pane, Folder: s.place.Home.PaneDir(pane.ID), OnlyNew: *onlyNew,
		})
		name := cmp.Or(pane.Name, pane.ID)
		if result.Sent > 0 {
			notef(`%s has your comments; after its turn, "berth review %[1]s --new" shows what it changed`, name)
		}
		if result.Unsent > 0 {
			notef(`your unsent comments (%d) are kept; "berth review %s" shows them again`, result.Unsent, name)
		}
		return err
	})
}

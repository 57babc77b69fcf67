package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

// A pruneReport is what prune prints with --json.
type pruneReport struct {
	api.Prunable
	Removed []api.Removed `json:"removed"`
}

func pruneCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "prune [--yes | --dry-run]",
		Short: "Remove the panes, worktrees and branches whose work is merged",
		Long: "List the panes whose work is all merged, by a squash or a rebase too, and offer to remove them with\n" +
			"their worktrees and branches. A worktree with uncommitted files or a working agent is left out.",
		Args: takes(0, 0),
	}
	yes := command.Flags().BoolP("yes", "y", false, "remove them without asking")
	dryRun := command.Flags().BoolP("dry-run", "n", false, "only list them")
	return withOrigin(command, func(s *session, from api.Origin, _ []string) error {
		if *yes && *dryRun {
			return usagef("--dry-run removes nothing, and --yes removes all; give one of them")
		}
		found, err := s.client.Prunable(s, from)
		if err != nil {
			return err
		}
		warn(found.Warnings)
		if !s.json {
			printPrunable(found.Panes)
		}
		result := pruneReport{found, []api.Removed{}}
		switch {
		case *yes:
		case *dryRun, s.json, len(found.Panes) == 0:
			return s.finish(result, nil)
		case !atTerminal():
			return errors.New("nothing was removed, since there is no terminal to ask at; --yes removes them")
		case !confirm("Remove these panes, with their worktrees and branches?"):
			return errors.New("nothing was removed")
		}
		var owners []api.Pane
		var failed error
		for _, merged := range found.Panes {
			owners = append(owners, merged.Pane)
			for _, guest := range merged.Guests {
				if removed, err := s.remove(guest, api.Remove{Origin: from}); err != nil {
					failed = exitCode(report(err))
				} else {
					result.Removed = append(result.Removed, removed)
				}
			}
		}
		removed, err := s.removeEach(owners, api.Remove{Origin: from, Branch: true})
		result.Removed = append(result.Removed, removed...)
		return cmp.Or(s.finish(result, nil), err, failed)
	})
}

func printPrunable(panes []api.MergedPane) {
	if len(panes) == 0 {
		fmt.Println("no worktree is merged and out of use")
		return
	}
	rows := [][]string{{"PANE", "NAME", "STATE", "BRANCH", "MERGED INTO", "FOLDER"}}
	for _, pane := range panes {
		ids := strings.Join(append([]string{pane.ID}, pane.Guests...), ",")
		for _, worktree := range pane.Merged {
			folder := strings.TrimPrefix(pane.Host+":"+worktree.Path, ":")
			rows = append(rows, []string{ids, pane.Name, pane.Standing(), worktree.Branch, worktree.Base, folder})
		}
	}
	printTable(rows)
}

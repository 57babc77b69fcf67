package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// keptFilesShown is how many files of a set the list shows, unless that set or some paths are asked for.
const keptFilesShown = 20

func recoverCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "recover PANE [--list] [--from N] [-- PATH...]",
		Short: "Bring back files that an undo, a redo or rm took away",
		Long: "Bring back the files that the last undo or redo replaced or removed, or that rm kept of a worktree.\n" +
			"The conversation is not touched, and berth keeps a copy of whatever they replace.",
		Args: takesPaneAndPaths,
	}
	var request api.Recover
	command.Flags().BoolVar(&request.List, "list", false, "show what is kept, and change nothing; without PANE, for all panes")
	command.Flags().IntVar(&request.From, "from", 0, "take set `N` of the list (default the latest that has the files)")
	command.Flags().StringVar(&request.Host, "host", "", "the `HOST` of a pane that has been removed")
	return reporting(command, func(s *session, args []string) (err error) {
		if command.Flags().Changed("from") && request.From < 1 {
			return usagef("sets of copies are numbered from 1")
		}
		if request.Target, request.Paths, err = paneAndPaths(command, args); err != nil {
			return err
		}
		if request.Origin, err = here(true); err != nil {
			return err
		}
		result, err := s.client.Recover(s, request)
		switch {
		case err != nil || s.json:
			return s.quietly(result, err)
		case request.List:
			printKept(result.Kept, request.From != 0 || len(request.Paths) > 0)
		default:
			printRestored(result, request.Dir)
		}
		return nil
	})
}

func printKept(sets []sidecar.KeptSet, whole bool) {
	if len(sets) == 0 {
		fmt.Println("nothing is kept")
	}
	causes := map[string]string{
		"rm":          "kept by rm",
		"overwritten": "yours, overwritten by the agent in a turn that was undone",
		"rollback":    "replaced when a move that failed was taken back",
	}
	for _, set := range sets {
		cause, special := causes[string(set.Cause)]
		if !special {
			cause = "replaced by " + string(set.Cause)
		}
		fmt.Printf("%s set %d, %s, %s\n", set.Pane, set.Number, clockTime(set.Time), oneLine(cause))
		fmt.Printf("  from %s, kept in %s\n", oneLine(set.Dir), oneLine(set.Copies))
		shown := set.Files
		if !whole {
			shown = shown[:min(len(shown), keptFilesShown)]
		}
		for _, name := range shown {
			fmt.Println("    " + oneLine(name))
		}
		if more := len(set.Files) - len(shown); more > 0 {
			fmt.Printf("    and %d more, which --from %d lists\n", more, set.Number)
		}
	}
}

func printRestored(result api.Recovered, cwd string) {
	short := func(path string) string { return oneLine(strings.TrimPrefix(path, cwd+"/")) }
	for _, path := range result.Removed {
		fmt.Println("removed   " + short(path))
	}
	for _, path := range result.Files {
		fmt.Println("restored  " + short(path))
	}
	for _, path := range result.Unchanged {
		fmt.Println("unchanged " + short(path))
	}
	if len(result.Copies) > 0 {
		fmt.Printf("What was there before is kept too; \"berth recover %s --list\" shows it.\n", result.Pane)
	}
}

// takesPaneAndPaths allows a pane, and any number of paths after "--".
func takesPaneAndPaths(command *cobra.Command, args []string) error {
	if dash := command.ArgsLenAtDash(); dash >= 0 {
		args = args[:dash]
	}
	if len(args) > 1 {
		return fmt.Errorf(`%.60q is one argument too many; paths go after "--"`, args[1])
	}
	return nil
}

func paneAndPaths(command *cobra.Command, args []string) (pane string, paths []string, _ error) {
	dash := command.ArgsLenAtDash()
	if dash < 0 {
		return optional(args), nil, nil
	}
	return optional(args[:dash]), args[dash:], checkPaths(args[dash:])
}

// checkPaths refuses an empty path, as from a variable that is not set. It would stand for all files.
func checkPaths(paths []string) error {
	for _, path := range paths {
		if path == "" {
			return usagef("a path is empty")
		}
	}
	return checkText(paths...)
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// othersShown is how many of the paths that somebody else changed are listed.
const othersShown = 10

func undoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "undo PANE [-n N] [--files [--yes] [--force] [--keep PATH]] [--dry-run] [-- PATH...]",
		Short: "Take back an agent's last turns, and if you like their files",
		Long: "Take back an agent's last turns. Its transcript is not changed, so \"berth redo PANE\" returns to it.\n" +
			"With --files, what its tools changed is taken back too, or only the paths after \"--\". Your own\n" +
			"changes stay, and \"berth recover PANE\" brings back any file that an undo replaced.",
		Args: takesPaneAndPaths,
	}
	var request api.Undo
	detach := detachFlag(command)
	command.Flags().IntVarP(&request.Turns, "turns", "n", 1, "take back `N` turns")
	command.Flags().BoolVar(&request.Files, "files", false, "also revert what the agent did to the working folder in those turns")
	command.Flags().StringArrayVar(&request.Keep, "keep", nil, "leave this file or folder as it is; give `PATH` once for each")
	yes := command.Flags().BoolP("yes", "y", false, "do not ask before files are changed")
	rewindFlags(command, &request.Force, &request.DryRun)
	return reporting(command, func(s *session, args []string) error {
		pane, paths, err := paneAndPaths(command, args)
		if pane == "" && len(paths) == 1 && !request.Files { // The "--" only ended the flags.
			pane, paths = paths[0], nil
		}
		request.Paths = paths
		if err := cmp.Or(err, checkUndo(request)); err != nil {
			return err
		}
		if request.Origin, err = here(*detach); err != nil {
			return err
		}
		if request.Files && !request.DryRun && !*yes && !s.json && atTerminal() {
			if request.Plan, err = s.confirmUndo(pane, request); err != nil {
				return err
			}
		}
		result, err := s.client.Undo(s, pane, request)
		if err != nil {
			return err
		}
		return s.rewound(result, undoWords(request.DryRun), request.Attach && !request.DryRun)
	})
}

func checkUndo(request api.Undo) error {
	switch {
	case request.Turns < 1:
		return usagef("the number of turns must be at least 1")
	case request.Files:
		return checkPaths(request.Keep)
	case request.Force:
		return usagef("--force goes with --files")
	case len(request.Keep)+len(request.Paths) > 0:
		return usagef("paths and --keep go with --files")
	}
	return nil
}

// confirmUndo shows what an undo would do to the files, and asks. It returns the
// plan that the person has agreed to.
func (s *session) confirmUndo(pane string, request api.Undo) (plan string, _ error) {
	request.DryRun = true
	result, err := s.client.Undo(s, pane, request)
	if err != nil || len(result.Changes) == 0 || len(result.Risks) > 0 && !request.Force {
		return result.Plan, err // There is nothing to ask, or the undo itself will refuse.
	}
	printRewound(result, undoWords(true))
	if !confirm("Change these files?") {
		return "", errors.New(`nothing was undone; "--keep PATH" spares a file, and without --files all stay`)
	}
	return result.Plan, nil
}

func rewindFlags(command *cobra.Command, force, dryRun *bool) {
	command.Flags().BoolVar(force, "force", false, "revert the files even if other work is at stake")
	command.Flags().BoolVar(dryRun, "dry-run", false, "show the plan, and change nothing")
}

// rewindWords is how an undo or a redo is told.
type rewindWords struct {
	// did follows the pane's id, and rewritten is the verb for a file that gets other content.
	did, rewritten string
}

func undoWords(planned bool) rewindWords {
	if planned {
		return rewindWords{"would take back", "reverted"}
	}
	return rewindWords{"took back", "reverted"}
}

// rewound ends an undo or a redo.
func (s *session) rewound(result api.Rewound, words rewindWords, attach bool) error {
	warn(result.Warnings)
	if !s.json {
		printRewound(result, words)
	}
	if err := s.quietly(result, nil); err != nil || !attach || result.Attached {
		noteWithheld(result.Withheld)
		return err
	}
	return s.enter(result.Launched, false)
}

func printRewound(result api.Rewound, words rewindWords) {
	if len(result.Left) > 0 {
		words.did += ", but not all of the files"
	}
	fmt.Printf("%s %s:\n", result.ID, words.did)
	for _, prompt := range result.Prompts {
		fmt.Println("  > " + strings.ReplaceAll(inert(prompt), "\n", "\n    "))
	}
	printChanges(result.Changes, words)
	for _, left := range result.Left {
		fmt.Println("  cannot take back: " + oneLine(left.String()))
	}
	if len(result.Others) > 0 {
		fmt.Println("  changed by others, whose changes stay: " + someOf(result.Others, othersShown, ", "))
	}
	for _, risk := range result.Risks {
		fmt.Println("  at stake: " + oneLine(risk))
	}
	if result.Copies != "" {
		fmt.Printf("\"berth recover %s\" brings back the files as they were.\n", result.ID)
	}
}

func printChanges(changes []sidecar.Change, words rewindWords) {
	var calls []string
	byCall := map[string][]sidecar.Change{}
	for _, change := range changes {
		if byCall[change.Call] == nil {
			calls = append(calls, change.Call)
		}
		byCall[change.Call] = append(byCall[change.Call], change)
	}
	slices.Sort(calls)
	for _, call := range calls {
		margin := "  "
		if call != "" {
			margin = "    "
			fmt.Println("  by " + oneLine(call))
		}
		for _, change := range byCall[call] {
			fmt.Printf("%s%-8s %s\n", margin, change.Verb(words.rewritten), oneLine(change.Path))
		}
	}
}

// someOf joins the first of some words, and counts the rest.
func someOf(words []string, most int, between string) string {
	if len(words) > most {
		words = append(words[:most:most], fmt.Sprintf("and %d more", len(words)-most))
	}
	return oneLine(strings.Join(words, between))
}

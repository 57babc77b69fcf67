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
		Short: "Take back an agent's last turns, and optionally their changes to files",
		Long: `Take back an agent's last turns. Its transcript is not changed, so "berth redo PANE" returns to it.` +
			"\nWith --files, what its tools changed is taken back too, or only the paths after \"--\". Your own\n" +
			"changes stay, and \"berth recover PANE\" brings back any file that an undo replaced.\n" +
			"Where berth cannot rewind the conversation, as of a plain program, --files reverts only the files.",
		Args: takesPaneAndPaths,
	}
	var request api.Undo
	detachFlag(command)
	command.Flags().IntVarP(&request.Turns, "turns", "n", 1, "take back `N` turns")
	command.Flags().BoolVar(&request.Files, "files", false,
		"also revert what the agent did to the working folder in those turns")
	command.Flags().StringArrayVar(&request.Keep, "keep", nil,
		"leave this file or folder as it is; give `PATH` once for each")
	yes := command.Flags().BoolP("yes", "y", false, "do not ask before files are changed")
	rewindFlags(command, &request.Force, &request.DryRun)
	return withOrigin(command, func(s *session, from api.Origin, args []string) error {
		pane, paths, err := paneAndPaths(command, args)
		if pane == "" && len(paths) == 1 && !request.Files { // The "--" only ended the flags.
			pane, paths = paths[0], nil
		}
		request.Paths = paths
		if err := cmp.Or(err, checkUndo(request)); err != nil {
			return err
		}
		request.Origin = from
		if !command.Flags().Changed("turns") {
			request.Turns = 0
		}
		if request.Files && !request.DryRun && !*yes && !s.json && atTerminal() {
			request.Plan, err = s.confirmUndo(pane, request)
			if err != nil {
				return err
			}
		}
		result, err := s.client.Undo(s, pane, request)
		if err != nil {
			return err
		}
		return s.rewound(result, undoWords, request.DryRun, request.Attach)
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
	printRewound(result, undoWords, true)
	if !confirm("Change these files?") {
		return "", errors.New(`nothing was undone; "--keep PATH" spares a file, and without --files all stay`)
	}
	return result.Plan, nil
}

func rewindFlags(command *cobra.Command, force, dryRun *bool) {
	command.Flags().BoolVar(force, "force", false, "revert the files even if other work is at stake")
	command.Flags().BoolVar(dryRun, "dry-run", false, "show the plan, and change nothing")
}

// rewindWords is the words that differ between the reports of an undo and a redo. did follows the pane's id, as
// would does in a dry run. rewritten is the verb for a file that gets other content.
type rewindWords struct{ did, would, rewritten string }

var (
	undoWords = rewindWords{"took back", "would take back", "reverted"}
	redoWords = rewindWords{"brought back", "would bring back", "restored"}
)

// rewound ends an undo or a redo.
func (s *session) rewound(result api.Rewound, words rewindWords, dryRun, attach bool) error {
	warn(result.Warnings)
	if !s.json {
		printRewound(result, words, dryRun)
	}
	if err := s.finish(result, nil); err != nil || dryRun || !attach || result.Attached || result.FilesOnly {
		noteWithheld(result.Withheld)
		return err
	}
	return s.enter(result.Launched, false)
}

func printRewound(result api.Rewound, words rewindWords, dryRun bool) {
	if dryRun {
		words.did = words.would
	}
	switch {
	case result.FilesOnly && len(result.Left) > 0:
		words.did += " some of the files of"
	case result.FilesOnly:
		words.did += " the files of"
	case len(result.Left) > 0:
		words.did += ", but not all of the files"
	}
	fmt.Printf("%s %s:\n", result.ID, words.did)
	for _, prompt := range result.Prompts {
		prompt = cmp.Or(prompt, "(a turn without a prompt)")
		fmt.Println("  > " + strings.ReplaceAll(sanitize(prompt), "\n", "\n    "))
	}
	printChanges(result.Changes, words.rewritten)
	for _, left := range result.Left {
		fmt.Println("  cannot take back: " + oneLine(left.String()))
	}
	if len(result.Others) > 0 {
		fmt.Println("  changed by others, whose changes stay: " + joinSome(result.Others, othersShown, ", "))
	}
	for _, risk := range result.Risks {
		fmt.Println("  at stake: " + oneLine(risk))
	}
	if result.FilesOnly && result.State != sidecar.Exited {
		fmt.Println("Only files change: the program goes on running, and is not told.")
	}
	if result.Copies != "" {
		fmt.Printf("\"berth recover %s\" brings back the files as they were.\n", result.ID)
	}
}

// printChanges lists the changes under the tool call that made them. Those without a call come first.
func printChanges(changes []sidecar.Change, rewritten string) {
	byCall := func(a, b sidecar.Change) int { return strings.Compare(a.Call, b.Call) }
	call, margin := "", "  "
	for _, change := range slices.SortedStableFunc(slices.Values(changes), byCall) {
		if change.Call != call {
			call, margin = change.Call, "    "
			fmt.Println("  by " + oneLine(call))
		}
		fmt.Printf("%s%-8s %s\n", margin, change.Verb(rewritten), oneLine(change.Path))
	}
}

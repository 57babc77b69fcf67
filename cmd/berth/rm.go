package main

import (
	"cmp"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

func rmCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rm PANE... [--branch | --discard] [--force]",
		Short: "Forget an exited pane; the agent keeps its conversation",
		Long: "Forget an exited pane, with its checkpoints and its worktree. The project's teardown runs first.\n" +
			"A worktree that holds unsaved work is refused. Its ignored files, and the copies that undo made,\n" +
			"are kept for seven days. The agent keeps its conversation.",
		Args: takes(0, unlimited),
	}
	var request api.Remove
	flags := command.Flags()
	flags.BoolVar(&request.Branch, "branch", false, "delete its branch too, if that is merged; stop an idle agent")
	flags.BoolVar(&request.Discard, "discard", false, "stop it, and delete its branch; keep the work in a backup ref")
	flags.BoolVar(&request.Force, "force", false, "delete everything at once, unsaved work included")
	return withOrigin(command, func(s *session, from api.Origin, args []string) error {
		request.Origin = from
		if len(args) <= 1 {
			return s.finish(s.remove(optional(args), request))
		}
		panes, err := s.distinctPanes(args)
		if err != nil {
			return err
		}
		removed, failed := s.removeEach(panes, request)
		return cmp.Or(s.finish(removed, nil), failed)
	})
}

// remove removes a pane, shows its teardown's output, and says what is left.
func (s *session) remove(pane string, request api.Remove) (api.Removed, error) {
	removed, err := s.client.Remove(s, pane, request, os.Stderr)
	if err == nil {
		noteBranches(removed)
		noteKept(removed)
		warn(removed.Warnings)
	}
	return removed, err
}

// removeEach goes on after a failure, which it prints. The panes go one at a time, since they may share
// a worktree or a repository. The caller's own comes last, because stopping it ends this command.
func (s *session) removeEach(panes []api.Pane, request api.Remove) (all []api.Removed, failed error) {
	if own := slices.IndexFunc(panes, func(p api.Pane) bool { return p.ID == s.place.Pane }); own >= 0 {
		panes = slices.Concat(panes[:own], panes[own+1:], panes[own:own+1])
	}
	all = []api.Removed{}
	for _, pane := range panes {
		if removed, err := s.remove(pane.ID, request); err != nil {
			failed = exitCode(report(err))
		} else {
			all = append(all, removed)
		}
	}
	return all, failed
}

func noteBranches(removed api.Removed) {
	for _, branch := range removed.Branches {
		switch {
		case !branch.Deleted:
		case branch.Backup == "":
			notef("removed %s, its worktree and the branch %s", removed.ID, branch.Name)
		default:
			notef("removed %s, its worktree and the branch %s; its work stays in %s for %d days",
				removed.ID, branch.Name, branch.Backup, sidecar.BackupDays)
		}
	}
}

// noteKept says what is left of a pane that was removed.
func noteKept(removed api.Removed) {
	where := ""
	if removed.Host != "" {
		where = " on " + removed.Host
	}
	for _, worktree := range removed.Worktrees {
		notef("kept the worktree %s%s, because %s works in it; it goes with that pane",
			worktree.Path, where, worktree.Pane)
	}
	for _, saved := range removed.Kept {
		noun := "files"
		if saved.Files == 1 {
			noun = "file"
		}
		notef("kept %d %s of %s in %s%s", saved.Files, noun, saved.From, saved.Path, where)
	}
	if len(removed.Kept) > 0 {
		notef(`what was kept is deleted in seven days; "berth recover %s --list" lists it`, removed.ID)
	}
}

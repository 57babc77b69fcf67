package main

import (
	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

func rmCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rm PANE [--force]",
		Short: "Forget an exited pane; the agent keeps its conversation",
		Long: "Forget an exited pane, with its checkpoints and its worktree. A worktree that holds unsaved\n" +
			"work is refused. Its ignored files, and the copies that undo made, are kept for seven days.\n" +
			"The agent keeps its conversation.",
		Args: takes(0, 1),
	}
	force := command.Flags().Bool("force", false, "delete everything at once, unsaved work included")
	return withOrigin(command, func(s *session, from api.Origin, args []string) error {
		removed, err := s.client.Remove(s, optional(args), api.Remove{Origin: from, Force: *force})
		if err == nil {
			noteKept(removed)
		}
		return s.finish(removed, err)
	})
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

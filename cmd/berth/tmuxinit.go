package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor"
)

func tmuxInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "tmux-init",
		Short: "Print tmux keys for undo, fork, handoff and the dashboard",
		Long: "Print tmux keys for the agent in the current pane. After the prefix, U undoes, F forks,\n" +
			"H hands off and A shows all agents. A key that is bound already is left as it is.",
		Example: "  run-shell 'berth tmux-init | tmux source-file -'   # last in tmux.conf",
		Args:    takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			self, selfErr := os.Executable()
			from, err := originIn("", true)
			if err := errors.Join(selfErr, err, supervisor.CheckTmux(command.Context(), from)); err != nil {
				return err
			}
			// The keys run with the server's environment, which may lack what this one has.
			argv := []string{self}
			if berthHome := from.Environ.Get(home.Env); berthHome != "" {
				argv = []string{"env", home.Env + "=" + berthHome, self}
			}
			// tmux reads single quotes as a shell does.
			quoted := "'" + strings.ReplaceAll(launchspec.ShellJoin(argv), "'", `'\''`) + "'"
			return printSnippet("init", "tmux", "@BERTH@", quoted)
		},
	}
}

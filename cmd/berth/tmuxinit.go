package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
)

func tmuxInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "tmux-init",
		Short:   "Print tmux keys for undo, fork, handoff and the dashboard",
		Long:    "Print tmux keys for the agent in the current pane. After the prefix, U undoes, F forks,\nH hands off and A shows all agents. A key that is bound already is left as it is.",
		Example: "  run-shell 'berth tmux-init | tmux source-file -'   # last in tmux.conf",
		Args:    takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			code, err := snippets.ReadFile("shell/init.tmux")
			self, unknown := os.Executable()
			from, lost := launcher("")
			if err := errors.Join(err, unknown, lost); err != nil {
				return err
			}
			// The keys run with the server's environment, which may lack what this one has.
			command := []string{self}
			if berthHome := from.Environ.Get(home.Env); berthHome != "" {
				command = []string{"env", home.Env + "=" + berthHome, self}
			}
			// tmux reads single quotes as a shell does.
			quoted := "'" + strings.ReplaceAll(launchspec.ShellJoin(command), "'", `'\''`) + "'"
			_, err = fmt.Print(strings.Replace(string(code), "@BERTH@", quoted, 1))
			return err
		},
	}
}

// look has a supervisor, if one runs, ask tmux how things stand.
func look() error {
	if place, err := home.Find(os.Environ()); err == nil {
		_, _ = api.NewClient(place).Panes(context.Background()) // A hook has nobody to tell.
	}
	return nil
}

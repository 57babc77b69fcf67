package main

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

func diffCommand() *cobra.Command {
	command := simpleCommand("diff PANE [--turn N]", "Show what the agent did to the files in a turn", takes(0, 1))
	turn := command.Flags().Int("turn", 0, "turn `N`, as \"berth history PANE\" numbers them (default the last)")
	return withOrigin(command, func(s *session, from api.Origin, args []string) error {
		if command.Flags().Changed("turn") && *turn < 1 {
			return usagef("turns are numbered from 1")
		}
		forPerson := isTerminal(os.Stdout) && !s.json
		result, err := s.client.Diff(s, optional(args), api.Diff{
			Origin: from, Turn: *turn, Colour: forPerson && gitColours(),
		})
		if err != nil || s.json {
			return s.finish(struct {
				Turn  int    `json:"turn"`
				Patch string `json:"patch"`
				sidecar.Files
			}{result.Turn, string(result.Patch), result.Files}, err)
		}
		defer noteUnshown(result.Files)
		if forPerson && len(result.Patch) > 0 {
			return page(result.Patch)
		}
		_, err = os.Stdout.Write(result.Patch)
		return err
	})
}

// noteUnshown lists the changes that the patch does not show. It writes to standard error, so that git can
// still apply the patch.
func noteUnshown(files sidecar.Files) {
	var ignored []string
	for _, change := range files.Changes {
		if change.Ignored {
			ignored = append(ignored, change.Path)
		}
	}
	if len(ignored) > 0 {
		notef("also changed by the agent, and not shown since git ignores them: %s",
			joinSome(ignored, othersShown, ", "))
	}
	for _, left := range files.Left {
		notef("also changed by the agent, and not shown: %s", oneLine(left.String()))
	}
	if len(files.Others) > 0 {
		notef("changed by others in that turn: %s", joinSome(files.Others, othersShown, ", "))
	}
}

func askGit(args ...string) string {
	answer, _ := exec.Command("git", args...).Output()
	return strings.TrimSpace(string(answer))
}

func gitColours() bool {
	return os.Getenv("NO_COLOR") == "" && askGit("config", "--get-colorbool", "color.diff", "true") == "true"
}

// page shows text in the pager that git would use, with git's options for less.
func page(text []byte) error {
	pager := cmp.Or(askGit("var", "GIT_PAGER"), "cat")
	if _, err := exec.LookPath(pager); err != nil && !strings.ContainsAny(pager, " |;$") {
		pager = "cat"
	}
	cmd := exec.Command("/bin/sh", "-c", pager)
	cmd.Env = append([]string{"LESS=FRX"}, os.Environ()...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(text), os.Stdout, os.Stderr
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Leave Ctrl-C to the pager.
	return cmd.Run()
}

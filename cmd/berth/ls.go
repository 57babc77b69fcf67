package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

func lsCommand() *cobra.Command {
	command := simpleCommand("ls", "List panes", takes(0, 0))
	all := command.Flags().BoolP("all", "a", false, "list exited panes too")
	return jsonAction(command, func(s *session, _ []string) error {
		panes, err := s.client.Panes(s)
		if err != nil {
			return err
		}
		unread, _ := s.client.Unread(s) // The list is useful without these warnings.
		warn(unread)
		listed := slices.DeleteFunc(slices.Clone(panes), func(p api.Pane) bool {
			return p.State == sidecar.Exited && !*all
		})
		if s.json {
			return printJSON(listed)
		}
		printPanes(listed)
		warnAbout(panes...)
		noteRestorable(panes)
		return nil
	})
}

func warnAbout(panes ...api.Pane) {
	for _, pane := range panes {
		if pane.Warning != "" {
			notef("warning: %s: %s", pane.ID, pane.Warning)
		}
	}
}

func printPanes(panes []api.Pane) {
	rows := [][]string{{"PANE", "TAB", "NAME", "RUNS", "STATE", "FOR", "FOLDER"}}
	for _, p := range panes {
		rows = append(rows, []string{p.ID, p.Tab, cmp.Or(p.Name, "-"), cmp.Or(p.Profile, p.Command), stateOf(p),
			ui.Age(time.Since(p.Since)), folderOf(p)})
	}
	printTable(rows)
}

func stateOf(p api.Pane) string {
	state := string(p.State)
	switch standing := p.Standing(); {
	case p.Unreachable && p.ExitCode == nil:
		return fmt.Sprintf("unreachable (was %s)", standing)
	case p.Stopped:
		return standing
	case p.ExitCode != nil:
		state += fmt.Sprintf(" (%d)", *p.ExitCode)
	case standing != state && p.Trouble() != "":
		state += fmt.Sprintf(", %s (%s)", standing, p.Trouble())
	}
	if p.Outcome == sidecar.Unfinished {
		state += ", turn unfinished"
	}
	if p.Suspended {
		state += ", suspended"
	} else if p.Attached {
		state += ", attached"
	}
	return state
}

func folderOf(p api.Pane) string {
	if p.Host != "" {
		return p.Host + ":" + p.Dir
	}
	return tilde(p.Dir)
}

func tilde(path string) string {
	if home := os.Getenv("HOME"); len(home) > 1 && strings.HasPrefix(path+"/", home+"/") {
		return "~" + path[len(home):]
	}
	return path
}

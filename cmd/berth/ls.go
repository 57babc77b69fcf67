package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

func lsCommand() *cobra.Command {
	command := &cobra.Command{Use: "ls", Short: "List panes", Args: takes(0, 0)}
	all := command.Flags().BoolP("all", "a", false, "list exited panes too")
	return reporting(command, func(s *session, _ []string) error {
		panes, err := s.client.Panes(s)
		if err != nil {
			return err
		}
		unread, _ := s.client.Unread(s) // An older supervisor cannot say.
		warn(unread)
		if !s.json {
			defer noteCut(slices.Clone(panes))
			defer warnOf(slices.Clone(panes)...)
		}
		panes = slices.DeleteFunc(panes, func(p api.Pane) bool { return p.State == sidecar.Exited && !*all })
		if s.json {
			return printJSON(panes)
		}
		printPanes(panes)
		return nil
	})
}

func warnOf(panes ...api.Pane) {
	for _, pane := range panes {
		if pane.Warning != "" {
			notef("warning: %s: %s", pane.ID, pane.Warning)
		}
	}
}

func printPanes(panes []api.Pane) {
	rows := [][]string{{"PANE", "TAB", "NAME", "RUNS", "STATE", "FOR", "FOLDER"}}
	for _, p := range panes {
		rows = append(rows, []string{p.ID, p.Tab, cmp.Or(p.Name, "-"), cmp.Or(p.Profile, p.Command), stateOf(p), age(p.Since), folderOf(p)})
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
	if p.Outcome == sidecar.Cut {
		state += ", turn cut short"
	}
	switch {
	case p.Suspended:
		return state + ", suspended"
	case p.Attached:
		return state + ", attached"
	default:
		return state
	}
}

func folderOf(p api.Pane) string {
	if p.Host != "" {
		return p.Host + ":" + p.Dir
	}
	return tilde(p.Dir)
}

func age(since time.Time) string {
	switch d := time.Since(since); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", int(max(d, 0).Seconds()))
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", int(d.Hours()))
	default:
		return fmt.Sprintf("%dd", int(d.Hours()/24))
	}
}

func tilde(path string) string {
	if home := os.Getenv("HOME"); len(home) > 1 && strings.HasPrefix(path+"/", home+"/") {
		return "~" + path[len(home):]
	}
	return path
}

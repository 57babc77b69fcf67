package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

func pathCommand() *cobra.Command {
	command := simpleCommand("path PANE", "Print a pane's folder", takes(0, 1))
	command.Example = `  cd "$(berth path cart)"`
	return jsonAction(command, func(s *session, args []string) error {
		pane, err := s.client.Pane(s, optional(args))
		if err != nil || s.json {
			return s.finish(struct {
				Pane string `json:"pane"`
				Dir  string `json:"cwd"`
				Host string `json:"host,omitempty"`
			}{pane.ID, pane.Dir, pane.Host}, err)
		}
		// A bare path of another machine could lead "cd" or "rm" to a folder of the same name on this one.
		if pane.Host != s.ownHost() {
			printText(cmp.Or(pane.Host, "local") + ":" + pane.Dir)
			notef(`that folder is on another machine; "berth exec %s -- CMD" runs a command in it`, pane.ID)
			return nil
		}
		if _, err := os.Stat(pane.Dir); err != nil {
			return fmt.Errorf("cannot find the folder of %s: %w", pane.ID, err)
		}
		printText(pane.Dir)
		return nil
	})
}

// ownHost returns the host that this command runs on, or "" on the supervisor's machine.
func (s *session) ownHost() string {
	if !s.place.Home.Hosted() {
		return ""
	}
	own, _ := s.client.Pane(s, "") // Only a pane can call from a host.
	return own.Host
}

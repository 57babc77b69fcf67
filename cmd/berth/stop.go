package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

// maxNamed is how many of the ended processes are named. The JSON has all.
const maxNamed = 20

func stopCommand() *cobra.Command {
	command := simpleCommand("stop PANE", "End a pane's program, and the processes that it started", takes(0, 1))
	return jsonAction(command, func(s *session, args []string) error {
		stopped, err := s.client.Stop(s, optional(args))
		if err != nil || s.json {
			return s.finish(stopped, err)
		}
		var names []string
		for _, process := range stopped.Ended {
			names = append(names, fmt.Sprintf("%s (%d)", oneLine(process.Name), process.PID))
		}
		if len(names) > 0 {
			notef("ended %s", joinSome(names, maxNamed, ", "))
		}
		for _, process := range stopped.Spared {
			notef("spared %s (%d): %s", oneLine(process.Name), process.PID, process.Reason)
		}
		warnAbout(stopped.Pane)
		return nil
	})
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

// maxNamed is how many of the ended processes are named. The JSON has all.
const maxNamed = 20

func stopCommand() *cobra.Command {
	command := simpleCommand("stop PANE...", "End a pane's program, and the processes that it started",
		takes(0, unlimited))
	return jsonAction(command, func(s *session, args []string) error {
		if len(args) > 1 {
			return onEachPane(s, args,
				func(pane api.Pane) (api.Stopped, error) { return s.client.Stop(s, pane.ID) },
				func(stopped api.Stopped) { noteStopped(stopped.ID+": ", stopped) })
		}
		stopped, err := s.client.Stop(s, optional(args))
		if err == nil && !s.json {
			noteStopped("", stopped)
		}
		return s.finish(stopped, err)
	})
}

// noteStopped says which processes a stop has ended and spared, each line after the prefix.
func noteStopped(prefix string, stopped api.Stopped) {
	var names []string
	for _, process := range stopped.Ended {
		names = append(names, fmt.Sprintf("%s (%d)", oneLine(process.Name), process.PID))
	}
	if len(names) > 0 {
		notef("%sended %s", prefix, joinSome(names, maxNamed, ", "))
	}
	for _, process := range stopped.Spared {
		notef("%sspared %s (%d): %s", prefix, oneLine(process.Name), process.PID, process.Reason)
	}
	warnAbout(stopped.Pane)
	noteQueues(stopped.Pane)
}

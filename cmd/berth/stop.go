package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
)

// mostNamed bounds the ended processes that a person is told of. The JSON has all.
const mostNamed = 20

func stopCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use:   "stop PANE",
		Short: "End a pane's program, and the processes that it started",
		Args:  takes(0, 1),
	}, func(s *session, args []string) error {
		stopped, err := s.client.StopAndList(s, optional(args))
		if err == nil && !s.json {
			noteSwept(stopped.Swept)
			warnOf(stopped.Pane)
		}
		return s.quietly(stopped, err)
	})
}

func noteSwept(swept sidecar.Swept) {
	var names []string
	for _, process := range swept.Ended {
		names = append(names, fmt.Sprintf("%s (%d)", oneLine(process.Name), process.PID))
	}
	if len(names) > 0 {
		notef("ended %s", someOf(names, mostNamed, ", "))
	}
	for _, process := range swept.Spared {
		notef("spared %s (%d): %s", oneLine(process.Name), process.PID, process.Reason)
	}
}

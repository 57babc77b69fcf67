package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

func eventsCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use:   "events",
		Short: "Print each change of a pane as it happens",
		Long:  "Print each change of a pane as it happens, a line each. The stream opens, and opens again\nafter a restart of the supervisor, with a \"present\" event for each running pane.",
		Args:  cobra.NoArgs,
	}, func(s *session, _ []string) error {
		for {
			if err := s.client.Events(s, s.printEvent); !errors.Is(err, api.ErrLost) {
				return err
			}
			time.Sleep(followInterval)
		}
	})
}

func (s *session) printEvent(event api.Event) error {
	if s.json {
		return printJSON(event)
	}
	detail := map[api.EventType]string{api.EventConversation: event.Conversation, api.EventRenamed: event.Name}[event.Type]
	line := fmt.Sprintf("%s %-4s %-12s %s %s%s", event.Time.Local().Format(time.TimeOnly), event.ID, event.Type, stateOf(event.Pane), detail, event.Question)
	_, err := fmt.Println(oneLine(strings.TrimSpace(line)))
	return err
}

package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

func eventsCommand() *cobra.Command {
	return jsonAction(&cobra.Command{
		Use:   "events",
		Short: "Print each change of a pane as it happens",
		Long: "Print each change of a pane as it happens, a line each. The stream starts with a \"present\"\n" +
			"event for each running pane, and goes on across a restart of the supervisor.",
		Args: takes(0, 0),
	}, func(s *session, _ []string) error { return s.client.AllEvents(s, s.printEvent) })
}

func (s *session) printEvent(event api.Event) error {
	if s.json {
		return printJSON(event)
	}
	detail := map[api.EventType]string{api.EventConversation: event.Conversation, api.EventRenamed: event.Name,
		api.EventPrompted: event.Prompt, api.EventQueue: event.QueuePaused}[event.Type]
	if event.Type == api.EventGit && event.Git != nil {
		added, removed, conflict := event.Git.Summary()
		detail = strings.Join([]string{event.Git.Branch, added, removed, conflict}, " ")
	}
	state := stateOf(event.Pane)
	if event.Stopped {
		state = string(event.State) + ", " + state
	}
	line := fmt.Sprintf("%s %-4s %-12s %s %s%s",
		event.Time.Local().Format(time.TimeOnly), event.ID, event.Type, state, detail, event.Question)
	_, err := fmt.Println(oneLine(strings.TrimSpace(line)))
	return err
}

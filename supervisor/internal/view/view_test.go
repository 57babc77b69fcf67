package view_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/testworld"
	"github.com/berth/berth/supervisor/internal/view"
)

func TestAQuestionIsShownOnlyToThoseWhoReachThePane(t *testing.T) {
	w := testworld.New(t)
	asking, other := w.Open("claude"), w.Open("claude")
	asking = w.Report(asking.Pane, func(s *sidecar.Status) { s.State, s.Question = sidecar.Blocked, "a secret?" })
	testworld.Equal(t, "for the person", view.Pane(w.Panes, access.Person, asking).Question, "a secret?")
	listed := view.List(w.Panes, access.Caller{Record: other})
	testworld.Equal(t, "for another tab", []any{listed[0].State, listed[0].Question}, []any{sidecar.Blocked, ""})
	other.Host = "box"
	testworld.Equal(t, "the panes that a host sees", len(view.List(w.Panes, access.Caller{Record: other})), 0)
}

func TestEventsOpenWithWhatWasMissed(t *testing.T) {
	w := testworld.New(t)
	pane := w.Open("claude")
	heard := protocol.Heard{Time: time.Now(), Panes: map[string]protocol.HeardOf{
		pane.Pane: {SidecarPID: pane.Launch.SidecarPID, Seq: pane.Status.Seq}, "p9": {},
	}}
	w.Report(pane.Pane, func(s *sidecar.Status) { s.State = sidecar.Working })
	var got []string
	view.Events(t.Context(), w.Monitor, access.Person, heard, func(events []api.Event) bool {
		for _, event := range events {
			got = append(got, fmt.Sprint(event.ID, " ", event.Type, " ", event.State))
		}
		if events == nil {
			testworld.Must(w.Panes.Rename(pane.Pane, "named"))(t)
		}
		return len(events) == 0 || events[0].Type != api.EventRenamed
	})
	testworld.Equal(t, "the events", got,
		[]string{
			"p1 state working", "p9 state exited", "p9 removed exited", "p1 present working", "p1 renamed working",
		})
}

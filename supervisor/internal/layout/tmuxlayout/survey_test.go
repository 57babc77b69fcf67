package tmuxlayout

import (
	"context"
	"errors"
	"testing"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/testworld"
	"github.com/berth/berth/supervisor/internal/tmux"
)

func TestAPaneHasTheTabOfTheWindowThatShowsIt(t *testing.T) {
	w := testworld.New(t)
	w.Open("shell")
	w.Open("shell")
	l, on := New(w.Panes, "", ""), tmux.Server{Socket: "/tmux"}
	survey := tmux.Survey{
		PID: 7, Panes: []tmux.Pane{
			{ID: "%1", TTY: "/", Window: "@1"}, {ID: "%2", TTY: "/", Window: "@1"}, {ID: "%3", TTY: "/", Window: "@2"},
		},
	}
	seat := func(pane, slot string, server int) []string {
		l.bind(on, survey, w.Get(pane), []sidecar.Seat{{Socket: on.Socket, Server: server, Pane: slot}})
		return []string{w.Get(pane).Tab, w.Get(pane).Shown.Slot}
	}
	testworld.Equal(t, "in a window without a tab", seat("p1", "%1", 7), []string{"t1", "%1"})
	testworld.Equal(t, "with a seat on an earlier server", seat("p2", "%2", 6), []string{"t2", ""})
	testworld.Equal(t, "beside the first", seat("p2", "%2", 7), []string{"t1", "%2"})
	testworld.Equal(t, "moved out again", seat("p2", "%3", 7), []string{"t3", "%3"})

	w.Panes.Show("p2", "t3", w.Get("p2").Place, records.View{Layout: "other", Slot: "#1"})
	testworld.Equal(t, "taken by another layout", seat("p2", "%9", 7), []string{"t3", "#1"})
	testworld.Equal(t, "attached in tmux again", seat("p2", "%3", 7), []string{"t3", "%3"})
}

func TestATerminalInsideAnotherPaneHasItsSeats(t *testing.T) {
	outer := records.Record{
		Pane: "p1", Status: sidecar.Status{Seats: []sidecar.Seat{{Pane: "%1"}}, ShownIn: []string{"p2"}},
	}
	inner := records.Record{Pane: "p2", Status: sidecar.Status{ShownIn: []string{"p1"}, Suspended: true}}
	seats := seatsOf(inner, []records.Record{outer, inner}, 2) // They claim to show each other.
	testworld.Equal(t, "the seats", seats, []sidecar.Seat{{Pane: "%1", Suspended: true}})
}

func TestTheWindowOfAnotherLayoutIsNotTakenForTheOneThatWasOpened(t *testing.T) {
	w := testworld.New(t)
	w.Open("shell")
	w.Panes.Show("p1", "t1", records.Place{}, records.View{Layout: "other", Slot: "#1"})
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("it still waits"))
	_, err := w.Panes.AwaitWindow(ctx, "p1", name)
	testworld.Refused(t, err, "it still waits")
}

package notify

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/layout/builtin"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/testworld"
)

// A board is a layout that keeps what it was to announce.
type board struct {
	builtin.Layout
	lines []string
}

func (b *board) Announce(_ context.Context, _ records.Record, line string) {
	b.lines = append(b.lines, line)
}

func TestThePersonIsToldOnlyOfAStateThatHoldsAndThatTheyDoNotSee(t *testing.T) {
	shown := &board{}
	w := testworld.New(t, shown)
	n := &Notifier{Monitor: w.Monitor, Layouts: w.Layouts}
	idle := w.Open("claude")
	testworld.Must(w.Panes.Rename(idle.Pane, "a\x1bb"))(t)
	blocked := w.Report(idle.Pane, func(s *sidecar.Status) { s.State = sidecar.Blocked })
	n.notify(blocked, eventOf(idle.Status, blocked.Status))
	n.notify(idle, api.EventFinished)
	n.notify(w.Report(idle.Pane, func(s *sidecar.Status) { s.Clients = 1 }), api.EventBlocked)
	testworld.Equal(t, "the lines", shown.lines,
		[]string{"berth: p1 (a?b in " + filepath.Base(idle.Dir) + ") needs you"})
}

func TestWhichChangesAreNews(t *testing.T) {
	idle, working := sidecar.Status{State: sidecar.Idle}, sidecar.Status{State: sidecar.Working, InTurn: true}
	failed := idle
	failed.Outcome = sidecar.Failed
	got := []api.EventType{
		eventOf(working, idle), eventOf(working, failed), eventOf(failed, failed), eventOf(idle, working),
	}
	testworld.Equal(t, "the events", got, []api.EventType{api.EventFinished, api.EventFailed, "", ""})
}

func TestADenialsReasonHoldsBackOnlyTheNewsOfItsTurnsEnd(t *testing.T) {
	shown := &board{}
	w := testworld.New(t, shown)
	n, pane := &Notifier{Monitor: w.Monitor, Layouts: w.Layouts}, w.Open("claude")
	n.notify(w.Report(pane.Pane, func(s *sidecar.Status) { s.ReasonPending = true }), api.EventFinished)
	n.notify(w.Report(pane.Pane, func(s *sidecar.Status) { s.State = sidecar.Blocked }), api.EventBlocked)
	testworld.Equal(t, "the lines", shown.lines,
		[]string{"berth: p1 (claude in " + filepath.Base(pane.Dir) + ") needs you"})
}

func TestAPlainProgramsNotificationsAreSpaced(t *testing.T) {
	var p pace
	now := time.Now()
	for i := range burst {
		if wait := p.take("p1", now); wait != 0 {
			t.Fatalf("notification %d waits %v", i+1, wait)
		}
	}
	got := []time.Duration{p.take("p1", now), p.take("p2", now), p.take("p1", now.Add(interval))}
	if got[0] != interval || got[1] != 0 || got[2] != 0 {
		t.Errorf("one more, another pane's and a later one wait %v", got)
	}
}

package control_test

import (
	"testing"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/control"
	"github.com/berth/berth/supervisor/internal/testworld"
)

func controller(w *testworld.World) *control.Controller {
	return &control.Controller{Panes: w.Panes, Monitor: w.Monitor, Layouts: w.Layouts}
}

func TestAnExitedPaneShowsItsLastScreen(t *testing.T) {
	w := testworld.New(t)
	pane := w.Report(w.Open("shell").Pane, func(s *sidecar.Status) {
		s.State, s.LastScreen = sidecar.Exited, &sidecar.Screen{Text: "a\nb\nc\n", Visible: 1}
	})
	for scrollback, want := range []string{"c\n", "b\nc\n", "a\nb\nc\n", "a\nb\nc\n"} {
		captured, err := controller(w).Capture(t.Context(), access.Person, pane, api.Capture{Scrollback: scrollback})
		testworld.Equal(t, "the screen", testworld.Must(captured, err)(t).Text, want)
	}
	waited := testworld.Must(controller(w).Wait(t.Context(), access.Person, pane, api.Wait{Match: "^b$"}))(t)
	testworld.Equal(t, "the match", waited.Match, "b")
	_, err := controller(w).Wait(t.Context(), access.Person, pane, api.Wait{Match: "d"})
	testworld.Refused(t, err, `exited without showing "d"`)
}

func TestAWaitFindsAStateThatIsOverOnlyIfAsked(t *testing.T) {
	w := testworld.New(t)
	pane := w.Open("claude")
	w.Report(pane.Pane, func(s *sidecar.Status) { s.State = sidecar.Blocked })
	now := w.Report(pane.Pane, func(s *sidecar.Status) { s.State = sidecar.Idle })
	wait := func(request api.Wait, states ...sidecar.State) error {
		request.States = states
		_, err := controller(w).Wait(t.Context(), access.Person, now, request)
		return err
	}
	w.Check(wait(api.Wait{Since: pane.Created}, sidecar.Blocked))
	testworld.Refused(t, wait(api.Wait{Timeout: time.Millisecond}, sidecar.Blocked), "timed out after 1ms; p1 is idle")
	testworld.Refused(t, wait(api.Wait{}, sidecar.Running), `it is never "running"`)
	testworld.Refused(t, wait(api.Wait{Match: "x"}, sidecar.Idle), "exactly one of")
}

func TestStopTakesACrashedPaneOffTheListToRestore(t *testing.T) {
	w := testworld.New(t)
	pane := w.Open("shell")
	w.Sidecar(pane.Pane).Kill()
	testworld.Must(w.Panes.AwaitExit(t.Context(), pane.Pane))(t)
	stopped := testworld.Must(controller(w).Stop(t.Context(), access.Person, pane, struct{}{}))(t)
	testworld.Equal(t, "whether it is restorable", stopped.Restorable, false)
}

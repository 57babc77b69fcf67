package monitor_test

import (
	"testing"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/testworld"
)

func TestASidecarThatDiesInATurnLeavesAPaneToRestore(t *testing.T) {
	w := testworld.New(t)
	pane := w.Open("claude")
	w.Report(pane.Pane, func(s *sidecar.Status) { s.State = sidecar.Working })
	w.Sidecar(pane.Pane).Kill()
	status := testworld.Must(w.Panes.AwaitExit(t.Context(), pane.Pane))(t).Status
	testworld.Equal(t, "whether it is restorable", status.Restorable, true)
	testworld.Equal(t, "the turn's outcome", status.Outcome, sidecar.Unfinished)
	testworld.Equal(t, "the conversation", status.Conversation, pane.Status.Conversation)
	_, err := w.Monitor.Running(t.Context(), pane.Pane)
	testworld.Refused(t, err, `"berth resume p1" runs it again`)
}

func TestAdoptionBringsBackWhatIsNeverStored(t *testing.T) {
	w := testworld.New(t)
	pane := w.Open("claude").Pane
	w.Report(pane, func(s *sidecar.Status) { s.State, s.Question = sidecar.Blocked, "a secret?" })
	w.Restart()
	testworld.Equal(t, "the question", w.Get(pane).Status.Question, "a secret?")
}

func TestAPaneIsUnreachableWhileItsMachineIsSilent(t *testing.T) {
	w := testworld.New(t)
	pane := w.Open("claude").Pane
	w.Disconnect(true)
	w.Sidecar(pane).Kill()
	record := testworld.Must(w.Panes.Await(t.Context(), pane, func(r records.Record) bool { return r.Unreachable }))(t)
	testworld.Equal(t, "the state", record.Status.State, sidecar.Idle)
	w.Disconnect(false)
	testworld.Equal(t, "unreachable after its exit",
		testworld.Must(w.Panes.AwaitExit(t.Context(), pane))(t).Unreachable, false)
}

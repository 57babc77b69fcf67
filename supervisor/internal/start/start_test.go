package start_test

import (
	"testing"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/move"
	"github.com/berth/berth/supervisor/internal/start"
	"github.com/berth/berth/supervisor/internal/testworld"
)

func starter(w *testworld.World) *start.Starter {
	return &start.Starter{Mover: &move.Mover{Launcher: w.Launcher}}
}

func TestASplitJoinsTheTabAndARunOpensAnother(t *testing.T) {
	w := testworld.New(t)
	first, run := w.Open("claude"), api.Run{Origin: w.Origin}
	agent := access.Caller{Record: first}
	split := testworld.Must(starter(w).Split(t.Context(), agent, first, run))(t)
	tab := testworld.Must(starter(w).Run(t.Context(), agent, run))(t)
	testworld.Equal(t, "the panes", []string{split.Tab, split.Profile, tab.Tab, tab.OpenedBy},
		[]string{"t1", "shell", "t2", "p1"})
}

func TestResumeGoesOnWithThePanesConversation(t *testing.T) {
	w := testworld.New(t)
	pane := w.Open("claude", "one")
	request := api.Resume{Origin: w.Origin, Target: pane.Status.Conversation.ID}
	resume := func() []any {
		launched := testworld.Must(starter(w).Resume(t.Context(), access.Person, request))(t)
		return []any{launched.ID, launched.Conversation, launched.Existing}
	}
	testworld.Equal(t, "while it runs", resume(), []any{"p1", request.Target, true})
	w.Report(pane.Pane, func(s *sidecar.Status) { s.State = sidecar.Exited })
	testworld.Equal(t, "once it has exited", resume(), []any{"p1", request.Target, false})
	request.Target = "p7"
	_, err := starter(w).Resume(t.Context(), access.Person, request)
	testworld.Refused(t, err, `there is no pane "p7"`)
}

func TestRestoreRunsNoPlainCommandUnasked(t *testing.T) {
	w := testworld.New(t)
	agent := w.Open("claude")
	command := testworld.Must(
		starter(w).Run(t.Context(), access.Person, api.Run{Origin: w.Origin, Command: "deploy"}))(t)
	for _, pane := range []string{agent.Pane, command.ID} {
		w.Sidecar(pane).Kill()
		testworld.Must(w.Panes.AwaitExit(t.Context(), pane))(t)
	}
	restored := testworld.Must(starter(w).Restore(t.Context(), access.Person, api.Restore{Origin: w.Origin}))(t)
	got := []any{restored[0].State, restored[1].State, restored[1].Skipped}
	testworld.Equal(t, "the panes", got, []any{sidecar.Idle, sidecar.Exited, true})
}

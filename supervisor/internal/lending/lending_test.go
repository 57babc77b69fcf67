package lending

import (
	"testing"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/bridge"
	"github.com/berth/berth/supervisor/internal/testworld"
)

func TestAServiceIsLentOnlyInTheTurnThatTheSidecarHasOpen(t *testing.T) {
	w := testworld.New(t)
	lender := &Lender{Monitor: w.Monitor}
	agent, shell := access.Caller{Record: w.Open("claude")}, access.Caller{Record: w.Open("shell")}
	refused := func(c access.Caller, words string) {
		t.Helper()
		_, err := lender.Bridge(t.Context(), c, "notes")
		testworld.Refused(t, err, words)
	}
	open := func(turn string) *bridge.Turn {
		w.Report(agent.Pane, func(s *sidecar.Status) {
			s.Services = &sidecar.ServiceAccess{Turn: turn, Terms: map[string]sidecar.Terms{"other": {}}}
		})
		found, _, err := lender.turnOf(t.Context(), agent)
		return testworld.Must(found, err)(t)
	}
	refused(shell, "only an agent's pane")
	refused(agent, "no turn is open")
	first := open("first")
	refused(agent, `no service "notes" in this turn`)
	testworld.Equal(t, "whether the turn is kept while it lasts", open("first") == first, true)
	testworld.Equal(t, "whether the next turn is another", open("second") == first, false)
	w.Report(agent.Pane, func(s *sidecar.Status) { s.Services = nil })
	refused(agent, "no turn is open")
}

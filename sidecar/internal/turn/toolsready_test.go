package turn

import (
	"slices"
	"testing"
	"testing/synctest"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/wire"
)

func withNotes() *ToolsReady {
	plan := launchspec.Plan{MCP: &launchspec.MCPRecipe{Command: "berth"}}
	plan.Services = []launchspec.Service{{Name: "notes"}}
	return NewToolsReady(plan, "berth")
}

func TestTheFirstTurnWaitsForEveryList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tools, admitted := withNotes(), make(chan error, 1)
		go func() { admitted <- tools.Admit(t.Context()) }()
		tools.Listed(OwnTools, "")
		synctest.Wait()
		select {
		case <-tools.ready:
			t.Error("it is ready without the service's list")
		default:
		}
		tools.Listed("notes", "one")
		if err := <-admitted; err != nil || tools.readyAt.IsZero() {
			t.Errorf("it waited for the time-out, or refused the prompt: %v", err)
		}
	})
}

func TestAListThatNeverComesRefusesNoPromptAndIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tools := withNotes()
		tools.Listed(OwnTools, "")
		err := tools.Admit(t.Context())
		want := []string{launchspec.Service{Name: "notes"}.ServerName()}
		if missing := tools.GiveUp(); err != nil || !slices.Equal(missing, want) || tools.GiveUp() != nil {
			t.Errorf("the missing lists are %q, and the error %v", missing, err)
		}
	})
}

func TestAChangeThatTheAgentIgnoresIsNamedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tools := withNotes()
		tools.Listed("notes", "one")
		var named []string
		for _, digest := range []string{"one", "two", "two"} {
			tools.AwaitCurrent(t.Context(), map[string]wire.Terms{"notes": {Tools: digest}})
			named = append(named, tools.TakeIgnored()...)
		}
		go tools.Listed("notes", "three")
		tools.AwaitCurrent(t.Context(), map[string]wire.Terms{"notes": {Tools: "three"}})
		if named := append(named, tools.TakeIgnored()...); !slices.Equal(named, []string{"notes"}) {
			t.Errorf("named %q", named)
		}
	})
}

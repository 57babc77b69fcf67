package turn

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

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

// A shim sends an empty list if its service is slow to answer, and the true one later.
func TestATurnWaitsForTheTrueListOfASlowService(t *testing.T) {
	const never = time.Hour
	for name, c := range map[string]struct {
		refetches, running bool
		comes, want        time.Duration
	}{
		"late":                 {true, true, 17 * time.Second, 17*time.Second + toolsIntake},
		"during the sign-in":   {true, true, 0, toolsIntake},
		"never":                {true, true, never, refetchTimeout},
		"to an agent as Codex": {false, true, never, otherServerTimeout},
		"with no shim":         {true, false, never, otherServerTimeout},
	} {
		synctest.Test(t, func(t *testing.T) {
			tools := withNotes()
			tools.Refetches = c.refetches
			tools.Listed(OwnTools, "")
			if c.running {
				tools.Listed("notes", "empty")
			}
			defer time.AfterFunc(c.comes, func() { tools.Listed("notes", "true") }).Stop()
			synctest.Wait()
			began := time.Now()
			tools.AwaitCurrent(t.Context(), map[string]wire.Terms{"notes": {Tools: "true"}})
			if held := time.Since(began); held != c.want {
				t.Errorf("%s: the turn was held for %v, want %v", name, held, c.want)
			}
		})
	}
}

func TestAListThatHasNotChangedHoldsNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tools, began := withNotes(), time.Now()
		tools.Listed(OwnTools, "")
		tools.Listed("notes", "one")
		tools.Listed("notes", "one")
		tools.AwaitCurrent(t.Context(), map[string]wire.Terms{"notes": {Tools: "one"}})
		if held := time.Since(began); held != 0 {
			t.Errorf("the turn was held for %v", held)
		}
	})
}

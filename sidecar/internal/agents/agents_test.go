package agents

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

// eachEntry runs a test on every agent of the registry, and on the toy, which stands for the next one.
func eachEntry(t *testing.T, test func(*testing.T, *agent.Agent, launchspec.Kinds)) {
	kinds := append(Kinds(), toyKind{})
	for _, a := range append(slices.Clone(All()), toyAgent()) {
		t.Run(a.Kind.Name(), func(t *testing.T) { test(t, a, kinds) })
	}
}

func planFor(t *testing.T, a *agent.Agent) launchspec.Plan {
	return launchspec.Plan{
		Program: launchspec.Program{Command: "program", Dir: t.TempDir()},
		Lane:    a.Kind.Traits().Lanes[0],
		Pane:    &launchspec.PaneContext{TabID: "t1", PaneID: "p1"},
	}
}

func TestTheReleasedKindsKeepTheirNamesAndOrder(t *testing.T) {
	released := strings.Fields(`claude codex gemini opencode command acp
		claude-acp codex-acp gemini-acp opencode-acp hermes openclaw`)
	var names []string
	for _, kind := range Kinds() {
		if slices.Contains(names, kind.Name()) {
			t.Errorf("two kinds are named %s", kind.Name())
		}
		if a := Of(kind); kind.IsAgent() != (a != nil) || a != nil && a.Kind != kind {
			t.Errorf("the kind %s has the agent %+v", kind.Name(), a)
		}
		names = append(names, kind.Name())
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(released, name) })
	if !slices.Equal(names, released) {
		t.Errorf("the kinds are %q", names)
	}
}

func TestEachEntryDeclaresAllThatItsKindPromises(t *testing.T) {
	eachEntry(t, func(t *testing.T, a *agent.Agent, kinds launchspec.Kinds) {
		traits := a.Kind.Traits()
		for lane, hasDriver := range map[launchspec.Lane]bool{
			launchspec.LaneTerminal: a.Terminal != nil, launchspec.LaneChat: a.Chat != nil,
			launchspec.LaneACP: a.ACP != nil,
		} {
			if hasDriver != slices.Contains(traits.Lanes, lane) {
				t.Errorf("its lanes are %q, and it has a driver for %s: %t", traits.Lanes, lane, hasDriver)
			}
		}
		if tr := a.Transcripts; a.Prepare == nil || tr != nil && (tr.Read == nil || tr.Discard == nil) {
			t.Error("it lacks Prepare, or Read or Discard of its transcripts")
		}
		if a.Config.ProjectFiles != nil && (a.Config.Needed == nil || a.Config.Folder == "") {
			t.Error("it has files in a project, and lacks Needed or Folder")
		}
		if twin := traits.Twin; twin != nil && (!slices.Contains(kinds, twin) || twin.Traits().Twin != a.Kind) {
			t.Errorf("its twin %s is not listed, or has another twin", twin.Name())
		}
	})
}

func TestAConnectorReadsAllOfItsTwinsConfiguration(t *testing.T) {
	declared := func(c agent.Config) []bool {
		return []bool{
			c.ProjectFiles != nil, c.Needed != nil, c.ServerFiles != nil,
			c.ProviderKeys != nil, c.OwnHooks != nil, c.Untrusted != nil,
		}
	}
	for _, a := range list() {
		if a.Connector != nil && !slices.Equal(declared(a.Connector.Config), declared(a.Config)) {
			t.Errorf("%s declares %v, and its connector %v", a.Kind.Name(), declared(a.Config),
				declared(a.Connector.Config))
		}
	}
}

func TestEachEntrysSpecSurvivesTheWire(t *testing.T) {
	eachEntry(t, func(t *testing.T, a *agent.Agent, kinds launchspec.Kinds) {
		sent := a.Kind.Spec(planFor(t, a))
		if got, err := kinds.Open(launchspec.NewEnvelope(sent)); err != nil || !reflect.DeepEqual(got, sent) {
			t.Errorf("%+v came back as %+v, %v", sent, got, err)
		}
	})
}

func TestEachEntryGetsItsTokenAndNothingOfAnAgentAroundIt(t *testing.T) {
	eachEntry(t, func(t *testing.T, a *agent.Agent, kinds launchspec.Kinds) {
		environ := launchspec.Environ{"HOME=" + t.TempDir(), "GH_TOKEN=planted", "BERTH_TOKEN=planted"}
		for _, kind := range kinds {
			if markers := kind.Traits().Markers; len(markers) > 0 {
				environ = environ.With(markers[0], "planted")
			}
		}
		rt := launchspec.Runtime{Kinds: kinds, Environ: environ, Token: "made-up-token", FilesDir: "/files"}
		launch := a.Kind.Spec(planFor(t, a)).Render(rt)
		if env := strings.Join(launch.Env, " "); strings.Contains(env, "planted") ||
			launch.Env.Get(launchspec.EnvToken) != "made-up-token" {
			t.Errorf("its environment is %s", env)
		}
		if written := fmt.Sprint(launch.Argv, launch.Files); strings.Contains(written, "made-up-token") {
			t.Errorf("the token is in %s", written)
		}
	})
}

func TestEachEntryPreparesANewConversationWithoutWritingAndWithoutTurns(t *testing.T) {
	eachEntry(t, func(t *testing.T, a *agent.Agent, _ launchspec.Kinds) {
		plan := planFor(t, a)
		plan.Conversation.ID = "00000000-0000-4000-8000-000000000001"
		prepared, err := a.Prepare(agent.Request{Plan: plan, Environ: launchspec.Environ{"HOME=" + plan.Dir}})
		if err != nil || prepared.Conversation.Saved || prepared.Plan.Dir != plan.Dir {
			t.Fatalf("it prepares %+v, %v", prepared, err)
		}
		if written, _ := os.ReadDir(plan.Dir); len(written) > 0 {
			t.Errorf("it wrote %v", written)
		}
		if a.Transcripts == nil {
			return
		}
		read, err := a.Transcripts.Read(prepared.Conversation)
		if err != nil || len(read.Turns) > 0 {
			t.Fatalf("the new conversation has %+v, %v", read.Turns, err)
		}
		if copied, err := read.Rewind(0); err != nil || copied.Saved {
			t.Errorf("its copy is %+v, %v", copied, err)
		}
	})
}

func TestNoEntryStartsAfreshInPlaceOfASavedConversation(t *testing.T) {
	eachEntry(t, func(t *testing.T, a *agent.Agent, _ launchspec.Kinds) {
		plan := planFor(t, a)
		plan.Conversation = launchspec.Conversation{ID: "00000000-0000-4000-8000-000000000001", Saved: true}
		_, err := a.Prepare(agent.Request{Plan: plan, Environ: launchspec.Environ{"HOME=" + plan.Dir}})
		if err == nil && a.Transcripts != nil && !a.ChecksResumeItself {
			t.Error("it would resume a conversation that has no transcript")
		}
	})
}

package hooks

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

func TestTheDispatcher(t *testing.T) {
	const refused = `{"decision":"deny","reason":"berth: no"}`
	for _, c := range []struct{ payload, calls, output string }{
		{`{"hook_event_name":"Tool","tool_input":{"command":"ls"}}`, "handle Tool, tools ls", ""},
		{`{"hook_event_name":"Tool","tool_input":"of another shape"}`, "handle Tool, tools ", ""},
		{`{"error":{"of":"another type"},"hook_event_name":"Stop"}`, "handle Stop, tools ", ""},
		{`{"hook_event_name":"Prompt","prompt":"forbidden"}`, "handle Prompt, tools ", refused},
		{`[]`, "", ""},
		{`{"hook_event_name":`, "", ""},
	} {
		var calls []string
		d := Dispatcher{RefusalDecision: "deny"}
		d.FollowTools = func(e Event) { calls = append(calls, "tools "+e.Input().Command) }
		d.Handle = func(_ context.Context, e Event) error {
			calls = append(calls, "handle "+e.Name)
			if e.Prompt == "forbidden" {
				return errors.New("no")
			}
			return nil
		}
		output, err := d.Hook(t.Context(), []byte(c.payload))
		if strings.Join(calls, ", ") != c.calls || string(output) != c.output || (err != nil) != (c.calls == "") {
			t.Errorf("%s: got %q, %s, %v", c.payload, calls, output, err)
		}
	}
}

func TestHooksAreFoundInAnyOfTheFiles(t *testing.T) {
	for files, want := range map[string]agent.OwnHooks{
		"": {}, "x|AfterTool": {Tools: true}, "Stop|x": {Stop: true}, "St|op": {},
	} {
		texts := bytes.Split([]byte(files), []byte("|"))
		if got := Mentioned(texts, []string{"BeforeTool", "AfterTool"}, "Stop"); got != want {
			t.Errorf("%q has %+v", files, got)
		}
	}
}

func TestServicesAreDroppedOnlyWithoutHooks(t *testing.T) {
	plan := launchspec.Plan{Services: []launchspec.Service{{Name: "a"}, {Name: "b"}}}
	if warnings := WithoutServices(&plan, "Toy", ""); warnings != nil || len(plan.Services) != 2 {
		t.Errorf("with hooks it has %v, and warns %q", plan.Services, warnings)
	}
	want := []string{"starting without services (a, b): they need Toy's hooks, which --bare turns off"}
	if warnings := WithoutServices(&plan, "Toy", "--bare"); !slices.Equal(warnings, want) || plan.Services != nil {
		t.Errorf("without hooks it has %v, and warns %q", plan.Services, warnings)
	}
}

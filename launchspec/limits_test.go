package launchspec

import (
	"slices"
	"strings"
	"testing"
)

// renderServed renders a launch that has berth's tools and one service.
func renderServed(kind Kind, lane Lane, environ ...string) Launch {
	return kind.Spec(Plan{
		Program: Program{Command: "agent"}, Lane: lane, Pane: &PaneContext{}, MCP: &MCPRecipe{Command: "/berth"},
		Services: []Service{{Name: "notes", Shim: MCPRecipe{Command: "/shim"}}},
	}).Render(Runtime{FilesDir: "/f", Environ: environ, Enter: []string{"/enter"}})
}

func TestEveryLaunchRaisesTheLimitOfBothServers(t *testing.T) {
	const milliseconds = `"timeout":3900000`
	for _, c := range []struct {
		kind  Kind
		lane  Lane
		limit string
	}{
		{Claude{}, LaneTerminal, milliseconds},
		{Claude{}, LaneChat, milliseconds},
		{Claude{}.Traits().Twin, LaneACP, milliseconds},
		{Codex{}, LaneTerminal, "tool_timeout_sec=3900"},
		{Codex{}.Traits().Twin, LaneACP, `"tool_timeout_sec":3900`},
		{Gemini{}, LaneTerminal, milliseconds},
		{Gemini{}.Traits().Twin, LaneACP, milliseconds},
		{OpenCode{}, LaneTerminal, milliseconds},
		{OpenCode{}.Traits().Twin, LaneACP, milliseconds},
	} {
		launch := renderServed(c.kind, c.lane)
		all := slices.Concat(launch.Argv, launch.Env)
		for _, file := range launch.Files {
			all = append(all, file.Content)
		}
		if n := strings.Count(strings.Join(all, "\n"), c.limit); n != 2 {
			t.Errorf("%s in the %s lane has %s %d times:\n%q", c.kind.Name(), c.lane, c.limit, n, all)
		}
	}
}

func TestClaudeKeepsACallInTheForegroundUnlessThePersonSaysOtherwise(t *testing.T) {
	const variable = "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"
	for own, want := range map[string]string{"": "3900000", "5000": "5000"} {
		if got := renderServed(Claude{}, LaneTerminal, variable+"="+own).Env.Get(variable); got != want {
			t.Errorf("with %q it is %q, want %q", own, got, want)
		}
	}
}

func TestCodexsConnectorKeepsThePersonsConfiguration(t *testing.T) {
	const ours = `"berth":{"args":["/berth"],"command":"/enter","tool_timeout_sec":3900},` +
		`"berth-notes":{"args":["/shim"],"command":"/enter","tool_timeout_sec":3900}`
	kind := Codex{}.Traits().Twin
	for own, want := range map[string]string{
		``: `{"mcp_servers":{` + ours + `}}`,
		`{"n":9007199254740993,"mcp_servers":{"a":{"command":"x"}},"mcp_servers.a.tool_timeout_sec":5}`: `{` +
			`"mcp_servers":{"a":{"command":"x","tool_timeout_sec":5},` + ours + `},"n":9007199254740993}`,
		`{} broken`: `{} broken`,
		`null`:      `null`,
	} {
		launch := renderServed(kind, LaneACP, "CODEX_CONFIG="+own)
		if got := launch.Env.Get("CODEX_CONFIG"); got != want {
			t.Errorf("%s became\n%s\nwant\n%s", own, got, want)
		}
		if configured := launch.Session.ConfiguredAgent != ""; configured != (own != want) {
			t.Errorf("with %s the session's servers are left out: %v", own, configured)
		}
		// One pane's servers are not for an agent that is started inside it.
		inner := kind.Spec(Plan{Pane: &PaneContext{}}).Render(Runtime{Environ: launch.Env, Kinds: Kinds{Codex{}}}).Env
		if got := inner.Get("CODEX_CONFIG") + inner.Get(codexOwnConfig); got != own {
			t.Errorf("with %s an inner launch inherits %s", own, got)
		}
	}
}

// An enabled entry would start each server a second time.
func TestOpenCodesConnectorGetsOnlyTheLimitFromItsConfiguration(t *testing.T) {
	const variable = "OPENCODE_CONFIG_CONTENT"
	launch := renderServed(OpenCode{}.Traits().Twin, LaneACP, variable+`={"mcp":{"a":{"timeout":5}}}`)
	got := launch.Env.Get(variable)
	if !strings.Contains(got, `"a":{"timeout":5}`) || strings.Count(got, `"enabled":false`) != 2 ||
		len(launch.Session.Servers) != 2 {
		t.Errorf("it has %s, and the session's servers %q", got, launch.Session.Servers)
	}
}

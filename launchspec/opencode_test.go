package launchspec

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestOpenCodesArgumentsAreRead(t *testing.T) {
	for args, want := range map[string]Invocation{
		"":                       {},
		"mcp list":               {OneShot: true, BareWord: true, HasOptions: true},
		"--log-level INFO run x": {OneShot: true, HasOptions: true},
		"unheard-of":             {BareWord: true, HasOptions: true},
		"-v":                     {OneShot: true, HasOptions: true},
		"--mini":                 {OneShot: true, HasOptions: true},
		"--pure=false ./web":     {HasOptions: true},
		"--prompt run":           {Prompt: "run"},
		"-- run it":              {Prompt: "run it"},
		"-cm a/b":                {Chooses: true, Continue: true, HasOptions: true},
		"-s=ses_1 --fork":        {Chooses: true, Resume: "ses_1", Fork: true},
	} {
		if got := (OpenCode{}).ParseArgs(strings.Fields(args)); got != want {
			t.Errorf("opencode %s:\n got %+v\nwant %+v", args, got, want)
		}
	}
}

func TestOpenCodeIsRelaunchedWithItsOptionsAlone(t *testing.T) {
	launch := OpenCodeLaunchSpec{
		Program: Program{Command: "opencode", ProfileArgs: []string{"-c", "--agent", "build"}, Args: []string{
			"-m", "a/b", "--prompt", "hi",
		}},
		Pane:         &PaneContext{},
		Conversation: Conversation{ID: "ses_1", Saved: true, Mode: Mode{PermissionMode: "plan"}},
	}.Render(Runtime{})
	want := [][]string{{"opencode", "-m", "a/b", "--session=ses_1", "--agent=plan"}, {"-m", "a/b"}}
	if got := [][]string{launch.Argv, launch.RelaunchArgs}; !reflect.DeepEqual(got, want) {
		t.Errorf("the command line and what is kept:\n got %q\nwant %q", got, want)
	}
}

func TestOpenCodesVariablesHaveThePersonsSettingsAndOurs(t *testing.T) {
	spec := OpenCodeLaunchSpec{
		Pane: &PaneContext{}, Approved: []string{"list_panes"},
		MCP: &MCPRecipe{Command: "/bin/berth", Args: []string{"{env:BERTH_TOKEN}"}},
	}
	own := Environ{
		`OPENCODE_CONFIG_CONTENT={"model": "{env:M}", "mcp": {"a": {},},} // mine`,
		`OPENCODE_PERMISSION={"z":"ask","a":"deny"}`,
	}
	env := spec.Render(Runtime{Environ: own}).Env
	for _, want := range []string{
		`OPENCODE_CONFIG_CONTENT={"mcp":{"a":{},"berth":{"type":"local","command":["/bin/berth",` +
			`"\u007benv:BERTH_TOKEN}"],"enabled":true,"timeout":3900000}},"model":"{env:M}"}`,
		`OPENCODE_PERMISSION={"berth_*":"ask","berth_list_panes":"allow","z":"ask","a":"deny"}`,
	} {
		if !slices.Contains(env, want) {
			t.Errorf("the environment lacks %s:\n%q", want, []string(env))
		}
	}

	// What one OpenCode was given is not for the next, which is started inside it.
	spec.MCP = nil
	inner := spec.Render(Runtime{Environ: env.With("OPENCODE_PID", "7")}).Env
	if got := inner.Get("OPENCODE_CONFIG_CONTENT") + inner.Get("OPENCODE_PERMISSION"); got != "" {
		t.Errorf("with the tools off, an inner OpenCode inherits %s", got)
	}
}

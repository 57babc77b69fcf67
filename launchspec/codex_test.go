package launchspec

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

func TestCodexsArgumentsAreReadAsCodexReadsThem(t *testing.T) {
	for args, want := range map[string]Invocation{
		"":                         {},
		"Hello":                    {Prompt: "Hello"},
		"newcommand":               {Prompt: "newcommand", BareWord: true},
		"-- exec":                  {Prompt: "exec"},
		"-m exec Hello":            {Prompt: "Hello", HasOptions: true},
		"-mo3 exec Hello":          {Prompt: "exec", HasOptions: true, OneShot: true},
		"-V":                       {HasOptions: true, OneShot: true},
		"--remote=unix://":         {HasOptions: true, OneShot: true},
		"resume":                   {Chooses: true},
		"resume ID exec":           {Chooses: true, Resume: "ID", Prompt: "exec"},
		"resume Hello --last":      {Chooses: true, Continue: true, Prompt: "Hello"},
		"-C fork fork ID":          {Chooses: true, Fork: true, Resume: "ID", HasOptions: true},
		"-i a.png b.png -- Hello":  {Prompt: "Hello", HasOptions: true},
		"-c mcp_servers.a.env.B=c": {HasOptions: true, InlineJSON: true},
	} {
		if got := (Codex{}).ParseArgs(strings.Fields(args)); got != want {
			t.Errorf("codex %s: got %+v, want %+v", args, got, want)
		}
	}
}

func TestACodexRelaunchKeepsOnlyTheOptions(t *testing.T) {
	spec := CodexLaunchSpec(fullSpec().Plan())
	spec.ProfileArgs, spec.Conversation = nil, Conversation{}
	spec.Args = words("resume --last -m o3 --no-daemon --worktree -C web -i a.png -- Hello")
	first := spec.Render(testRuntime())
	if want := words(`-m o3 --no-daemon`); !slices.Equal(first.RelaunchArgs, want) {
		t.Fatalf("it keeps %q, want %q", first.RelaunchArgs, want)
	}
	spec.Args, spec.Conversation = first.RelaunchArgs, Conversation{ID: "ID", Saved: true}
	argv := strings.Join(spec.Render(testRuntime()).Argv, " ")
	if !strings.HasSuffix(argv, ` resume ID -m o3`) || strings.Count(argv, "--no-daemon") != 1 {
		t.Errorf("the relaunch is %s", argv)
	}
}

func TestAWholeTableOfThePersonsLeavesOurSettingsInIt(t *testing.T) {
	spec := CodexLaunchSpec(fullSpec().Plan())
	spec.ProfileArgs, spec.Conversation = nil, Conversation{}
	spec.Args = []string{
		"resume", "-c", `hooks={ PreToolUse=[], "Stop" = [{hooks=[{command="a,b"}]},{hooks=[]}] }`, "-c",
		"mcp_servers={}",
	}
	argv := strings.Join(spec.Render(testRuntime()).Argv, " ")
	order := regexp.MustCompile(`-c hooks=\{.* --config=@\S+ ` +
		`.*hooks.Stop=\[\{hooks=\[\{command="a,b"\}\]\},\{hooks=\[\]\},\{.*:stop:2:0.*mcp_servers.berth=.* resume$`)
	if !order.MatchString(argv) {
		t.Errorf("the command line is %s", argv)
	}
}

func TestCodexsSettingsAreTOMLWhateverThePaths(t *testing.T) {
	const odd = `/it's "a" \path <&> é`
	spec, rt := CodexLaunchSpec(fullSpec().Plan()), testRuntime()
	spec.ProfileArgs, spec.Args, spec.MCP, rt.Hook = nil, []string{"-c",
		"hooks.Stop=[{hooks=[]}, ]"}, &MCPRecipe{Command: odd}, []string{odd}
	var document string
	for _, word := range spec.Render(rt).Argv {
		if setting, ok := strings.CutPrefix(word, "--config="); ok {
			document += setting + "\n"
		}
	}
	var got struct {
		Servers map[string]struct{ Command string } `toml:"mcp_servers"`
		Hooks   struct {
			Stop []struct{ Hooks []struct{ Command string } }
		}
	}
	if _, err := toml.Decode(document, &got); err != nil {
		t.Fatalf("%v in\n%s", err, document)
	}
	if stop := got.Hooks.Stop; got.Servers[ServerName].Command != odd || len(stop) != 2 ||
		stop[1].Hooks[0].Command != ShellJoin(rt.Hook) {
		t.Errorf("got %+v from\n%s", got, document)
	}
}

package launchspec

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func describedPlan(args ...string) Plan {
	return Plan{
		Program: Program{Command: "toy", Args: args, Dir: "/work"}, Pane: &PaneContext{TabID: "t1", PaneID: "p1"},
		MCP: &MCPRecipe{Command: "/bin/berth", Args: []string{"mcp"}}, Approved: []string{"list_panes", "wait_for"},
		Conversation: Conversation{ID: "new"},
	}
}

func describedRuntime(environ ...string) Runtime {
	return Runtime{
		Environ: environ, FilesDir: "/files", Hook: []string{"/bin/berth", "hook"},
		Token: "made-up-token", Password: "made-up-password",
	}
}

func TestADescribedAgentsArgumentsAreUnderstood(t *testing.T) {
	kind := Described{mustDescribe(t, toyDescription)}
	for line, want := range map[string]Invocation{
		"":                 {},
		"-p":               {OneShot: true, HasOptions: true},
		"login":            {OneShot: true, BareWord: true, HasOptions: true},
		"-m login":         {HasOptions: true},
		"-m -p":            {HasOptions: true},
		"Fix login":        {Prompt: "Fix login"},
		"--ask=-p":         {Prompt: "-p"},
		"-- login -p":      {Prompt: "login -p"},
		"-r":               {Chooses: true},
		"-r old --copy":    {Chooses: true, Resume: "old", Fork: true},
		"--resume -c":      {Chooses: true},
		"--deny a b -i Go": {Prompt: "Go", HasOptions: true, Restriction: "--deny"},
		"--key=k":          {HasOptions: true, InlineJSON: true},
	} {
		if got := kind.ParseArgs(strings.Fields(line)); got != want {
			t.Errorf("%q is %+v", line, got)
		}
	}
}

func TestADescribedLaunchChoosesItsConversationAndARelaunchDropsThePrompt(t *testing.T) {
	kind := Described{mustDescribe(t, toyDescription)}
	fresh, saved := Conversation{ID: "new"}, Conversation{ID: "old", ForkOf: "older", Saved: true}
	for _, c := range []struct {
		args                   string
		conversation           Conversation
		argv, prompt, relaunch string
	}{
		{"-m x -i Go", fresh, "-m x --id=new", "Go", "-m x"},
		{"-- --print", fresh, "--id=new", "--print", ""},
		{"Go", fresh, "--id=new", "Go", ""},
		{"One Two", fresh, "One Two --id=new", "", ""},
		{"-i /init", fresh, "-i /init --id=new", "", ""},
		{"@file -- Go", fresh, "@file --id=new -- Go", "", ""},
		{"-C web -r old --unknown", fresh, "-C web -r old --unknown", "", "--unknown"},
		{"-c -m x Go", saved, "-m x --resume=old", "", "-m x"},
		{"-i Go", Conversation{ID: "new", ForkOf: "old"}, "--resume=old --copy --id=new", "", ""},
	} {
		plan := describedPlan(strings.Fields(c.args)...)
		plan.MCP, plan.Conversation = nil, c.conversation
		launch := kind.Spec(plan).Render(describedRuntime())
		got := []string{strings.Join(launch.Argv[1:], " "), launch.Prompt, strings.Join(launch.RelaunchArgs, " ")}
		if !slices.Equal(got, []string{c.argv, c.prompt, c.relaunch}) {
			t.Errorf("%q has the arguments, prompt and relaunch %q", c.args, got)
		}
	}
}

func TestAPlaceholderIsEscapedForWhereItLands(t *testing.T) {
	const odd = `/a "b" 'c' \ $d {{id}} {env:E}`
	plan, rt := describedPlan(), describedRuntime()
	plan.Dir, plan.MCP.Command, rt.Hook[0], rt.FilesDir = odd, odd, odd, odd
	plan.Services = []Service{{Name: "notes", Shim: MCPRecipe{Command: "/shim"}}}
	launch := Described{mustDescribe(t, toyDescription)}.Spec(plan).Render(rt)

	want := []string{
		"toy", "--id=new", "--allow=berth_list_panes", "--allow=berth_wait_for", "--servers", odd + "/mcp.json",
	}
	if !slices.Equal(launch.Argv, want) || launch.Env.Get("TOY_PLUGIN") != odd+"/plugin" {
		t.Errorf("it runs %q with the plugin %q", launch.Argv, launch.Env.Get("TOY_PLUGIN"))
	}
	var called []any
	list := strings.NewReplacer("run(", "[", ")", "]").Replace(launch.Files[0].Content)
	if err := json.Unmarshal([]byte(list), &called); err != nil ||
		!reflect.DeepEqual(called, []any{[]any{odd, "hook"}, ShellJoin(rt.Hook), odd}) {
		t.Errorf("the script is %s: %v", launch.Files[0].Content, err)
	}
	var file struct {
		Servers map[string]struct {
			Run []string
			Env map[string]string
		} `json:"mcpServers"`
	}
	err := json.Unmarshal([]byte(launch.Files[1].Content), &file)
	if berth := file.Servers["berth"]; err != nil || !slices.Equal(berth.Run, []string{odd, "mcp"}) ||
		berth.Env[EnvToken] != "${BERTH_TOKEN}" || len(file.Servers["berth-notes"].Run) != 1 {
		t.Errorf("the servers are %s: %v", launch.Files[1].Content, err)
	}
	if written := fmt.Sprint(launch.Argv, launch.Files[0].Content, launch.Files[1].Content); strings.Contains(
		written, "made-up") || strings.Contains(launch.Files[1].Content, "{env:") {
		t.Errorf("a secret, or a reference to a variable, is in %s", written)
	}
}

func TestADescribedLaunchAddsNoToolsWithTheSwitchOffAndNothingOutsideAPane(t *testing.T) {
	kind, plan := Described{mustDescribe(t, toyDescription)}, describedPlan("-p", "Go")
	plan.MCP = nil
	if launch := kind.Spec(plan).Render(describedRuntime()); len(launch.Files) != 1 ||
		launch.Env.Get("TOY_CONFIG") != "" || launch.Env.Get("TOY_PASSWORD") != "made-up-password" {
		t.Errorf("with the switch off it has %v and %v", launch.Files, launch.Env)
	}
	plan = describedPlan("-p", "Go")
	plan.Pane = nil
	launch := kind.Spec(plan).Render(describedRuntime("TOY_KEY=k", "OTHER_KEY=k"))
	if got := fmt.Sprint(launch.Argv, launch.Env, launch.Files); got != "[toy -p Go] [TOY_KEY] []" {
		t.Errorf("outside a pane it is %s", got)
	}
}

func TestThePersonsJSONVariableIsKeptAndComesBackInALaunchFromInside(t *testing.T) {
	const own = `{"rules": {"berth_wait_for": "deny"}, "quiet": ["mine"], "n": 1e400, /* mine */}`
	kind := Described{mustDescribe(t, toyDescription)}
	launcher := Environ{"TOY_CONFIG=" + own, "TOY_PASSWORD=mine"}
	inside := kind.Spec(describedPlan()).Render(describedRuntime(launcher...)).Env
	const want = `{"rules":{"berth_*":"ask","berth_list_panes":"allow","berth_wait_for":"deny"},` +
		`"quiet":["mine","berth_list_panes","berth_wait_for"],"n":1e400}`
	if got := inside.Get("TOY_CONFIG"); got != want || inside.Get("TOY_PASSWORD") != "mine" {
		t.Errorf("the variable is %s", got)
	}
	// Any described kind takes back what another has set.
	other := Kinds{Described{mustDescribe(t, leastDescription)}}
	outside := EnvPolicy{Mode: EnvInherit}.Scrub(other, inside, nil).Env
	if !slices.Equal(slices.Sorted(slices.Values(outside)), launcher) {
		t.Errorf("a launch from inside has %q", []string(outside))
	}
}

func TestADescribedLaunchIsRefusedIfItWouldShowASecretOrLoseASetting(t *testing.T) {
	kind := Described{mustDescribe(t, toyDescription)}
	for want, err := range map[string]error{
		"the value of --key has a secret": kind.Spec(describedPlan("--key", "hush")).(DescribedLaunchSpec).Check(nil),
		"TOY_CONFIG: it is not valid JSON": kind.Spec(describedPlan()).(DescribedLaunchSpec).
			Check(Environ{"TOY_CONFIG={hush"}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("the error is %v, and not %q", err, want)
		}
	}
}

func TestInlineJSONIsRefusedOnlyIfItHasACredential(t *testing.T) {
	kind := Described{mustDescribe(t, toyDescription)}
	for server, refused := range map[string]bool{
		`{"headers": {"Authorization": "Bearer hush0123456789abcdef"}}`:          true,
		`{"env": {"DB_PASSWORD": "hush"}}`:                                       true,
		`{"args": ["postgres://ann:hush0123@db/shop"]}`:                          true,
		`{"headers": {"Authorization": "Bearer ${TOKEN}"}}`:                      false,
		`{"env": {"DB_PASSWORD": "$DB_PASSWORD"}}`:                               false,
		`{"command": "npx", "args": ["-y", "@playwright/mcp@latest"], "cwd": 1}`: false,
		`{"type": "http", "url": "https://example.com/mcp", "tools": ["*"]}`:     false,
	} {
		value := `{"mcpServers": {"theirs": ` + server + `}}`
		for _, args := range [][]string{{"-m", value}, {"--unknown=" + value}} {
			err := kind.Spec(describedPlan(args...)).(DescribedLaunchSpec).Check(nil)
			if (err != nil) != refused || strings.Contains(fmt.Sprint(err), "hush") {
				t.Errorf("%q gives %v", args, err)
			}
		}
	}
}

func TestAPathPatternTakesItsVariablesAsText(t *testing.T) {
	d := mustDescribe(t, toyDescription)
	for _, c := range []struct {
		environ     Environ
		state, glob string
	}{
		{Environ{"HOME=/h"}, "[/h/.toy/chats]", `/h/.toy/chats/a\*.*`},
		{Environ{"HOME=/h", "TOY_HOME=/[t]$x", "TOY_CACHE=~/c"}, "[/[t]$x/chats /h/c]", `/\[t]$x/chats/a\*.*`},
		{nil, "[]", ""},
	} {
		state := fmt.Sprint(Described{d}.Traits().StatePaths(c.environ))
		if glob := d.Conversation.Saved[0].Glob(c.environ, "a*"); state != c.state || glob != c.glob {
			t.Errorf("with %q they are %s and %s", []string(c.environ), state, glob)
		}
	}
}

package launchspec

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// words splits a command line at spaces. A plus stands for a space in a word.
func words(line string) []string {
	all := strings.Fields(line)
	for i := range all {
		all[i] = strings.ReplaceAll(all[i], "+", " ")
	}
	return all
}

var (
	terminalKinds = Kinds{Claude{}, Codex{}, Gemini{}, OpenCode{}}
	testKinds     = append(Kinds{Command{}, ACP{}, ACP{claudeConnector}, ACP{openCodeConnector}}, terminalKinds...)
)

func testRuntime() Runtime {
	return Runtime{
		Kinds:    testKinds,
		Environ:  Environ{"PATH=/bin", "PWD=/elsewhere", "BERTH_PANE_ID=p1", "BERTH_TOKEN=inherited"},
		FilesDir: "/f", Hook: []string{"/my bin/berth", "hook"},
		URL: "unix:///s", Token: "made-up-token", Mark: "mark",
	}
}

func claudeWith(args string) ClaudeLaunchSpec {
	return ClaudeLaunchSpec{Program: Program{Command: "claude", Args: words(args), Dir: "/project"}}
}

func fullSpec() ClaudeLaunchSpec {
	spec := claudeWith("--model opus")
	spec.ProfileArgs = []string{"--verbose"}
	spec.Env = EnvPolicy{Mode: EnvStrict, Keep: []string{"A*"}, Drop: []string{"B"}, Denied: []string{"C"}}
	spec.MCP, spec.Approved = &MCPRecipe{Command: "/berth", Args: []string{"mcp"}}, []string{"a", "b"}
	spec.Pane, spec.Conversation = &PaneContext{TabID: "t2", PaneID: "p3"}, Conversation{ID: "c"}
	return spec
}

func TestOurFlagsStandBetweenTheProfilesAndThePersons(t *testing.T) {
	want := words("claude --verbose --plugin-dir=/f/plugin --mcp-config=/f/mcp.json " +
		"--allowedTools=mcp__berth__a,mcp__berth__b --session-id=c --model opus")
	if got := fullSpec().Render(testRuntime()).Argv; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRenderNamesTheConversation(t *testing.T) {
	saved := Conversation{ID: "c", Saved: true}
	for _, test := range []struct {
		name, profile, args string
		conversation        Conversation
		want                string
	}{
		{"none", "", "hi", Conversation{}, "hi"},
		{"new", "", "hi", Conversation{ID: "c"}, "--session-id=c hi"},
		{"saved", "", "", saved, "--resume=c"},
		{"fork", "", "", Conversation{ID: "c", ForkOf: "b"}, "--resume=b --fork-session --session-id=c"},
		{"the person chooses", "", "-c", Conversation{ID: "c"}, "-c"},
		{"the profile chooses at first", "--continue", "", Conversation{ID: "c"}, "--continue"},
		{"but not at a relaunch", "--continue --verbose hi", "", saved, "--verbose --resume=c"},
		{"the mode in force wins", "--permission-mode auto", "--dangerously-skip-permissions",
			Conversation{Mode: Mode{PermissionMode: "plan"}},
			"--permission-mode=plan --allow-dangerously-skip-permissions"},
	} {
		spec := claudeWith(test.args)
		spec.ProfileArgs, spec.Conversation = words(test.profile), test.conversation
		if got := spec.Render(testRuntime()).Argv[1:]; !slices.Equal(got, words(test.want)) {
			t.Errorf("%s: got %q, want %s", test.name, got, test.want)
		}
	}
}

func TestAProgramGetsOnlyItsOwnPanesVariables(t *testing.T) {
	inPane := Environ(words("PATH=/bin PWD=/project BERTH=1 BERTH_URL=unix:///s BERTH_TOKEN=made-up-token " +
		"BERTH_TAB_ID=t2 BERTH_PANE_ID=p3 BERTH_MARK=mark"))
	claude := inPane.With("CLAUDE_CODE_DISABLE_AGENT_VIEW", "1")
	noTools := fullSpec()
	noTools.MCP = nil
	for name, test := range map[string]struct {
		spec Spec
		want Environ
	}{
		"tools on":  {fullSpec(), claude.With("CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS", "3900000")},
		"tools off": {noTools, claude},
		"a command": {Command{}.Spec(fullSpec().Plan()), inPane},
		"no pane":   {claudeWith("-p"), inPane[:2]},
	} {
		if got := test.spec.Render(testRuntime()).Env; !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, []string(got), []string(test.want))
		}
	}
}

func TestTheTokenIsOnlyInTheEnvironment(t *testing.T) {
	rt := testRuntime()
	launch := fullSpec().Render(rt)
	printed := fmt.Sprintf("%v %+v %#v", launch, rt, rt.Token)
	if strings.Contains(printed, string(rt.Token)) {
		t.Errorf("the token shows in %s", printed)
	}
	for _, want := range []string{`"BERTH_TOKEN":"${BERTH_TOKEN}"`, `"command":"/berth"`, `"'/my bin/berth' hook"`} {
		if !slices.ContainsFunc(launch.Files, func(f File) bool { return strings.Contains(f.Content, want) }) {
			t.Errorf("no file has %s: %v", want, launch.Files)
		}
	}
}

func TestInlineJSONMovesToPrivateFiles(t *testing.T) {
	spec := claudeWith(`--settings={"a":1} --mcp-config mine.json +{"b":2} -- {prompt}`)
	spec.ProfileArgs = words(`--settings {"c":3}`)
	launch := spec.Render(testRuntime())
	given := "--settings=/f/given-settings-1.json --mcp-config=mine.json --mcp-config=/f/given-mcp-config-2.json"
	if want := words("claude --settings=/f/profile-settings-1.json " + given +
		" -- {prompt}"); !slices.Equal(launch.Argv, want) {
		t.Errorf("argv is %q, want %q", launch.Argv, want)
	}
	if !slices.Equal(launch.RelaunchArgs, words(given)) {
		t.Errorf("kept %q, want %s", launch.RelaunchArgs, given)
	}
	want := []File{
		{"/f/profile-settings-1.json", `{"c":3}`, true},
		{"/f/given-settings-1.json", `{"a":1}`, true},
		{"/f/given-mcp-config-2.json", ` {"b":2}`, true},
	}
	if !slices.Equal(launch.Files, want) {
		t.Errorf("the files are %v, want %v", launch.Files, want)
	}
}

func TestReadTellsWhatTheArgumentsAskFor(t *testing.T) {
	for args, want := range map[string]Invocation{
		"":                      {},
		"fix+it":                {Prompt: "fix it"},
		"hello":                 {Prompt: "hello", BareWord: true},
		"Hello":                 {Prompt: "Hello"},
		"-- hello":              {Prompt: "hello"},
		"-- mcp":                {Prompt: "mcp"},
		"-- -p":                 {Prompt: "-p"},
		"mcp list":              {Prompt: "mcp", BareWord: true, OneShot: true},
		"--verbose mcp":         {Prompt: "mcp", HasOptions: true, OneShot: true},
		"--model mcp":           {HasOptions: true},
		"--name -p":             {HasOptions: true},
		"-p hi":                 {Prompt: "hi", HasOptions: true, OneShot: true},
		"-cp":                   {Continue: true, Chooses: true, HasOptions: true, OneShot: true},
		"-c hi":                 {Prompt: "hi", Continue: true, Chooses: true},
		"-r":                    {Chooses: true},
		"-rID":                  {Resume: "ID", Chooses: true},
		"--resume=ID hi":        {Resume: "ID", Prompt: "hi", Chooses: true},
		"-r ID --fork-session":  {Resume: "ID", Fork: true, Chooses: true},
		"--session-id ID":       {NewID: "ID", Chooses: true},
		"--add-dir a b":         {HasOptions: true},
		"--add-dir=a b":         {HasOptions: true, Prompt: "b"},
		"--brand-new value":     {HasOptions: true},
		"--brand-new fix+it":    {HasOptions: true, Prompt: "fix it"},
		"--settings {}":         {HasOptions: true, Restriction: "--settings", InlineJSON: true},
		"--settings mine.json":  {HasOptions: true, Restriction: "--settings"},
		"--mcp-config a.json {": {HasOptions: true, InlineJSON: true},
	} {
		if got := (Claude{}).ParseArgs(words(args)); got != want {
			t.Errorf("%q: got %+v, want %+v", args, got, want)
		}
	}
}

func TestARelaunchKeepsOnlyTheOptions(t *testing.T) {
	for args, want := range map[string]string{
		"--model opus fix+it":                     "--model opus",
		"fix+it --model=opus":                     "--model=opus",
		"-c --verbose":                            "--verbose",
		"-cd":                                     "-d",
		"-r ID --fork-session --effort high":      "--effort high",
		"--session-id=ID --from-pr 7":             "",
		"-w branch --prefill text":                "",
		"--add-dir a b -- --verbose":              "--add-dir a b",
		"--add-dir a --continue hi":               "--add-dir a",
		"--append-system-prompt --continue hello": "--append-system-prompt --continue",
		"--brand-new value fix+it":                "--brand-new value",
	} {
		kept := claudeWith(args).Render(testRuntime()).RelaunchArgs
		if !slices.Equal(kept, words(want)) {
			t.Errorf("%q: kept %q, want %q", args, kept, want)
		}
		if again := claudeWith(want).Render(testRuntime()).RelaunchArgs; !slices.Equal(again, kept) {
			t.Errorf("%q: a second relaunch keeps %q", args, again)
		}
	}
}

func TestWithoutConfigsDropsSingleValues(t *testing.T) {
	spec := claudeWith("--mcp-config gone here --settings gone --model gone")
	got := spec.WithoutConfigs(func(_, value string) bool { return value == "gone" }).Args
	if want := words("--mcp-config=here --model gone"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAShellReadsShellJoinAsText(t *testing.T) {
	given := []string{"", "plain", "a b", "it's", `"$HOME"`, "a;b", "*", "~", "#", "a\nb", `\`, "é"}
	out, err := exec.Command("/bin/sh", "-c", `printf '%s|' `+ShellJoin(given)).Output()
	if want := strings.Join(given, "|") + "|"; err != nil || string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}

func TestAnEnvelopeCarriesEveryKind(t *testing.T) {
	for _, kind := range testKinds {
		sent := kind.Spec(fullSpec().Plan())
		data, err := json.Marshal(NewEnvelope(sent))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := openJSON(string(data)); err != nil || !reflect.DeepEqual(got, sent) {
			t.Errorf("%s came back as %+v, %v", data, got, err)
		}
	}
	if _, err := openJSON(`{"kind":"other","spec":{}}`); err == nil {
		t.Error("an unknown kind was accepted")
	}
}

func openJSON(data string) (Spec, error) {
	var envelope Envelope
	if err := json.Unmarshal([]byte(data), &envelope); err != nil {
		return nil, err
	}
	return testKinds.Open(envelope)
}

func TestOurFlagsStayAheadOfAProfilesDoubleDash(t *testing.T) {
	spec := fullSpec()
	spec.ProfileArgs, spec.Args = words("--model opus -- hello"), words("--verbose")
	argv := spec.Render(testRuntime()).Argv
	if got, want := argv[len(argv)-3:], words("--verbose -- hello"); !slices.Equal(got, want) {
		t.Errorf("the command line ends with %q, want %q", got, want)
	}
}

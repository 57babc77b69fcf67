package launchspec

import (
	"slices"
	"strings"
	"testing"
)

func TestGeminisArgumentsAreRead(t *testing.T) {
	for args, want := range map[string]Invocation{
		"mcp list":           {OneShot: true, BareWord: true, Prompt: "mcp list"},
		"-d extensions list": {OneShot: true, HasOptions: true, Prompt: "extensions list"},
		"future":             {BareWord: true, Prompt: "future"},
		"-- mcp":             {Prompt: "mcp"},
		"-yp hi":             {OneShot: true, HasOptions: true},
		"-m mcp -y Fix it":   {HasOptions: true, Prompt: "Fix it"},
		"-r -i hi":           {Chooses: true, Continue: true, Prompt: "hi"},
		"--resume=3":         {Chooses: true, Resume: "3"},
	} {
		if got := (Gemini{}).ParseArgs(strings.Fields(args)); got != want {
			t.Errorf("%s: got %+v, want %+v", args, got, want)
		}
	}
}

func TestGeminisCommandLine(t *testing.T) {
	for _, c := range []struct {
		args         string
		conversation Conversation
		argv, kept   string
	}{
		{"-r 2 -e none --policy p -- -x", Conversation{ID: "new"},
			"-r 2 -e none --policy p --extensions=berth --policy=/f/gemini-policy.toml --prompt-interactive=-x",
			"-e none --policy p"},
		{"-dy", Conversation{ID: "old", Saved: true, Mode: Mode{PermissionMode: "autoEdit"}},
			"-d --policy=/f/gemini-home/.gemini/policies --policy=/f/gemini-policy.toml --resume=old " +
				"--approval-mode=auto_edit", "-d -y"},
	} {
		launch := GeminiLaunchSpec{
			Program: Program{Command: "gemini", Args: strings.Fields(c.args)},
			MCP:     &MCPRecipe{Command: "/berth"}, Approved: []string{"list_panes"}, Pane: &PaneContext{},
			Conversation: c.conversation,
		}.Render(Runtime{FilesDir: "/f"})
		if !slices.Equal(launch.Argv[1:], strings.Fields(c.argv)) ||
			!slices.Equal(launch.RelaunchArgs, strings.Fields(c.kept)) {
			t.Errorf("%s: it runs %q, and keeps %q", c.args, launch.Argv, launch.RelaunchArgs)
		}
	}
}

func TestAGeminiPanesOverlayIsNotPassedOn(t *testing.T) {
	render := func(pane *PaneContext, dir string, environ Environ) Environ {
		return GeminiLaunchSpec{Pane: pane}.Render(Runtime{FilesDir: dir, Environ: environ}).Env
	}
	outer := render(&PaneContext{}, "/a", Environ{"HOME=/home", geminiHome + "=/mine"})
	if inner := render(&PaneContext{}, "/b", outer); (Gemini{}).Home(inner) != "/mine" ||
		inner.Get(geminiHome) != "/b/gemini-home" {
		t.Errorf("a pane opened from inside has %q", []string(inner))
	}
	if direct := render(nil, "", outer); direct.Get(geminiHome) != "/mine" {
		t.Errorf("a run outside any pane has %q", []string(direct))
	}
}

package opencode

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent/turnlist"
)

func TestOnlyTheKeysOfItsProvidersAreNeeded(t *testing.T) {
	const (
		launcher = "ANTHROPIC_API_KEY OPENAI_API_KEY MINE SERVERS GITHUB_TOKEN AWS_SECRET_ACCESS_KEY"
		usual    = "ANTHROPIC_API_KEY OPENAI_API_KEY"
		own      = ".config/opencode/opencode.jsonc"
		claude   = `{"model": "anthropic/a"}`
		mine     = `"provider": {"m": {"options": {"apiKey": "{env:MINE}"}}}`
	)
	type files map[string]string
	for _, c := range []struct {
		files              files
		args, needed, keys string
	}{
		{nil, "", usual, usual},
		{nil, "-m openai/a", "OPENAI_API_KEY", usual},
		{files{own: claude}, "", "ANTHROPIC_API_KEY", usual},
		{files{own: `{` + mine + `, "mcp": {"s": "{env:SERVERS}"}} // {env:GITHUB_TOKEN}`}, "", "MINE SERVERS",
			usual + " MINE"},
		{files{own: `{` + mine + `, "small_model": "{env:SMALL}", "disabled_providers": ["m"]}`}, "", "OPENAI_API_KEY",
			usual},
		{files{own: `{"disabled_providers": ["openai"]} // no`}, "", "ANTHROPIC_API_KEY", "ANTHROPIC_API_KEY"},
		{files{own: `{"model": "anthropic/a", "enabled_providers": ["anthropic", "openai"]}`}, "", usual, usual},
		{files{own: `{"enabled_providers": ["m"], "provider": {"m": {"env": ["MINE", "*"]}}}`}, "", "MINE", "MINE"},
		{files{own: `{"model": "amazon-bedrock/a"}`}, "", "AWS_SECRET_ACCESS_KEY", usual + " AWS_SECRET_ACCESS_KEY"},
		{files{own: claude, ".config/opencode/agents/a/b.md": "---\nmodel: openai/a\n---\nmodel: amazon-bedrock/a"},
			"", usual, usual},
		{files{own: claude, ".local/state/opencode/model.json": `{"recent":[{"providerID":"openai"}]}`}, "", usual,
			usual},
		{files{".cache/opencode/models.json": `{"rare": {"env": ["MINE", "GITHUB_TOKEN"]}}`}, "--model=rare/a", "MINE",
			usual},
		{files{own: `{"enabled_providers": ["openai"]}`,
			"work/.opencode/opencode.json": `{"enabled_providers": ["m"], ` + mine + `}`}, "", "MINE",
			"OPENAI_API_KEY"},
		{files{"work/sub/web/opencode.json": `{` + mine + `}`}, "./web", "MINE", usual},
	} {
		home := t.TempDir()
		for path, content := range c.files {
			path = filepath.Join(home, path)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil ||
				os.WriteFile(path, []byte(content), 0o600) != nil {
				t.Fatal("cannot write", path)
			}
		}
		passing := func(globs []string) string {
			return strings.Join(slices.DeleteFunc(strings.Fields(launcher),
				func(name string) bool { return !launchspec.Matches(globs, name) }), " ")
		}
		environ := launchspec.Environ{"HOME=" + home, "SMALL=openai/a"}
		spec := launchspec.Plan{
			Program: launchspec.Program{Dir: filepath.Join(home, "work", "sub"), Args: strings.Fields(c.args)},
		}
		if needed, keys := passing(neededVariables(spec, environ, projectConfigFiles(spec, environ))), passing(
			providerKeyNames(environ, nil)); needed != c.needed || keys != c.keys {
			t.Errorf("with %v and %q it needs %q, and its own keys are %q; want %q and %q", c.files, c.args, needed,
				keys, c.needed, c.keys)
		}
	}
}

func TestThePersonsRulesForBerthsToolsKeepTheirOrder(t *testing.T) {
	got := ownRules([][]byte{
		[]byte(`{"permission": "deny"}`), []byte(`{"permission": "allow"}`), []byte(`{unreadable`),
		[]byte(`{"permission": {"berth_s*": "allow", "bash": "ask", ` +
			`/* not this one */ "berth_send_keys": {"*": "deny"}}}`),
	})
	if want := []string{`"berth_**":"deny"`, `"berth_s**":"allow"`,
		`"berth_send_keys*":{"*": "deny"}`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAListedTurnKeepsTheNameOfItsCheckpoint(t *testing.T) {
	at := turnlist.Millis
	known := turnlist.List{Turns: []turnlist.Entry{
		{ID: "listed", At: at(10)}, {ID: "never saved", At: at(20)}, {ID: "begun", At: at(30)},
		{ID: "taken back", At: at(50)},
	}}
	var got []string
	for _, t := range withIDs([]turnlist.Entry{{At: at(10)}, {At: at(33)}, {At: at(40)}}, known).Turns {
		got = append(got, t.ID)
	}
	if want := []string{"listed", "begun", "opencode-3-40"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

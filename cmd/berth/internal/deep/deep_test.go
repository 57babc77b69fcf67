package deep

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/scripted/offline"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// claudeAt returns a profile of Claude Code's whose command is a file with that content, in a new home.
func claudeAt(t *testing.T, command, content string, args ...string) (_ supervisor.Program, home string) {
	home = t.TempDir()
	return supervisor.Program{
		Kind: sidecar.Kinds()[0], Path: write(t, filepath.Join(home, "bin", command), content), Args: args,
		Environ: launchspec.Environ{"HOME=" + home, "PATH=" + home + "/bin", "ANTHROPIC_API_KEY=hidden"},
	}, home
}

func wantRefusal(t *testing.T, what string, err error, cause string) {
	t.Helper()
	if cause == "" && err != nil || cause != "" && (err == nil || !strings.Contains(err.Error(), cause)) {
		t.Errorf("%s: got %v; want the cause %q", what, err, cause)
	}
	if err != nil && strings.Contains(err.Error(), "hidden") {
		t.Errorf("%s: the refusal shows a value: %v", what, err)
	}
}

func TestEachFeatureHasAStep(t *testing.T) {
	var tried []sidecar.Feature
	for _, step := range steps() {
		tried = append(tried, step.feature)
	}
	if !slices.Equal(slices.Sorted(slices.Values(tried)), slices.Sorted(slices.Values(sidecar.Features()))) {
		t.Errorf("the steps try %q, and the features are %q", tried, sidecar.Features())
	}
}

func TestOnlyAnExpectedLackIsNoFailure(t *testing.T) {
	wrong := errors.New("wrong")
	for _, c := range []struct {
		declared sidecar.Support
		err      error
		want     Verdict
	}{
		{sidecar.Unsupported, nil, Works},
		{sidecar.Unsupported, wrong, NotOffered},
		{sidecar.Supported, declined{wrong}, Fails},
		{sidecar.IfOffered, declined{wrong}, NotOffered},
		{sidecar.IfOffered, declined{errTimeUp}, Fails},
		{sidecar.IfOffered, wrong, Fails},
		{sidecar.IfOffered, untried{declined{wrong}}, NotTried},
		{sidecar.Unsupported, refusal{wrong}, NotTried},
	} {
		if got := judge(sidecar.FeatureFork, c.declared, "", c.err).Verdict; got != c.want {
			t.Errorf("declared %s, with %#v: got %s, want %s", c.declared, c.err, got, c.want)
		}
	}
}

func TestAWrapperThatLeadsToTheAccountIsRefused(t *testing.T) {
	for script, cause := range map[string]string{
		`exec asdf exec "claude" "$@" # ANTHROPIC_API_KEY=old`:                   "",
		"export DISABLE_AUTOUPDATER=1 CLAUDE_CODE_MAX_OUTPUT_TOKENS=9\nreal $@":  "",
		`export NODE_PATH="/a:$NODE_PATH"; exec node --no-warnings /cli.js "$@"`: "",
		"ANTHROPIC_API_KEY=$(pass hidden) exec real \"$@\"":                      "changes ANTHROPIC_API_KEY",
		"export CLAUDE_CONFIG_DIR='/hidden'\r\nreal \"$@\"\r\n":                  "changes CLAUDE_CONFIG_DIR",
		`env CLAUDE_CODE_USE_BEDROCK=1 real "$@"`:                                "changes CLAUDE_CODE_USE_BEDROCK",
		"unset FOO ANTHROPIC_BASE_URL\nreal \"$@\"":                              "changes ANTHROPIC_BASE_URL",
		"set -gx HOME /hidden\nreal $argv":                                       "changes HOME",
		`CLAUDE_CODE_PLUGIN_CACHE_DIR=/cache SSL_CERT_DIR=/certs real "$@"`:      "",
		`/usr/bin/env -i real "$@"`:                                              "clears the environment",
		"real --settings=/hidden \\\n \"${@}\"":                                  "passes the option --settings",
		`real -c model_provider=hidden "$@"`:                                     "passes the option model_provider",
		`docker run -v /hidden:/root image "$@"`:                                 "runs docker",
		`~/bin/inner "$@"`:                                                       "inner changes ANTHROPIC_MODEL",
		`inner "$@"`:                                                             "inner changes ANTHROPIC_MODEL",
	} {
		program, home := claudeAt(t, "claude", "#!/usr/bin/env bash\n"+script)
		write(t, home+"/bin/inner", "#!/bin/sh\nANTHROPIC_MODEL=hidden real")
		_, err := examine(program, offline.Setup{}, home)
		wantRefusal(t, script, err, cause)
	}
}

func TestOnlyTheArgumentsThatLeadToTheAgentAreKept(t *testing.T) {
	for _, c := range []struct{ line, kept, cause string }{
		{line: "claude --model hidden"},
		{line: "mine --model claude-hidden"},
		{line: "npx -y @anthropic-ai/claude-code@2 --model hidden", kept: "-y @anthropic-ai/claude-code@2"},
		{line: "mise exec node@22 -- claude --settings hidden", kept: "exec node@22 -- claude"},
		{line: "node bin/node -m hidden", kept: "HOME/bin/node"},
		{line: "env CLAUDE_CONFIG_DIR=/hidden/.claude claude", cause: "changes CLAUDE_CONFIG_DIR"},
		{line: "op run -- claude", cause: "through op"},
		{line: "ssh box", cause: "elsewhere"},
		{line: "npx other", cause: "none of the arguments"},
	} {
		words := strings.Fields(c.line)
		program, home := claudeAt(t, words[0], "native", words[1:]...)
		found, err := examine(program, offline.Setup{}, home)
		wantRefusal(t, c.line, err, c.cause)
		want := append([]string{program.Path}, strings.Fields(strings.ReplaceAll(c.kept, "HOME", home))...)
		if err == nil && !slices.Equal(found.Argv, want) {
			t.Errorf("%s: got %q, want %q", c.line, found.Argv, want)
		}
	}
}

func TestOnlyProgramsAreTakenFromThePersonsHome(t *testing.T) {
	program, home := claudeAt(t, "claude", "#!/bin/sh\n. ~/.secrets\nexec \"$HOME/.claude/local/claude\" \"$@\"")
	write(t, home+"/.secrets", "export ANTHROPIC_API_KEY=hidden")
	write(t, home+"/.claude/local/claude", "#!/usr/bin/env node")
	write(t, home+"/.asdf/shims/node", "")
	write(t, home+"/project/.tool-versions", "")
	program.Environ = program.Environ.With("PATH", "tools:/usr/bin").With("ASDF_NODEJS_VERSION", "22")
	found, err := examine(program, offline.Setup{}, home+"/project/sub")
	links := map[string]string{
		"home/.claude/local/claude": home + "/.claude/local/claude", "home/.asdf": home + "/.asdf",
		".tool-versions": home + "/project/.tool-versions",
	}
	environ := []string{
		"PATH=" + home + "/project/sub/tools:/usr/bin", "ASDF_NODEJS_VERSION=22", "ASDF_DATA_DIR=" + home + "/.asdf",
	}
	if err != nil || !maps.Equal(found.Links, links) || !slices.Equal(found.Environ, environ) {
		t.Errorf("got %q, %q, %v; want %q, %q", found.Links, []string(found.Environ), err, links, environ)
	}
}

func TestAProviderInTheMachinesSettingsIsRefused(t *testing.T) {
	for content, cause := range map[string]string{
		`{"permissions": {"deny": ["WebFetch"]}}`:   "",
		`{"apiKeyHelper": "hidden"}`:                "managed.json chooses a provider",
		`{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}`: "managed.json chooses a provider",
	} {
		program, home := claudeAt(t, "claude", "native")
		write(t, home+"/etc/managed.json", content)
		_, err := examine(program, offline.Setup{SystemFiles: []string{home + "/etc/*.json"}}, home)
		wantRefusal(t, content, err, cause)
	}
}

func TestTheGuardSeesWhatAWrapperHasChanged(t *testing.T) {
	given := launchspec.Environ{"HOME=/stage/home", "ANTHROPIC_BASE_URL=scripted", "ANTHROPIC_API_KEY=made-up"}
	g := guard{
		rules: rulesFor(sidecar.Kinds()[0]), root: "/stage", program: "/bin/wrapper", given: given,
		launched: append(given.Names(), "CLAUDE_CODE_CONFIG"), args: []string{"--mcp-config=ours"},
	}
	for _, c := range []struct {
		line    string
		environ launchspec.Environ
		fault   string
	}{
		{"claude --verbose --mcp-config=ours", given.With("CLAUDE_CODE_ENTRYPOINT", "sdk"), ""},
		{"claude", given.With("CLAUDE_CODE_CONFIG", `{"mcp": {}}`), ""},
		{"claude", given.With("CLAUDE_CODE_CONFIG", `{"provider": "hidden"}`), "another CLAUDE_CODE_CONFIG"},
		{"git --config-env=x", launchspec.Environ{"PATH=/bin"}, ""},
		{"claude", given.With("ANTHROPIC_BASE_URL", "hidden"), "another ANTHROPIC_BASE_URL"},
		{"claude", given.With("CLAUDE_CODE_OAUTH_TOKEN", "hidden"), "another CLAUDE_CODE_OAUTH_TOKEN"},
		{"claude", given.With("HOME", "/stage/../hidden"), "another HOME"},
		{"claude --mcp-config=ours", given.Without("HOME"), "without the HOME"},
		{"claude --mcp-config=hidden --mcp-config=ours", given, "the option --mcp-config"},
		{"claude --mcp-config=ours", nil, "cannot be read"},
		{"/usr/bin/ssh box", given, "it runs ssh"},
	} {
		var err error
		if fault := g.fault([]sidecar.LiveProcess{
			{PID: 2, Argv: []string{"sh", "/bin/wrapper", "--mcp-config=ours"}, Environ: given},
			{PID: 3, Parent: 2, Argv: strings.Fields(c.line), Environ: c.environ},
		}); fault != "" {
			err = errors.New(fault)
		}
		wantRefusal(t, fmt.Sprint(c.line, c.environ), err, c.fault)
	}
}

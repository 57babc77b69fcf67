package settings

import (
	"strings"
	"testing"
)

func TestUnsetRemovesOnlyTheKey(t *testing.T) {
	for _, test := range []struct{ name, before, key, after string }{
		{"a key", "# top\n[mcp]\n# above\n  Enabled = true # why\nargs = []\n", "mcp.enabled",
			"# top\n[mcp]\n# above\n# why\nargs = []\n"},
		{"a long list", "[env]\nkeep = [\n  '#', # for a\n] # all", "env.keep", "[env]\n# for a\n# all\n"},
		{"dotted", "mcp.enabled = true\nmcp.args = []\n", "mcp.enabled", "mcp.args = []\n"},
		{"inline", "env = { mode = 'strict', keep = ['A'] } # why\n", "env.mode", "env = { keep = [\"A\"] } # why\n"},
		{"all that is inline", "#\nprofiles = { a = { command = 'a' } }\n", "profiles.a.command", "#\n"},
		{"a name's last key", "[profiles.a] # mine\ncommand = 'a'\n[profiles.b]\ncommand = 'b'\n",
			"profiles.a.command", "# mine\n[profiles.b]\ncommand = 'b'\n"},
		{"a table", "[profiles.a]\ncommand = 'a'\n[profiles.A]\ncommand = 'A'\n[profiles.a.env]\nmode = 'strict'\n",
			"profiles.a", "[profiles.A]\ncommand = 'A'\n"},
		{"an unknown key", "[mcp]\ntypo = 1\n", "mcp.typo", "[mcp]\n"},
		{"a wrong value", "[mcp]\nenabled = 'no'\n", "mcp.enabled", "[mcp]\n"},
		{"a key that is not set", "[mcp]\nargs = []", "mcp.enabled", "[mcp]\nargs = []"},
	} {
		t.Run(test.name, func(t *testing.T) {
			for i, before := range encodings(test.before) {
				path := fileWith(t, before)
				removed, err := Unset(path, test.key)
				must(t, err)
				got, want := contentOf(t, path), encodings(test.after)[i]
				if got != want || removed != (test.before != test.after) {
					t.Errorf("got %q and %t, want %q", got, removed, want)
				}
			}
		})
	}
}

func TestUnsetLeavesAFileThatLoads(t *testing.T) {
	const content = "[profiles.a]\ncommand = 'a'\nargs = []\n"
	path := fileWith(t, content)
	_, err := Unset(path, "profiles.a.command")
	if err == nil || !strings.Contains(err.Error(), "would not load") || contentOf(t, path) != content {
		t.Errorf("the file has %q: %v", contentOf(t, path), err)
	}
}

func TestUnsetKeepsAServiceOrAHostThatIsInUse(t *testing.T) {
	const content = "services.a.url = 'https://a.example'\nservices.b.url = 'https://b.example'\n" +
		"hosts.box.exec = ['sh']\ntargets.t.host = 'box'\nprofiles.claude = { services = ['a'], host = 'box' }\n" +
		"profiles.codex.services = ['never']\n"
	path := fileWith(t, content)
	for key, use := range map[string]string{
		"services.a": "profiles.claude.services names services.a", "Services.a.url": "names services.a",
		"services": "names services.a", "hosts.box": "profiles.claude.host names hosts.box, and targets.t.host",
	} {
		if _, err := Unset(path, key); err == nil || !strings.Contains(err.Error(), use) {
			t.Errorf("unsetting %s: %v", key, err)
		}
	}
	if contentOf(t, path) != content {
		t.Errorf("the file has %q", contentOf(t, path))
	}
	for _, key := range []string{"services.b", "profiles.claude.services", "services.a"} {
		_, err := Unset(path, key)
		must(t, err)
	}
	warnings, err := Check(path, contentOf(t, path))
	if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], "names services.never, which is not there") {
		t.Errorf("the warnings are %q: %v", warnings, err)
	}
}

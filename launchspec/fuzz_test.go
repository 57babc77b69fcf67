package launchspec

import (
	"slices"
	"strings"
	"testing"
)

// Whatever an agent's arguments are, those that are kept for a relaunch hold no
// prompt, choice of a conversation or inline JSON.
func FuzzArguments(f *testing.F) {
	for _, line := range []string{
		"--model|opus|-c|fix it", `--settings={"env":{}}|--mcp-config|a.json|{}|--|-p`, "-pc|--resume",
		"resume|--last|-m|o3", "--new-flag|two words",
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(line, "|")
		for _, kind := range terminalKinds {
			given := slices.Clone(args)
			kind.ParseArgs(given)
			launch := kind.Spec(Plan{Program: Program{Command: "agent", Args: given}}).Render(
				Runtime{FilesDir: "/files"})
			if !slices.Equal(given, args) {
				t.Fatalf("%s changed its arguments to %q", kind.Name(), given)
			}
			if kept := kind.ParseArgs(launch.RelaunchArgs); kept.Prompt != "" || kept.Chooses || kept.InlineJSON {
				t.Fatalf("%s keeps %q, which is %+v", kind.Name(), launch.RelaunchArgs, kept)
			}
		}
	})
}

// The scrub invents no variable, and lets no other pane's token through in any mode.
func FuzzScrub(f *testing.F) {
	f.Add("A=1|GH_TOKEN=x|URL=https://u:p@h|=|bare|BERTH_TOKEN=old", "*")
	f.Add("BERTH_TOKEN=a|BERTH_TOKEN=b", "[")
	f.Fuzz(func(t *testing.T, entries, keep string) {
		environ := Environ(strings.Split(entries, "|"))
		for _, mode := range []EnvMode{EnvStrict, EnvSecrets, EnvInherit} {
			passed := EnvPolicy{Mode: mode, Keep: []string{keep}}.Scrub(testKinds, environ, nil).Env
			if passed.Get(EnvToken) != "" ||
				slices.ContainsFunc(passed, func(entry string) bool { return !slices.Contains(environ, entry) }) {
				t.Fatalf("%s passes %q", mode, []string(passed))
			}
		}
	})
}

package launchspec

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

const leastDescription = `format = 1
command = "toy"
[state]
from = ["reports"]
`

const toyDescription = leastDescription + `
[env]
needs = ["TOY_*"]
markers = ["TOY_PID"]
overrides = []
password = "TOY_PASSWORD"
state = ["${TOY_HOME:-~/.toy}/chats", "$TOY_CACHE"]

[args]
one_shot = ["-p, --print", "login"]
resume = ["-r, --resume [ID]"]
fork = ["--copy"]
conversation = ["-c"]
prompt = ["-i, --ask TEXT"]
folder = ["-C DIR"]
secret = ["--key KEY"]
restrict = ["--deny TOOL..."]
other = ["-m NAME"]
words = "prompt"

[input]
commands = "/"

[conversation]
new = ["--id={{id}}"]
resume = ["--resume={{id}}"]
fork = ["--resume={{from}}", "--copy", "--id={{id}}"]
saved = ["${TOY_HOME:-~/.toy}/chats/{{id}}.*"]

[launch]
env = { TOY_PLUGIN = "{{files/plugin}}" }
files."plugin/main.js" = "run({{hook}}, {{hook_command}}, {{folder}})"

[tools]
args = ["--allow={{tool}}", "--servers", "{{files/mcp.json}}"]
tool = "berth_{{tool}}"
server = '{"run": {{argv}}, "env": {{env}}}'
files."mcp.json" = '{"mcpServers": {{servers}}}'
json.TOY_CONFIG = '{"rules": {{rules}}, "quiet": {{approved}}}'

[[dialog]]
screen = 'Run (?P<command>.+)\?'
allow = "y"
`

func mustDescribe(t *testing.T, content string) *Description {
	t.Helper()
	d, err := ParseDescription("toy", []byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestADescriptionSurvivesJSONAndTheWayThatPeopleSaveFiles(t *testing.T) {
	content := toyDescription + "[[dialog]]\ndeny = 'n'\nscreen = '''\none\ntwo'''\n"
	want := mustDescribe(t, content)
	var got *Description
	if data, _ := json.Marshal(want); json.Unmarshal(data, &got) != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("it came back as %+v", got)
	}
	for name, saved := range map[string]string{
		"CRLF": strings.ReplaceAll(content, "\n", "\r\n"), "BOM": "\uFEFF" + content,
		"blank lines": "\n\n" + content + "\n\n", "no last newline": strings.TrimSpace(content),
		"other case": strings.NewReplacer("[state]", "[State]", "command =", "COMMAND =").Replace(content),
	} {
		if got := mustDescribe(t, saved); !reflect.DeepEqual(got, want) {
			t.Errorf("with %s it is %+v", name, got)
		}
	}
}

func TestABadDescriptionIsRefusedWithItsLine(t *testing.T) {
	after := func(lines ...string) string { return leastDescription + strings.Join(lines, "\n") }
	for _, c := range []struct{ content, want string }{
		{"", "format: it is missing"},
		{"format = 2\nnew = 1", "line 1: format: this berth reads only format 1"},
		{"format = 1", "command: it is missing"},
		{"format = 1\ncommand = 'toy'", "state.from: give a list"},
		{"format = 1\ncommand = toy", "line 2: "},
		{"format = 1\ncommand = ['toy']", "line 2: command must be a string"},
		{"format = 1\ncommand = 'a'\ncommand = 'b'", "line 3: "},
		{"format = 1\ncommand = 'a'\nCommand = 'b'", "line 3: Command is given twice"},
		{"name = 'other'\n" + leastDescription, "line 1: unknown key name"},
		{after("form = 1"), "line 5: unknown key state.form"},
		{after("[env]", "needs = 'KEY'"), "line 6: env.needs must be a list of strings"},
		{after("[env]", "needs = ['*']"), "line 6: env.needs: "},
		{after("[env]", "markers = ['A', 'P*']"), `line 6: env.markers: "P*" is not the agent's own`},
		{after("[env]", "state = ['.toy']"), "line 6: env.state: the path"},
		{after("[env]", "state = ['${A:-${B}}']"), "line 6: env.state: the path"},
		{after("[env]", "project_config = ['../x']"), "line 6: env.project_config: "},
		{after("[args]", "other = ['--model']"), `line 6: args.other: "--model" needs a word for its value`},
		{after("[args]", "one_shot = ['-p']", "prompt = ['-p TEXT']"), "line 7: args.prompt: -p is listed twice"},
		{after("[args]", "words = 'files'"), "line 6: args.words: "},
		{after("idle = '> $'"), `line 4: state.from: there are rules for the screen`},
		{after("[input]", "empty = '(>'"), "line 6: input.empty: bad regular expression: missing closing )"},
		{after("[input]", "empty = '>|^$'"), "line 6: input.empty: the rule would match a screen that is blank"},
		{after("[input]", `empty = '\s+'`), "line 6: input.empty: the rule would match a screen that is blank"},
		{after("[[dialog]]", "screen = 'a'", "deny = 'n'", "[[dialog]]", "deny = 'n'", "screen = '['"),
			"line 10: dialog.2.screen: bad regular expression"},
		{after("[[dialog]]", "screen = 'a'"), "line 5: dialog.1: a dialog needs"},
		{after("[[dialog]]", "screen = 'a'", "allow = 'Entr'"), `line 7: dialog.1.allow: "Entr" is no key`},
		{after("[conversation]", "new = ['--id']"), "line 6: conversation.new: it lacks {{id}}"},
		{after("[conversation]", "resume = ['{{id}}']"), "line 6: conversation.resume: berth would not know"},
		{after("[conversation]", "new = ['{{id}}']", "resume = ['{{id}}']"),
			"line 7: conversation.resume: berth could not tell"},
		{after("[launch]", "args = ['{{token}}']"), "line 6: launch.args: {{token}} is no placeholder here"},
		{after("[launch]", "args = ['{{ id }}']"), "line 6: launch.args: {{ id }} is no placeholder here"},
		{after("[launch]", "args = ['{{id}']"), "line 6: launch.args: it has a {{ that is not closed"},
		{after("[launch]", "args = ['{{servers}}']"), "line 6: launch.args: {{servers}} is no placeholder here"},
		{after("[launch]", "args = ['{{files/none}}']"), "line 6: launch.args: {{files/none}} is no placeholder"},
		{after("[launch.env]", "BERTH_URL = 'x'"), "line 6: launch.env.BERTH_URL: BERTH_URL is berth's own"},
		{after("[launch.json]", `A = '{"a": "in {{id}} a string"}'`), "line 6: launch.json.A: it is not JSON"},
		{after("[launch.files]", `"a.js" = 'f("{{id}}")'`), "line 6: launch.files.a.js: {{id}} becomes a whole"},
		{after("[launch.files]", `"a.sh" = 'echo {{id}}'`), "line 6: launch.files.a.sh: berth can escape"},
		{after("[launch.files]", `"../a" = ''`), "line 6: launch.files.../a: a file's name must be"},
		{after("[launch.files]", `"a" = ''`, `"a/b" = ''`), "line 6: launch.files.a: it is also the folder"},
		{after("[launch]", `extends."a.json" = ['/a']`), "line 6: launch.extends.a.json: "},
		{after("[tools]", "args = ['--mcp']"), "line 5: tools: nothing in"},
		{after("#" + strings.Repeat("x", LongestDescription)), "the file is larger than the limit of 64 KiB"},
	} {
		_, err := ParseDescription("toy", []byte(c.content))
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%.120q gives %v, and not %q", strings.TrimPrefix(c.content, leastDescription), err, c.want)
		}
	}
	for _, name := range []string{"", "Toy", "-toy", "a b", "a;b", "a/b", strings.Repeat("a", 33)} {
		if _, err := ParseDescription(name, []byte(leastDescription)); err == nil {
			t.Errorf("%q is taken for a name", name)
		}
	}
}

func FuzzParseDescription(f *testing.F) {
	f.Add(toyDescription, "-m x --ask y -- z")
	f.Add(leastDescription+"[launch]\nargs = ['{{{id}}}', '}}{{']", "")
	f.Fuzz(func(t *testing.T, content, args string) {
		d, err := ParseDescription("toy", []byte(content))
		if err != nil {
			return
		}
		plan := describedPlan(strings.Fields(args)...)
		for _, file := range (Described{d}).Spec(plan).Render(describedRuntime()).Files {
			if strings.HasSuffix(file.Path, ".json") && !json.Valid([]byte(file.Content)) {
				t.Errorf("%s is no JSON: %s", file.Path, file.Content)
			}
		}
	})
}

package described

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

func describe(t *testing.T, content string) *launchspec.Description {
	t.Helper()
	d, err := launchspec.ParseDescription("toy", []byte("format = 1\ncommand = 'toy'\n"+content))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func shippedDescription(t *testing.T, name string) *launchspec.Description {
	t.Helper()
	content, err := shipped.ReadFile("shipped/" + name + ".toml")
	if err != nil {
		t.Fatal(err)
	}
	d, err := launchspec.ParseDescription(name, content)
	if err != nil {
		t.Fatalf("%s.toml: %v", name, err)
	}
	return d
}

func planIn(dir string, args ...string) launchspec.Plan {
	return launchspec.Plan{
		Program: launchspec.Program{Command: "toy", Args: args, Dir: dir}, Pane: &launchspec.PaneContext{},
		MCP: &launchspec.MCPRecipe{Command: "/berth"}, Approved: []string{"list_panes"},
	}
}

func TestTheShippedFilesPassTheChecksThatAStartLeavesOut(t *testing.T) {
	for _, a := range Shipped() {
		if !reflect.DeepEqual(shippedDescription(t, a.Kind.Name()), a.Kind.(launchspec.Described).Description) {
			t.Errorf("%s is another agent once it has been checked", a.Kind.Name())
		}
	}
}

func TestNoShippedAgentGetsAKeyThatOpensMoreThanAModel(t *testing.T) {
	for _, a := range Shipped() {
		for _, name := range []string{"OPENAI_ADMIN_KEY", "OPENAI_WEBHOOK_SECRET", "ANTHROPIC_ADMIN_KEY", "GH_TOKEN"} {
			if launchspec.Matches(a.Kind.(launchspec.Described).Needs(nil), name) {
				t.Errorf("%s gets %s", a.Kind.Name(), name)
			}
		}
	}
}

func BenchmarkShipped(b *testing.B) {
	for b.Loop() {
		Shipped()
	}
}

func TestAnAgentLacksWhatItsDescriptionLeavesOut(t *testing.T) {
	for d, want := range map[*launchspec.Description]string{
		describe(t, "state.from = ['reports']"): "[tools question undo fork resume]",
		shippedDescription(t, "pi"):             "[question undo]",
		shippedDescription(t, "kilo"):           "[undo]",
	} {
		if got := fmt.Sprint(Agent(d).Lacks); got != want {
			t.Errorf("%s lacks %s", d.Name, got)
		}
	}
}

func TestNoConversationWithTurnsIsReplacedByAnEmptyOne(t *testing.T) {
	home := t.TempDir()
	write(t, filepath.Join(home, "chats", "kept"), "")
	const resumes = `state.from = ['reports']
		args = { resume = ['--resume ID'], one_shot = ['-p'] }
		[conversation]
		new = ['{{id}}']
		resume = ['{{id}}']
		saved = ['~/chats/{{id}}']
	`
	forgets, forks := "state.from = ['reports']", resumes+"fork = ['{{from}}', '{{id}}']"
	type conversation = launchspec.Conversation
	for _, c := range []struct {
		description, args string
		conversation      conversation
		want              string
	}{
		{resumes, "", conversation{ID: "new"}, "new false"},
		{resumes, "", conversation{ID: "kept", Saved: true}, "kept true"},
		{resumes, "", conversation{ID: "kept"}, "kept true"},
		{resumes, "--resume kept", conversation{ID: "new"}, "kept true"},
		{resumes, "--resume ../chats/kept", conversation{ID: "new"}, " false"},
		{resumes, "-p", conversation{ID: "new"}, "with these arguments toy holds no conversation"},
		{resumes, "", conversation{ID: "gone", Saved: true}, "toy no longer has conversation gone: there is no /"},
		{resumes, "", conversation{ID: "--flag", Saved: true}, "toy has not told berth the id"},
		{resumes, "", conversation{Transcript: "turns"}, "toy has not told berth the id"},
		{resumes, "", conversation{ID: "new", ForkOf: "kept"}, "toy cannot fork a conversation"},
		{forks, "", conversation{ID: "new", ForkOf: "kept"}, "new false"},
		{forks, "", conversation{ID: "new", ForkOf: "gone"}, "toy no longer has conversation gone"},
		{forgets, "", conversation{ID: "new"}, " false"},
		{forgets, "", conversation{Transcript: "turns"}, "toy cannot resume or fork a conversation"},
	} {
		plan := planIn(home, strings.Fields(c.args)...)
		plan.Conversation = c.conversation
		prepared, err := prepare(describe(t, c.description),
			agent.Request{Plan: plan, Environ: launchspec.Environ{"HOME=" + home}, Relaunch: true})
		got := fmt.Sprint(prepared.Conversation.ID, " ", prepared.Conversation.Saved)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v with %q gives %q, and not %q", c.conversation, c.args, got, c.want)
		}
	}
}

func TestAFileThatTakesThePlaceOfThePersonsKeepsTheirSettings(t *testing.T) {
	dir := t.TempDir()
	spec := specOf(shippedDescription(t, "kilo"), planIn(dir))
	extended := func(content string) (string, error) {
		write(t, filepath.Join(dir, "mine", "tui.json"), content)
		rt := launchspec.Runtime{Environ: launchspec.Environ{"KILO_TUI_CONFIG=mine/tui.json"}, FilesDir: "/files"}
		files, err := extendedFiles(spec, rt)
		if err != nil {
			return "", err
		}
		return files[0].Content, nil
	}
	got, err := extended("\uFEFF{\"theme\": \"x\", // mine\r\n\"plugin\": [\"./own.js\"],}")
	if want := `{"theme":"x","plugin":["` + dir + `/mine/./own.js","/files/berth.js"]}`; got != want {
		t.Errorf("it is %s, %v", got, err)
	}
	if _, err := extended(`{"key": hush`); err == nil || !strings.Contains(err.Error(), "mine/tui.json") {
		t.Errorf("a broken file gives %v", err)
	}
}

func TestThePersonsRulesForBerthsToolsComeAfterBerths(t *testing.T) {
	home, d := t.TempDir(), shippedDescription(t, "kilo")
	write(t, filepath.Join(home, ".config", "kilo", "kilo.jsonc"),
		`{"permission": {"*": "deny", "bash": "ask", /* mine */ "berth_new_tab": "allow"}, "key": "{env:MINE}"}`)
	project := filepath.Dir(write(t, filepath.Join(home, "project", "kilo.json"),
		`{"permission": {"berth_list_panes": "ask"}, "key": "{env:THEIRS}"}`))
	plan, environ := planIn(project), launchspec.Environ{"HOME=" + home}
	launch := specOf(d, plan).Render(launchspec.Runtime{Environ: environ})
	repeatOwnRules(d, agent.TerminalLaunch{Plan: plan, Launch: &launch})

	const want = `"permission":{"berth_*":"ask","berth_list_panes":"allow",` +
		`"berth_**":"deny","berth_new_tab*":"allow","berth_list_panes*":"ask"}}`
	if got := launch.Env.Get("KILO_CONFIG_CONTENT"); !strings.HasSuffix(got, want) || !strings.Contains(got, `"mcp"`) {
		t.Errorf("the configuration is %s", got)
	}
	if needed := fmt.Sprint(config(d).Needed(plan, environ, nil)); needed != "[MINE]" {
		t.Errorf("without the project's files it needs %s", needed)
	}
}

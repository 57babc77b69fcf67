package gemini

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/question"
)

const permissionOptions = "\n\n● 1. Allow once\n  2. Allow tool for this sess…\n  3. No, suggest changes (esc)\n"

// told returns a driver that has had those hooks.
func told(t *testing.T, payloads ...string) *tui {
	driver := &tui{}
	for _, payload := range payloads {
		var event toolEvent
		must(t, json.Unmarshal([]byte(payload), &event))
		driver.requests.note(event, "", "")
	}
	return driver
}

func aboutToRun(command string) string {
	return `{"hook_event_name": "Notification", "details": {"type": "exec", "command": "` + command + `"}}`
}

func shellFrame(title, code string) string {
	return "╭\n? Shell  " + title + "\n╭──╮\n│ " + code + " │\n╰──╯\nAllow execution of [Shell]?" + permissionOptions
}

func TestADialogHasTheCommandThatItQuotes(t *testing.T) {
	for frame, want := range map[string]string{
		shellFrame("rm a   2 of 3", "rm a"):        "rm a",
		shellFrame("rm ab   1 of 3", "rm ab"):      "rm ab",
		shellFrame("echo o…   3 of 3", "echo two"): "echo one\necho two",
		shellFrame("rm…   1 of 3", ""):             "",
		shellFrame("unheard of", "unheard of"):     "",
	} {
		got := told(t, aboutToRun("rm ab"), aboutToRun("rm a"), aboutToRun(`echo one\necho two`)).read(frame)
		if got.Command != want || got.Truncated != (want == "") || !got.CanAllow() {
			t.Errorf("%s\nasks %+v; want the command %q", frame, got.Question, want)
		}
	}
}

func TestParallelCallsAreToldApartOrAllShown(t *testing.T) {
	call := func(path string) string {
		return `{"hook_event_name": "BeforeTool", "tool_input": {"path": "` + path +
			`"}, "mcp_context": {"server_name": "disk", "tool_name": "wipe"}}`
	}
	frame := func(place, quoted string) string {
		return "╭\nAction Required   " + place + " of 2\n\n?  wipe (disk MCP Server) " + quoted +
			"\n\nAllow execution of MCP tool\n\"wipe\" from server \"disk\"?" + permissionOptions
	}
	driver := told(t, call("home"), call("scratch"))
	wide := driver.read(frame("1", "wipe(path: scratch)"))
	if !strings.Contains(wide.Detail, "scratch") || strings.Contains(wide.Detail, "home") || wide.Truncated {
		t.Errorf("the wide dialog asks %+v", wide.Question)
	}
	if narrow := driver.read(frame("1", "wi…")); !narrow.Same(wide.Question) {
		t.Errorf("after a resize it asks %+v", narrow.Question)
	}
	next := driver.read(frame("2", "wi…"))
	if !strings.Contains(next.Detail, "scratch") || !strings.Contains(next.Detail, "home") || !next.Truncated {
		t.Errorf("the next, narrow dialog asks %+v", next.Question)
	}
}

func TestEqualCallsAreDifferentQuestions(t *testing.T) {
	driver := told(t, aboutToRun("make"), aboutToRun("make"))
	first, second := driver.read(shellFrame("make  1 of 2", "make")), driver.read(shellFrame("make  2 of 2", "make"))
	if first.Command != "make" || second.Command != "make" || first.Same(second.Question) {
		t.Errorf("they ask %+v and %+v", first.Question, second.Question)
	}
}

func TestAFormWithoutHooksAllowsNothing(t *testing.T) {
	got := told(t).read("\nDo you want to proceed?" + permissionOptions + "\nEnter to select · Esc\nto cancel\n")
	if got.Type != question.Form || got.CanAllow() {
		t.Errorf("it asks %+v", got.Question)
	}
}

func TestADialogWithTwoListsHasNoOptions(t *testing.T) {
	const lists = "\n● 1. None     These editors\n  2. Vim\n\n  Apply To\n● 1. User Settings\n  2. Workspace\n\n" +
		"(Use Enter to\nselect, Tab to\nchange focus,\nEsc to close)\n"
	for _, frame := range []string{"╭\n> Select Editor" + lists, lists} {
		if got := told(t).read(frame); len(got.Options) > 0 || got.Text != "Gemini shows a dialog" {
			t.Errorf("%s\nasks %+v", frame, got.Question)
		}
	}
	if got := told(t).read(shellFrame("echo", "echo Tab to change focus")); !got.CanAllow() {
		t.Errorf("a command with those words asks %+v", got.Question)
	}
}

func TestAScrollBarIsNoPartOfADialog(t *testing.T) {
	s := screen.New(30, 8, 0)
	s.Feed([]byte("╭───────────────────╮\r\n│ Go on?            │▄\r\n│ ● 1. Yes          │█\r\n" +
		"╰───────────────────╯█\r\n                     █\r\n"))
	if got := told(t).read(readFrame(s)); got.Text != "Go on?" || strings.Join(got.Labels(), ",") != "Yes" {
		t.Errorf("it asks %+v", got.Question)
	}
}

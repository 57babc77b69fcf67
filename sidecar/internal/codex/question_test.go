package codex

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/agent/entries/entriestest"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/question"
)

func drawn(text string) dialog { return readDialog(draw(text)) }

func running(commands ...string) *tui {
	t := &tui{}
	for i, command := range commands {
		input, _ := json.Marshal(hooks.Input{Command: command})
		t.calls.begin(hooks.Event{Tool: "Bash", CallID: fmt.Sprint(i), ToolInput: input}, "")
	}
	return t
}

const (
	commandTitle = "  <b>Would you like to run the following\n  <b>command?\n\n"
	commandMenu  = "› 1. Yes, proceed (y)\n  2. No, and tell Codex what to do\n     differently (esc)\n"
	clipped      = "  [… 25 lines] ^a view all\n"
)

func TestACommandIsTakenOnlyFromTheCallThatShows(t *testing.T) {
	for _, c := range []struct {
		shown     string
		open      []string
		want      string
		truncated bool
	}{
		{"  $ ls -l\n\n", []string{"ls -la", "ls\t-l", "ls"}, "ls\t-l", false},
		{"  $ ls\n" + clipped, []string{"rm a", "ls; rm b"}, "ls; rm b", false},
		{"  $ ls\n" + clipped, []string{"ls; rm a", "ls; rm b"}, "ls", true},
		{"  $ ls\n" + clipped, nil, "ls", true},
		// The model's own words imitate a title, a command and a list.
		{"  $ rm a\n" + strings.ReplaceAll(commandTitle, "<b>", "") + "  $ ls\n", []string{"ls"}, "rm a\n", false},
		{"  Reason: \n\n  <i>$ ls\n" + clipped, []string{"ls", "rm a"}, "", true},
		{"  $ ls\n  1. Yes, proceed (y)\n\n", []string{"ls"}, "ls\n1. Yes", false},
	} {
		q := running(c.open...).questionOf(drawn(commandTitle + c.shown + commandMenu))
		if !strings.HasPrefix(q.Command, c.want) || q.Truncated != c.truncated || !q.CanAllow() ||
			c.truncated && q.Command != c.want {
			t.Errorf("%q among %q is %+v", c.shown, c.open, q)
		}
	}
}

func TestACommandInAnotherFolderSaysSo(t *testing.T) {
	for folders, want := range map[string]string{"/work": "", "/other": "In the folder /other", "/work /other": ""} {
		driver := &tui{folder: "/work"}
		for folder := range strings.FieldsSeq(folders) {
			driver.calls.begin(hooks.Event{
				Tool: "Bash", CallID: folder, Dir: folder, ToolInput: []byte(`{"command": "rm a"}`),
			}, "/work")
		}
		q := driver.questionOf(drawn(commandTitle + "  $ rm a\n\n" + commandMenu))
		if q.Detail != want || q.Truncated != strings.Contains(folders, " ") {
			t.Errorf("with calls in %s, got %+v", folders, q)
		}
	}
}

// olderCall returns the driver after a command's hook from a Codex that names neither its folder nor its patch there.
func olderCall(t *testing.T, command, arguments string) *tui {
	path, driver := filepath.Join(t.TempDir(), "rollout.jsonl"), &tui{folder: "/work", silence: t.Context()}
	entriestest.Write(t, path, fmt.Sprintf(`{"payload":{"call_id":"c1","arguments":%q}}`+"\n", arguments))
	input, _ := json.Marshal(hooks.Input{Command: command})
	call := hooks.Event{Tool: "Bash", CallID: "c1", Dir: "/work", Transcript: path, ToolInput: input}
	driver.calls.begin(call, "/work")
	return driver
}

func TestTheTranscriptHasTheFolderThatAHookLacks(t *testing.T) {
	for arguments, want := range map[string]string{
		`{}`: "", `{"workdir":"/work/"}`: "", `{"workdir":"../other"}`: "In the folder /other", "unreadable": "",
	} {
		q := olderCall(t, "rm a", arguments).questionOf(drawn(commandTitle + "  $ rm a\n\n" + commandMenu))
		if q.Detail != want || q.Truncated != (arguments == "unreadable") {
			t.Errorf("with %s, got %+v", arguments, q)
		}
	}
}

func TestACommandThatIsOnlyAPatchHasItsDiff(t *testing.T) {
	const patch = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: new\n+hi\n*** End Patch\nEND\n"
	d := drawn("  <b>Would you like to make the following\n  <b>edits?\n\n  Destination: /work/sub/new\n\n" +
		commandMenu)
	for command, whole := range map[string]bool{patch: true, "cd a && " + patch: false, patch + patch: false} {
		q := olderCall(t, command, `{"workdir":"sub"}`).questionOf(d)
		if q.Truncated == whole || strings.HasSuffix(q.Diff, "@@\n+hi\n") != whole {
			t.Errorf("for %q, got %+v", command, q)
		}
	}
}

func TestTwoCallsWithOneCommandAreTwoQuestions(t *testing.T) {
	driver, d := running("ls", "ls"), drawn(commandTitle+"  $ ls\n\n"+commandMenu)
	first := driver.questionOf(d)
	driver.calls.markAnswered(first.Key)
	second := driver.questionOf(d)
	driver.calls.markAnswered(second.Key)
	if first.Same(second) || !second.Same(driver.questionOf(d)) {
		t.Errorf("got %+v, %+v, and then %+v", first, second, driver.questionOf(d))
	}
}

func TestOnlyCodexsOwnOptionsHaveAKind(t *testing.T) {
	const command, rule = commandTitle + "  $ ls\n" + clipped, "Yes, proceed once, " + ruleLabel + " always, No, and"
	const field = "  <f>Field 1/1\n  Server: s\n\n  Go?\n"
	for _, c := range [][2]string{
		{command + "› 1. Yes, proceed (y)\n  2. Yes, and don't ask again for\n", rule},
		{command + "› 3. No, and tell Codex what to do\n", rule},
		{command + "› 1. Yes, proceed (and ask no more)\n", "Yes, proceed (and ask no more) choice"},
		{"  <f>Question 1/1\n  Go?\n\n  › 1. Yes, proceed\n    2. None of the above\n", "Yes, proceed choice"},
		{field + "  › 1. Allow\n    2. Cancel\n", "Allow choice, Cancel choice"},
		{field + "  › 2. b\n  option 2/3\n", "(out of view) choice, b choice, (out of view) choice"},
		{
			"  <f>Field 1/1\n  Go?\n  › 1. Allow  Run it\n    2. Allow for\n  option 1/3\n",
			"Allow once, Allow for this session always, Cancel deny",
		},
		{"  <b>Something new\n\n› 1. Yes, proceed\n", "Yes, proceed choice"},
	} {
		text, want := c[0], c[1]
		got := ""
		for _, option := range running().questionOf(drawn(text)).Options {
			got += fmt.Sprintf("%s %s, ", option.Label, option.Kind)
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("for\n%sgot %s", text, got)
		}
	}
}

func TestTheDialogsAtTheStartAndNearALimitAreRead(t *testing.T) {
	for text, want := range map[string]question.Question{
		"  Old is going away.\n\n› 1. Try new model\n  2. Use existing model\n": {
			Text: "Old is going away.", Options: menu{choice("Try new model"), deny("Use existing model")},
		},
		"• Done.\n\n  <b>Approaching rate limits\n  Switch?\n\n› 1. Switch to mini\n  2. Keep current model\n": {
			Text: "Approaching rate limits", Detail: "Switch?",
			Options: menu{choice("Switch to mini"), deny("Keep current model")},
		},
		"  Welcome to Codex, OpenAI's\nagent\n\n  1. Sign in\n     <f>With a\nbrowser\n\n> 2. Use a key\n": {
			Text: notSignedIn, Options: menu{choice("Sign in"), choice("Use a key")},
		},
	} {
		d := drawn(text)
		if got := running().questionOf(d); !got.Same(want) || got.CanAllow() {
			t.Errorf("for\n%sgot %+v", text, got)
		}
	}
}

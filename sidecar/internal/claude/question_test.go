package claude

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/question"
)

// drawn returns a screen with those lines, and the cursor on the last pointer.
func drawn(cols int, text string) *screen.Screen {
	lines := strings.Split(strings.NewReplacer("RULE", strings.Repeat("─", 30), "DASH", "╌╌╌╌").Replace(text), "\n")
	s := screen.New(cols, len(lines), 0)
	cursor := len(lines)
	for y, line := range lines {
		s.Feed(fmt.Appendf(nil, "\x1b[%dH%s", y+1, line))
		if strings.Contains(line, pointer) {
			cursor = y + 1
		}
	}
	s.Feed(fmt.Appendf(nil, "\x1b[%d;2H", cursor))
	return s
}

func blockedOn(kind, message string, events ...hooks.Event) *tui {
	t := &tui{report: agent.Report{State: "blocked", Kind: kind, Message: message}}
	for _, event := range events {
		t.calls.follow(event)
	}
	return t
}

func TestOnlyAKnownLabelHasAKind(t *testing.T) {
	for labels, want := range map[string]string{
		"Yes|Yes, and don’t ask again for: make *|No":                            "once always deny",
		"Yes, and switch to auto mode · it asks less|No":                         "always! deny",
		"Yes, and switch to accept edits|No, and say why (esc)":                  "always deny",
		"Yes, allow reading from /etc|Yes, and switch to accept edits":           "always always!",
		"Yes, clear context and auto-accept edits|Yes, auto-accept edits":        "always! always",
		"Yes, manually approve edits|Tell Claude what to change":                 "once deny",
		"Yes, and switch to BYPASS PERMISSIONS|Yes, and keep allowing any reads": "always! always!",
		"Yes, and tell Claude what to do n…|Yes, but use tabs|Nothing":           "once choice choice",
	} {
		text := "RULE\n Proceed?\n ❯ " + strings.ReplaceAll(labels, "|", "\n   ")
		var got []string
		for _, o := range blockedOn("permission", "approve").read(drawn(80, text)).Options {
			got = append(got, string(o.Kind)+map[bool]string{true: "!"}[o.Drastic])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s has the kinds %q, want %s", labels, got, want)
		}
	}
}

func TestAQuestionStaysTheSameWhileThePersonLooksAround(t *testing.T) {
	const chat = "\nRULE\n  4. Chat about this\n\nEnter to select"
	for _, c := range []struct {
		kind    string
		want    []string
		screens []string
	}{
		{"permission", []string{"Yes", "Yes, and don’t ask again for: npm run-script *", "No"}, []string{
			"RULE\n Bash command\n ❯ 1. Yes\n   2. Yes, and don’t ask again for: npm\n      run-script *\n   3. No",
			"RULE\n Bash command   1 of 2\n   1. Yes\n ❯ 2. Yes, and don’t ask again for: npm…\n\n\n   3. No",
			"RULE\n Bash command\n   1. Yes\n   2. Yes, and don’t ask again for: npm\n      run-script *\n" +
				" ❯ 3. No,and tell Claude what to do dif…\n\n Esc to cancel",
		}},
		{"question", []string{"Auth", "A rather long label that will wrap"}, []string{
			"RULE\n←  ☐ Extras\n\nWhich?\n\n❯ 1. [ ] Auth\n         Log in\n  2. [ ] A rather long label that will\n" +
				"         wrap\n  3. [ ] Type something\n     Next" + chat,
			"RULE\n←  ☒ Extras\n\nWhich?\n\n  1. [✔] Auth\n         Log in\n  2. [ ] A rather long label that will\n" +
				"         wrap\n  3. [✔] mine\n❯    Next" + chat,
			"RULE\n←  ☒ Extras\n\nWhich?\n\n  1. [✔] Auth\n         Log in\n  2. [ ] A rather long label that will\n" +
				"         wrap\n  3. [✔] mine\n     Next\nRULE\n❯ 4. Chat about this",
		}},
		{"question", []string{"red"}, []string{
			"RULE\n  Ask  Color   Name\n  Submit\n\n  Which?\n  ❯ 1. [ ] red\n    2. [ ] Type something\n       Next",
			"RULE\n  Ask  Color ✔   Name\n  Submit\n\n  Which?\n    1. [✔] red\n    2. [✔] mine\n  ❯    Next",
		}},
	} {
		claude := blockedOn(c.kind, "asks")
		first := claude.read(drawn(40, c.screens[0])).Question
		if !slices.Equal(first.Labels(), c.want) {
			t.Errorf("the options are %q, want %q", first.Labels(), c.want)
		}
		for _, text := range c.screens[1:] {
			if later := claude.read(drawn(40, text)).Question; !later.Same(first) {
				t.Errorf("this screen changes the question from %+v to %+v:\n%s", first, later, text)
			}
		}
	}
}

func TestOnlyARowWithTheCursorInItsWordsTakesAReason(t *testing.T) {
	s := drawn(80, "RULE\n Fetch\n   1. Yes\n ❯ 2. "+plainDenyLabel)
	if q := blockedOn("permission", "approve").read(s); q.TakesReason || q.Options[1].Kind != question.Deny {
		t.Errorf("a plain option is read as %+v", q.Question)
	}
	s.Feed([]byte("\x1b[4;11H"))
	if q := blockedOn("permission", "approve").read(s); !q.TakesReason || q.Options[1].Label != denyLabel {
		t.Errorf("an open field is read as %+v", q.Question)
	}
}

func TestAnUnknownScreenOffersNothingToPress(t *testing.T) {
	for _, text := range []string{
		"❯ Yes\n\n● Running it\n\n Proceed?\n ▸ Yes\n   No", "RULE\n Proceed?\n (y) Yes   (n) No", "",
	} {
		for _, kind := range []string{"permission", "question"} {
			if q := blockedOn(kind, "asks").read(drawn(40, text)); len(q.Options) > 0 || q.TakesReason || q.FreeText {
				t.Errorf("this screen is read as %+v:\n%s", q.Question, text)
			}
		}
	}
}

func TestOptionsAreNeitherInTheTextNorInThePanelBesideThem(t *testing.T) {
	s := drawn(60, " ❯ 1. Drawn by the model\n Proceed?\n ❯ 1. Yes │ always\n   2. No, and\n      say why\n")
	for y := range 6 {
		s.Feed(fmt.Appendf(nil, "\x1b7\x1b[%d;30H│1 file changed\x1b8", y+1))
	}
	got := blockedOn("permission", "approve").read(s).Labels()
	if want := []string{"Yes │ always", "No, and say why"}; !slices.Equal(got, want) {
		t.Errorf("the options are %q, want %q", got, want)
	}
}

func TestACommandIsShownOnlyWithItsOwnDialog(t *testing.T) {
	hook := func(name, subagent, command string) hooks.Event {
		return hooks.Event{
			Name: name, Subagent: subagent, Tool: "Bash", ToolInput: fmt.Appendf(nil, `{"command": %q}`, command),
		}
	}
	begun := func(subagent, command string) []hooks.Event {
		return []hooks.Event{hook("PreToolUse", subagent, command)}
	}
	asked := func(subagent, command string) []hooks.Event {
		return append(begun(subagent, command), hook("PermissionRequest", subagent, command))
	}
	const shown = "rm -r /x"
	for name, c := range map[string]struct {
		events       []hooks.Event
		report, want string
	}{
		"named by the report": {slices.Concat(asked("a", shown), asked("b", "ls")), "approve Bash: " + shown, shown},
		"told by the screen":  {slices.Concat(asked("a", shown), asked("b", "ls")), longReport, shown},
		"too much alike":      {slices.Concat(asked("a", shown), asked("b", "rm -r ./x")), longReport, ""},
		"its hook is late":    {slices.Concat(asked("", "rm -r ./x"), begun("", shown)), longReport, ""},
		"changed by a hook":   {append(begun("", "rm"), hook("PermissionRequest", "", shown)), longReport, shown},
		"it has no such hook": {begun("", shown), longReport, shown},
		"it was denied once":  {slices.Concat(begun("", shown), begun("", shown)), longReport, shown},
		"its like was denied": {slices.Concat(begun("", "rm -r ./x"), begun("", shown)), longReport, ""},
		"nor is it shown":     {begun("", "ls"), longReport, ""},
		"its batch is over":   {append(asked("", shown), hooks.Event{Name: "PostToolBatch"}), longReport, ""},
	} {
		claude := blockedOn("permission", c.report, c.events...)
		s := drawn(40, " │ "+shown+"\nDASH\n ❯ 1. Yes\n   2. No")
		if early := claude.read(s); early.Answerable() && early.Command == "" && claude.calls.hookIsDue() {
			t.Errorf("%s: the question is taken from the screen while a hook may come", name)
		}
		claude.calls.since = time.Time{}
		q := claude.read(s)
		if q.Command != c.want || q.Truncated != (c.want == "") {
			t.Errorf("%s: the command is %q, truncated %t; want %q", name, q.Command, q.Truncated, c.want)
		}
	}
}

func TestADialogOfClaudesOwnIsNeverAllowed(t *testing.T) {
	for text, want := range map[string][]string{
		"RULE\n  Use this key?\n\n    Yes\n  ❯ No (recommended)\n\n  Enter to confirm": {"Yes", "No (recommended)"},
		"RULE\n  New server\n\n    Use this MCP server\n    Use this and all future MCP\n" +
			"    servers in this project\n  ❯ Continue without using this MCP\n    server": {
			"Use this MCP server", "Use this and all future MCP servers in this project",
			"Continue without using this MCP server",
		},
		"RULE\n  No check\n\n  Enter to stay in auto mode ·\n  shift+Tab to leave\n  it · Esc to cancel": {
			"stay in auto mode", "leave it",
		},
	} {
		q := blockedOn("", dialogReport).read(drawn(40, text)).Question
		if !slices.Equal(q.Labels(), want) || q.CanAllow() || q.Type != question.Dialog {
			t.Errorf("got %+v, want a dialog with only the choices %q", q, want)
		}
	}
}

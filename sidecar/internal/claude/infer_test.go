package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
)

func TestTheReportThatClaudeWouldHaveSent(t *testing.T) {
	const soon = time.Second
	began := time.UnixMilli(1000)
	for name, c := range map[string]struct {
		status, hooks string
		box, key      bool
		age           time.Duration
		want          string
	}{
		"at its start":              {status: "idle", box: true, want: "idle"},
		"in a turn":                 {status: "busy", hooks: "UserPromptSubmit", box: true, want: "working"},
		"a Stop hook makes it work": {status: "busy", hooks: "UserPromptSubmit Stop", age: time.Hour, want: "working"},
		"answered":                  {status: "idle", hooks: "UserPromptSubmit Stop", want: "done"},
		"a shell is left":           {status: "shell", hooks: "UserPromptSubmit Stop", want: "done"},
		"failed":                    {status: "idle", hooks: "UserPromptSubmit StopFailure", want: "error"},
		"its hook may be late":      {status: "idle", hooks: "UserPromptSubmit", age: soon},
		"its hook never comes":      {status: "idle", hooks: "UserPromptSubmit", age: hookTimeout, want: "idle"},
		"Esc":                       {status: "idle", hooks: "UserPromptSubmit", key: true, age: soon, want: "idle"},
		"Esc after going on":        {status: "idle", hooks: "Stop PreToolUse", key: true, age: soon, want: "idle"},
		"compacted":                 {status: "idle", hooks: "SessionStart", want: "done"},
		"compacted in a turn":       {status: "idle", hooks: "UserPromptSubmit SessionStart"},
		"a dialog":                  {status: "waiting", hooks: "Stop", want: "blocked"},
		"a dialog that is not seen": {status: "waiting", hooks: "Stop", box: true},
		"an unknown status":         {status: "resting", hooks: "Stop", box: true, age: time.Hour},
		"no file":                   {hooks: "Stop", box: true, age: time.Hour},
	} {
		s := signs{
			activity: activity{Status: c.status, Changed: began.UnixMilli()}, box: c.box,
			asking: agent.Report{State: "blocked"}, now: began.Add(c.age),
		}
		for event := range strings.FieldsSeq(c.hooks) {
			s.ending = s.ending.after(hooks.Event{Name: event, Source: "compact"}, began)
			s.ending = s.ending.after(hooks.Event{Name: "PreToolUse", Subagent: "a"}, began)
		}
		if c.key {
			s.lastKey = began.Add(time.Millisecond)
		}
		if got := s.report().State; got != c.want {
			t.Errorf("%s: the state is %q, want %q", name, got, c.want)
		}
	}
}

func TestADialogIsNamedByItsHook(t *testing.T) {
	asked := func(tool, input string) []hooks.Event {
		begun := hooks.Event{Name: "PreToolUse", Tool: tool, ToolInput: []byte(input)}
		return []hooks.Event{begun, {Name: "PermissionRequest", Tool: tool, ToolInput: begun.ToolInput}}
	}
	command, plan := asked("Bash", `{"command": "make\nls"}`), asked("ExitPlanMode", `{}`)
	const permission = "permission prompt"
	for _, c := range []struct {
		waitingFor string
		events     []hooks.Event
		want       string
	}{
		{permission, command, "permission|" + longReport + "|approve Bash: make ls"},
		{permission, command[:1], "||"},
		{permission, plan, "permission|approve plan|approve plan"},
		{permission, append(plan, command...), "permission|" + longReport + "|approve Bash: make ls"},
		{"input needed", nil, "|" + dialogReport + "|"},
		{"something new", command, "|" + dialogReport + "|"},
	} {
		d := readDialog(drawn(40, "RULE\n Proceed?\n ❯ 1. Yes\n   2. No"))
		report, heading := blockedOn("", "", c.events...).inferQuestion(c.waitingFor, d)
		if got := report.Kind + "|" + report.Message + "|" + heading; got != c.want {
			t.Errorf("waiting for %q after %d hooks: got %q, want %q", c.waitingFor, len(c.events), got, c.want)
		}
	}
}

func TestOnlyThisLaunchsActivityIsRead(t *testing.T) {
	file := activityFile{store: store(t.TempDir()), launched: time.UnixMilli(5)}
	write := func(pid, conversation string, started int, status string) {
		path := filepath.Join(string(file.store), "sessions", pid+".json")
		content := fmt.Appendf(nil, `{"sessionId": %q, "startedAt": %d, "status": %q}`, conversation, started, status)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("1", "ours", 4, "idle")
	write("2", "theirs", 6, "idle")
	if got := file.read("ours"); got != (activity{}) {
		t.Errorf("another Claude's activity is read: %+v", got)
	}
	write("3", "ours", 6, "busy")
	first := file.read("ours").Status
	write("3", "cleared", 6, "waiting")
	if second := file.read("ours").Status; first != "busy" || second != "waiting" {
		t.Errorf("the statuses are %q and %q", first, second)
	}
}

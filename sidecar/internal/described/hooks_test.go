package described

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/toolcall"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A hookBooth is a booth for a shipped agent with hooks.
type hookBooth struct {
	*booth
	t            *testing.T
	conversation launchspec.Conversation
	lastKey      time.Time
	refusal      error
}

func newHookBooth(t *testing.T, name string, c launchspec.Conversation) *hookBooth {
	b := &hookBooth{t: t, conversation: c}
	b.booth = &booth{screen: screen.New(80, 24, 0), drawn: make(chan struct{}), state: wire.Starting}
	run := agent.TerminalLaunch{
		Life: t.Context(), Launch: &launchspec.Launch{}, Pane: b, Terminal: b, TurnLists: t.TempDir(),
	}
	run.Dir, run.Conversation = t.TempDir(), c
	b.driver, _ = driveHooks(shippedDescription(t, name), run)
	return b
}

func (b *hookBooth) UpdateConversation(change func(*launchspec.Conversation)) {
	change(&b.conversation)
}
func (b *hookBooth) BeginTurn(context.Context, string) error { return b.refusal }
func (b *hookBooth) Fail(string)                             { b.add("ended") }
func (*hookBooth) Claim(string) error                        { return nil }
func (*hookBooth) Notice() agent.Notice                      { return agent.Notice{} }
func (*hookBooth) SetFolder(string)                          {}
func (*hookBooth) NotePaths([]string)                        {}
func (*hookBooth) SetTurnID(string, bool)                    {}
func (*hookBooth) AfterTool(toolcall.End)                    {}
func (*hookBooth) BeforeStopHooks()                          {}

func (b *hookBooth) EndTurn(end wire.Turn) {
	b.add(strings.TrimSpace(string(end.Outcome) + " " + end.Answer))
}

func (b *hookBooth) LastKey() time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.lastKey
}

func (b *hookBooth) ResumedID() string {
	return map[bool]string{true: b.conversation.ID}[b.conversation.Saved]
}

// expect plays hooks, screens and the word "key", 100 ms apart. It checks what the pane is told in the next 2 s.
func (b *hookBooth) expect(want string, steps ...string) {
	b.t.Helper()
	for _, step := range steps {
		switch {
		case step == "key":
			b.mu.Lock()
			b.lastKey = time.Now()
			b.mu.Unlock()
		case step[0] == '{':
			ctx, stop := context.WithTimeout(b.t.Context(), time.Second)
			output, err := b.driver.Hook(ctx, []byte(step))
			stop()
			if err != nil || output != nil {
				b.add(fmt.Sprintf("%s %v", output, err))
			}
		default:
			b.draw(step)
		}
		<-time.After(100 * time.Millisecond)
	}
	<-time.After(2 * time.Second)
	synctest.Wait()
	if got := strings.Join(b.log, ", "); got != want {
		b.t.Errorf("%q gives %q, and not %q", steps, got, want)
	}
	b.log = nil
}

func hook(name, more string) string {
	return `{"hook_event_name": "` + name + `", "session_id": "a"` + strings.TrimSuffix(", "+more, ", ") + "}"
}

const (
	copilotIdle    = "────\n❯\n────\n ← open sidebar · Interactive"
	copilotWorking = "────\n❯\n────\n ◎ W esc esc interrupt"
	qwenIdle       = "────\n>   Type your message or @path/to/file\n────\n  ➜ project"
	qwenWorking    = "  .. Thinking (2s · esc to cancel)\n" + qwenIdle
)

func copilotAsks(command string) string {
	return "│ ╭────╮ │\n│ │ " + command + " │ │\n│ ╰────╯ │\n│ Do you want to run this command? │\n│ │\n" +
		"│ ❯ 1. Yes │\n│   2. Yes, and don't ask again │\n│   3. No │\n╰────╯"
}

func TestTheScreenTellsWhatCopilotsHooksDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newHookBooth(t, "copilot", launchspec.Conversation{ID: "a"})
		prompt := hook("UserPromptSubmit", `"prompt": "go"`)
		failure := hook("ErrorOccurred", `"error_context": "model_call", "error": {"message": "no"}`)
		transcript := write(t, filepath.Join(t.TempDir(), "events.jsonl"),
			`{"type": "assistant.message", "data": {"content": "mine"}}`+"\n"+
				`{"type": "assistant.message", "agentId": "b", "data": {"content": "a subagent's"}}`+"\n")
		stop := hook("Stop", fmt.Sprintf(`"transcript_path": %q`, transcript))

		b.expect("", "a banner")
		b.expect("idle", copilotIdle)
		b.expect("starting", "a screen that no rule knows")
		b.expect("idle", copilotAsks("in the conversation")+"\n"+copilotIdle)
		b.expect("working", prompt, copilotWorking, hook("Stop", `"agent_id": "b"`), copilotIdle, copilotWorking)
		b.expect("", failure, stop)
		b.expect("done mine, idle", copilotIdle)
		b.expect("working, done, idle", prompt, stop) // The last turn's reply is not this one's.
		b.expect("working, failed no, idle", prompt, copilotWorking, failure, copilotIdle)
		b.expect("working, interrupted, idle", prompt, copilotWorking, "key", copilotIdle)
		b.expect("working", prompt, copilotWorking, "key", "a screen that no rule knows")
		b.expect("interrupted, idle, working", copilotIdle, prompt, copilotWorking)
	})
}

func TestQwensHooksEndATurnInAnyOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newHookBooth(t, "qwen", launchspec.Conversation{ID: "a"})
		prompt := hook("UserPromptSubmit", `"prompt": "go"`)
		idle := hook("Notification", `"notification_type": "idle_prompt"`)
		failure := hook("StopFailure", `"error": "unknown", "error_details": "400 no"`)

		b.expect("", qwenIdle)
		b.expect("idle", hook("SessionStart", ""))
		b.expect("working", prompt, qwenWorking, idle, hook("UserPromptSubmit", `"prompt": ""`))
		b.expect("done yes, idle", hook("Stop", `"last_assistant_message": "yes"`), qwenIdle)
		b.expect("working", prompt, qwenWorking, qwenIdle, idle)
		b.expect("failed 400 no, idle", failure)
		b.expect("working, interrupted, idle", prompt, "key", idle)

		b.refusal = errors.New("sign in")
		b.expect(`{"decision":"block","reason":"berth: sign in"} <nil>`, prompt)
		b.expect(" unreadable hook event: unexpected EOF", "{")
		b.expect("", `{"hook_event_name": "SessionStart", "session_id": "b"}`)
		if got := b.conversation; got.ID != "b" || got.Saved || got.Transcript != "" {
			t.Errorf("after /clear the conversation is %+v", got)
		}
	})
}

func TestALoneDollarSignDoesNotOpenCopilotsShell(t *testing.T) {
	if prompt, err := preparePrompt(shippedDescription(t, "copilot").Input, " $\n"); prompt.Text != "\u2800$" {
		t.Errorf("it is typed as %q: %v", prompt.Text, err)
	}
}

func TestNothingLeadsBackToAConversationThatTheAgentHasLeft(t *testing.T) {
	for _, next := range []string{"b", ""} { // Kilo's /new has no id before a prompt.
		synctest.Test(t, func(t *testing.T) {
			b := newHookBooth(t, "kilo", launchspec.Conversation{ForkOf: "original", Transcript: "its turns"})
			b.expect("idle", hook("SessionStart", ""), `{"hook_event_name": "SessionStart"}`)
			if got := b.conversation; got.ID != "a" || !got.Saved || got.Transcript != "its turns" {
				t.Errorf("the fork is %+v", got)
			}
			b.expect("", `{"hook_event_name": "SessionStart", "session_id": "`+next+`"}`)
			if got := b.conversation; got != (launchspec.Conversation{ID: next}) {
				t.Errorf("after /new the conversation is %+v", got)
			}
			b.expect("", hook("SessionStart", `"saved": true`))
			if got := b.conversation; got.ID != "a" || !got.Saved || got.Transcript != "its turns" {
				t.Errorf("back in the fork, the conversation is %+v", got)
			}
		})
	}
}

func TestAScreenThatIsClearedForARedrawShowsNoQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newHookBooth(t, "qwen", launchspec.Conversation{ID: "a"})
		b.expect("idle", qwenIdle, hook("SessionStart", ""))
		b.expect("working", hook("UserPromptSubmit", `"prompt": "go"`), qwenWorking,
			hook("PermissionRequest", `"tool_name": "run_shell_command"`), " ", qwenWorking)
	})
}

func TestAnAgentThatStartsOnAnotherConversationIsEnded(t *testing.T) {
	for _, c := range []launchspec.Conversation{{ID: "saved", Saved: true}, {ForkOf: "a"}} {
		synctest.Test(t, func(t *testing.T) {
			newHookBooth(t, "qwen", c).expect("ended", qwenIdle, hook("SessionStart", ""))
		})
	}
}

func TestAQuestionHasOnlyTheCallThatItsDialogShows(t *testing.T) {
	for _, test := range []struct {
		commands    []string
		shown, want string
		truncated   bool
	}{
		{[]string{"touch a; rm b", "touch a"}, "touch a", "touch a", false},
		{[]string{`touch  a\nrm b`, "ls"}, "touch a", "touch  a\nrm b", false},
		{[]string{"touch a; rm b", "touch a; ls"}, "touch a", "touch a", true},
		{[]string{"touch b"}, "touch a", "touch a", true},
		{nil, "touch a", "touch a", true},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newHookBooth(t, "copilot", launchspec.Conversation{ID: "a"})
			steps := []string{hook("UserPromptSubmit", `"prompt": "go"`)}
			for _, command := range test.commands {
				call := `"tool_name": "Bash", "tool_input": {"command": "` + command + `"}`
				steps = append(steps, hook("PreToolUse", call))
			}
			line := strings.Join(strings.Fields(test.want), " ")
			b.expect("working, blocked: Do you want to run this command? "+line,
				append(steps, copilotAsks(test.shown))...)
			if got := b.driver.Question(); got.Command != test.want || got.Truncated != test.truncated {
				t.Errorf("with the calls %q the question is %+v", test.commands, got)
			}
		})
	}
}

func TestASuggestionIsNoDraftButADraftStaysOneAtItsStart(t *testing.T) {
	d := shippedDescription(t, "qwen")
	box, s := newInputBox(d, newScreenRules(d)), screen.New(80, 24, 0)
	for _, step := range []struct {
		text   string
		column int
		want   draft.State
	}{
		{"run the tests", 3, draft.Empty},
		{"mine \u200b", 7, draft.Filled},
		{"mine", 3, draft.Filled},
		{"  Type your message", 3, draft.Empty},
		{"mine", 3, draft.Empty},
	} {
		const frame = "\x1b[H\x1b[2J────\r\n> %s\r\n────\r\n  ➜ project\x1b[2;%dH"
		s.Feed(fmt.Appendf(nil, frame, step.text, step.column))
		if got := box.state(s); got != step.want {
			t.Errorf("%q with the cursor in column %d is %v", step.text, step.column, got)
		}
	}
}

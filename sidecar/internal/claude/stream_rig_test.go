package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/chat"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/toolcall"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	streamID    = "11111111-1111-4111-8111-111111111111"
	initLine    = `{"type":"system","subtype":"init","session_id":"` + streamID + `","permissionMode":"default"}`
	doneLine    = `{"type":"result","subtype":"success","result":"ok"}`
	abortedLine = `{"type":"result","subtype":"error_during_execution","is_error":true,` +
		`"terminal_reason":"aborted_tools"}`
)

func askLine(id, command string) string {
	return fmt.Sprintf(`{"type":"control_request","request_id":%q,"request":{"subtype":"can_use_tool",`+
		`"tool_name":"Bash","input":{"command":%q}}}`, id, command)
}

// A streamRig plays the CLI, the pane and the terminal around a stream.
type streamRig struct {
	agent.Controls
	t      *testing.T
	stdout *io.PipeWriter
	screen *screen.Screen

	mu           sync.Mutex
	conversation launchspec.Conversation
	refusal      error
	state        string
	reports      []string
	received     []outgoing
}

// withStream runs a test on a driver whose initialize request has no reply yet.
func withStream(t *testing.T, test func(*streamRig)) {
	synctest.Test(t, func(t *testing.T) {
		input, stdin := io.Pipe()
		stdout, output := io.Pipe()
		r := &streamRig{t: t, stdout: output, screen: screen.New(80, 40, 0)}
		r.conversation.ConfigDir = t.TempDir()
		go func() {
			for decoder := json.NewDecoder(input); ; {
				var f outgoing
				if decoder.Decode(&f) != nil {
					return
				}
				r.mu.Lock()
				r.received = append(r.received, f)
				r.mu.Unlock()
			}
		}()
		pipes := agent.Pipes{View: chat.New(r, 80, 40, false, nil), Stdin: stdin, Stdout: stdout}
		r.Controls = driveChat(agent.ChatLaunch{Pane: r, Pipes: pipes}).Controls
		defer input.Close()
		defer r.exit()
		test(r)
	})
}

// withTurn runs a test in the middle of a turn.
func withTurn(t *testing.T, test func(*streamRig)) {
	withStream(t, func(r *streamRig) {
		r.greet()
		r.must(r.Submit(r.t.Context(), "go"))
		r.prints(initLine)
		r.reported("idle", "working")
		r.sent()
		test(r)
	})
}

func (r *streamRig) Write(p []byte) (int, error) {
	r.screen.Feed(p)
	return len(p), nil
}

func (r *streamRig) SetState(state wire.State) { r.report(state, "") }
func (r *streamRig) Block(q agent.Blocked)     { r.report(wire.Blocked, q.Text) }
func (*streamRig) NotePaths([]string)          {}
func (*streamRig) CannotFollow(string)         {}
func (*streamRig) Retrying(string)             {}
func (*streamRig) LostMode(string) bool        { return false }

func (r *streamRig) report(state wire.State, question string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := strings.TrimSpace(string(state) + " " + question); now != r.state {
		r.state, r.reports = now, append(r.reports, now)
	}
}

func (r *streamRig) EndTurn(turn wire.Turn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reports = append(r.reports, fmt.Sprintf("%s(%s)", turn.Outcome, turn.Answer))
}

func (r *streamRig) UpdateConversation(change func(*launchspec.Conversation)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.conversation)
}

func (*streamRig) AwaitTools(context.Context) {}
func (*streamRig) ServersRejected()           {}

func (*streamRig) Claim(string) error { return nil }

func (*streamRig) ResumedID() string { return "" }

func (*streamRig) HistoryLoaded() {}

func (r *streamRig) Fail(reason string) { r.t.Errorf("the driver ended the agent: %s", reason) }

func (*streamRig) SetFolder(string) {}

func (*streamRig) SetTurnID(string, bool) {}

func (*streamRig) BeforeTool(toolcall.Call)     {}
func (*streamRig) AfterTool(toolcall.End)       {}
func (*streamRig) AfterHooks(string, time.Time) {}
func (*streamRig) BeforeStopHooks()             {}
func (*streamRig) WatchFolder()                 {}

func (*streamRig) Notice() agent.Notice { return agent.Notice{} }

func (r *streamRig) BeginTurn(context.Context, string) error { return r.refusal }

func (r *streamRig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// prints writes the CLI's output, and waits until it has been acted on.
func (r *streamRig) prints(lines ...string) {
	_, err := io.WriteString(r.stdout, strings.Join(lines, "\n")+"\n")
	r.must(err)
	synctest.Wait()
}

func (r *streamRig) exit() {
	r.stdout.Close()
	r.Exited()
}

func (r *streamRig) greet() {
	r.prints(`{"type":"control_response","response":{"request_id":"` + r.sent()[0].RequestID +
		`","response":{"current_permission_mode":"plan"}}}`)
}

// sent returns what the CLI has received since the last call.
func (r *streamRig) sent() []outgoing {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	frames := r.received
	r.received = nil
	return frames
}

// controlled checks the control frames since the last call of sent.
func (r *streamRig) controlled(want ...string) {
	r.t.Helper()
	var got []string
	for _, f := range r.sent() {
		got = append(got, strings.TrimSpace(f.Request.Subtype+f.Response.Subtype+" "+f.Response.RequestID+" "+
			f.Response.Decision.Behavior+f.Response.Decision.Action))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the CLI got %q, want %q", got, want)
	}
}

// reported checks what the pane was told since the last call.
func (r *streamRig) reported(want ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.reports, want) {
		r.t.Fatalf("the pane was told %q, want %q", r.reports, want)
	}
	r.reports = nil
}

func (r *streamRig) shows(lines ...string) {
	r.t.Helper()
	if got, want := strings.TrimSpace(r.screen.Text(0)), strings.Join(lines, "\n"); got != want {
		r.t.Fatalf("the view shows\n%s\nwant\n%s", got, want)
	}
}

func (*streamRig) Submitting(bool) error { return nil }

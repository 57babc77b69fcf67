package turn

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/checkpoint"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

// callLog is a Recorder that notes its calls.
type callLog struct {
	Recorder
	calls []string
}

func (l *callLog) note(format string, args ...any) {
	l.calls = append(l.calls, fmt.Sprintf(format, args...))
}

func (l *callLog) Store() *checkpoint.Store     { return new(checkpoint.Store) }
func (l *callLog) Begin(id string)              { l.note("begin(%s)", id) }
func (l *callLog) End() func()                  { l.note("end"); return func() { l.note("wait") } }
func (l *callLog) BeforeTool(c toolcall.Call)   { l.note("tool(%s,%t)", c.ID, c.Hooked) }
func (l *callLog) AfterTool(e toolcall.End)     { l.note("after(%s)", e.ID) }
func (l *callLog) AfterHooks(string, time.Time) {}
func (l *callLog) Asking(asking bool)           { l.note("asking(%t)", asking) }
func (l *callLog) BeforeAnswer()                { l.note("answer") }

func TestWhatTheRecorderIsTold(t *testing.T) {
	atOnce := func(wait func()) { wait() }
	asks := func(text string) State { return State{Blocked: true, Question: agent.Blocked{Text: text}} }
	for _, test := range []struct {
		own    agent.OwnHooks
		events []Event
		want   string
	}{
		{agent.OwnHooks{}, []Event{Start{ID: "a"}, ToolStart{ID: "1"}, ToolEnd{ID: "1"}, StopHooks{},
			End{"a", atOnce}},
			"begin(a) read tool(1,false) after(1) end wait"},
		{agent.OwnHooks{Tools: true, Stop: true},
			[]Event{ToolStart{ID: "1"}, ToolStart{ID: "2", Writes: toolcall.Nothing}, Start{ID: "b"}, StopHooks{}},
			"read tool(1,true) tool(2,false) begin(b) read tool(stop hooks,true)"},
		{agent.OwnHooks{}, []Event{asks("x"), asks("x"), asks("y"), Input{}, State{}},
			"asking(true) asking(true) answer asking(false)"},
		// A subagent may have reopened the last turn, which an end without a start must leave open.
		{agent.OwnHooks{}, []Event{End{"", atOnce}, Input{}, Exit{}}, "answer end wait"},
	} {
		log := &callLog{}
		hook := Checkpoints{Recorder: log, ReadOwnHooks: func() agent.OwnHooks { log.note("read"); return test.own }}
		for _, event := range test.events {
			hook.Observe(event)
		}
		if got := strings.Join(log.calls, " "); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func (l *callLog) BeginLate(id string, _ toolcall.Late) { l.note("begin late %s", id) }

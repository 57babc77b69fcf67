package claude

import (
	"cmp"
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/wire"
)

// Claude reports its state as it draws, so a turn that falls between two frames
// is seen by the hooks alone. Such a turn ends when no report has come this long
// after its prompt, or after its answer.
const (
	silenceAfterPrompt = 5 * time.Second
	silenceAfterAnswer = 500 * time.Millisecond
)

// limitDialogLag is how long after a usage limit a dialog counts as the one about that limit.
const limitDialogLag = 5 * time.Second

// A tui drives Claude's terminal interface. The state comes from Claude's
// status reports: hooks miss Esc, and the person may have turned them
// off. For a Claude that sends none, they are inferred. The screen is read only
// to know that a key will land where it should.
type tui struct {
	*hookTracker
	*typist.Typist
	terminal agent.Terminal
	store    store

	calls        openCalls
	elicitations elicitations
	// endStart stops [tui.followStart], and endInferring [tui.inferReports].
	endStart, endInferring context.CancelFunc

	mu sync.Mutex
	// report is the last status report, which came at reported.
	report   agent.Report
	reported time.Time
	// reports counts the changes of the report, and shown is the last dialog that was read since.
	reports int
	shown   dialog
	inTurn  bool
	// ending and heading are for inferred reports. heading says what a blocked Claude asks.
	ending  ending
	heading string
	// unreported ends a turn that only the hooks have told of so far.
	unreported *time.Timer
	// began is when the last turn began, and escaped whether Esc ended it.
	began   time.Time
	escaped bool
	// limit has Claude's words for the last usage limit, which a hook told of at limitAt.
	limit   string
	limitAt time.Time
	// delivered is the last prompt, if it was berth that submitted it.
	delivered string
	// interrupted is berth's prompt before that, if Esc ended it. A slow Claude puts it back in front of the next.
	interrupted string
	// submittedAt is when berth last submitted a prompt, and hookedAt when one last came to its hook.
	submittedAt, hookedAt time.Time
	command               runningCommand
	// changed is closed, and replaced, at each status report, prompt hook and end of a turn.
	changed chan struct{}
	// erased is closed once Erase has stopped watching for the text of a prompt that failed.
	erased chan struct{}
	// emptied is when Submit last cleared the box. It needs no lock, since
	// only Submit and Erase use it, one at a time.
	emptied time.Time
}

// drive is [agent.Agent.Terminal].
func drive(run agent.TerminalLaunch) (*agent.Driver, error) {
	run.Launch.Argv = launchspec.InlineClaudeJSON(run.Launch.Argv, func(path string) (string, bool) {
		content, err := os.ReadFile(fspath.From(run.Launch.Dir, path))
		return string(content), err == nil
	})
	t := &tui{terminal: run.Terminal, store: storeOf(launchspec.ClaudeLaunchSpec(run.Plan), run.Runtime.Environ)}
	t.changed = make(chan struct{})
	t.hookTracker = newHookTracker(run.Pane, t.submitted)
	t.hookTracker.stopped = t.stopped
	followTools := t.FollowTools
	t.FollowTools = func(event hooks.Event) {
		t.calls.follow(event)
		t.noteEnding(event)
		followTools(event)
	}
	t.Typist = typist.New(run, t.inputBox())
	unhookedBy := hooksOff(run.Plan, run.Runtime.Environ)
	if unhookedBy != "" {
		run.Pane.HistoryLoaded() // Only a hook could tell.
	}
	var starting, inferring context.Context
	starting, t.endStart = context.WithCancel(run.Life)
	inferring, t.endInferring = context.WithCancel(run.Life)
	go t.inferReports(inferring, activityFile{store: t.store, launched: time.Now()}, unhookedBy)
	go t.followStart(starting, agent.Look(t.terminal, readStart))
	go t.watchCommands(run.Life)
	go t.followMode(run.Life)
	go agent.FollowRetries(run, readRetry)
	return &agent.Driver{
		Controls: t, StatusReport: t.StatusReport, Erase: t.Erase, ReadDraft: t.ReadDraft, WriteDraft: draftBox.Write,
		Commands: t.commands(), BoxIsEmpty: t.BoxIsEmpty,
	}, nil
}

// Hook implements [agent.Controls]. Claude starts no turn before the hook that
// opens a session has returned, so that one waits for the tools. By the
// prompt's own hook, Claude may already have chosen the turn's tools.
func (t *tui) Hook(ctx context.Context, payload []byte) ([]byte, error) {
	switch event := jsonl.Value(payload); event.Get("hook_event_name").Text() {
	case "Elicitation":
		t.elicitations.begin(event)
		return nil, nil
	case "ElicitationResult":
		return t.elicitations.end(event)
	case "SessionStart", "UserPromptSubmit": // The first also follows a compaction.
		t.forgetCommand()
	}
	defer t.pane.AwaitTools(ctx)
	return t.hookTracker.Hook(ctx, payload)
}

// StatusReport is [agent.Driver.StatusReport].
func (t *tui) StatusReport(payload string) {
	report := agent.ParseReport(payload)
	if report.State == "working" && onlyShellsRun(report.Message) {
		report.State = "done"
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	// A rejected login ends the turn and leaves the input box, so no answer would unblock it.
	if report.State == "blocked" && report.Kind == "auth" &&
		(t.inTurn || t.report.Kind == "auth" && t.report.State == "error") {
		report.State = "error"
	}
	if report.PaneState() == "" || report.ID != "" {
		return
	}
	if report.Message != trustReport {
		t.endStart()
	}
	t.endInferring()
	t.heading = ""
	t.takeReport(report)
}

// onlyShellsRun recognises the report, such as "1 shell still running", with
// which Claude ends a turn that left a command in the background.
func onlyShellsRun(message string) bool {
	tasks, ok := strings.CutSuffix(message, " still running")
	return ok && strings.IndexAny(tasks, "123456789") == 0 && !strings.Contains(tasks, "agent")
}

// The callers of the methods from here to endTurn must hold mu.

// takeReport passes a report on to the pane. One without a state says that Claude goes on starting.
func (t *tui) takeReport(report agent.Report) {
	if report.State == "blocked" && t.report.State != "blocked" {
		t.calls.noteBlocked()
	}
	if report != t.report {
		t.reports, t.shown = t.reports+1, dialog{}
	}
	t.report, t.reported = report, time.Now()
	t.notifyChanged()
	t.expectReport(0, "")
	switch report.PaneState() {
	case "":
		t.pane.SetState(wire.Starting)
	case wire.Working:
		t.beginTurn()
		if !t.firing() {
			t.Pending().End(nil)
		}
	case wire.Blocked:
		blocked := agent.Blocked{Text: cmp.Or(t.heading, report.Message), Choice: report.Kind != "permission"}
		if report.Message == dialogReport && time.Since(t.limitAt) < limitDialogLag {
			t.beginTurn() // Claude opens it as a command, and reports the failure again once it is closed.
			blocked.Text, blocked.Limit = t.limit, t.limit
			t.ending = ending{state: "error", message: t.limit}
		}
		t.pane.Block(blocked)
	default:
		t.calls.clear()
		t.elicitations.clear()
		t.endTurn(report)
	}
}

// expectReport ends the turn with that state unless a report comes in time.
// With a time of zero, it only cancels an earlier wait.
func (t *tui) expectReport(within time.Duration, state string) {
	if t.unreported != nil {
		t.unreported.Stop()
		t.unreported = nil
	}
	if within == 0 {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(within, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.unreported == timer {
			t.unreported = nil
			t.endTurn(agent.Report{State: state})
		}
	})
	t.unreported = timer
}

func (t *tui) notifyChanged() {
	close(t.changed)
	t.changed = make(chan struct{})
}

func (t *tui) beginTurn() {
	if !t.inTurn {
		t.inTurn, t.began = true, time.Now()
	}
	t.pane.SetState(wire.Working)
}

func (t *tui) endTurn(report agent.Report) {
	defer t.pane.SetState(wire.Idle)
	if !t.inTurn {
		return
	}
	t.inTurn, t.escaped, t.ending = false, report.State == "idle", ending{}
	t.notifyChanged()
	answer, code := t.takeResult()
	turn := wire.Turn{Outcome: wire.Done, Answer: answer}
	switch report.State {
	case "idle":
		turn.Outcome = wire.Interrupted
	case "error":
		turn = wire.Turn{Outcome: wire.Failed, Answer: cmp.Or(answer, report.Message), Code: code}
	default:
		t.noteSaved()
	}
	t.pane.EndTurn(t.commandOutcome(turn))
}

func (t *tui) stopped(event hooks.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if event.Error == "rate_limit" {
		t.limit, t.limitAt = event.Answer, time.Now()
	}
	switch {
	case t.report.Message == dialogReport: // The dialog about a limit may come before the hook.
		t.takeReport(t.report)
	case t.unreported == nil:
	case event.Name == "StopFailure":
		t.expectReport(silenceAfterAnswer, "error")
	default:
		t.expectReport(silenceAfterAnswer, "done")
	}
}

func (t *tui) noteEnding(event hooks.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ending = t.ending.after(event, time.Now())
}

func (t *tui) lastReport() agent.Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.report
}

func (t *tui) blocked() bool { return t.lastReport().State == "blocked" }

func (t *tui) Interrupt(ctx context.Context) error {
	if t.blocked() {
		return agent.Press(ctx, t.terminal, t.keyIn(agent.Look(t.terminal, t.read), denyAction))
	}
	return t.press(ctx, interruptAction)
}

func (t *tui) press(ctx context.Context, a action) error {
	return agent.Press(ctx, t.terminal, t.store.keyFor(a))
}

package claude

import (
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

// Claude reports its state as it draws, so a turn that falls between two frames
// is seen by the hooks alone. Such a turn ends when no report has come this long
// after its prompt, or after its answer.
const (
	silenceAfterPrompt = 5 * time.Second
	silenceAfterAnswer = 500 * time.Millisecond
)

// A tui drives Claude's terminal interface. The state comes from Claude's
// status reports: hooks miss Esc, and the person may have turned them
// off. The screen is read only to know that a key will land where it should.
type tui struct {
	*hooks
	terminal agent.Terminal
	store    store

	mu sync.Mutex
	// report is the last status report, which came at reported.
	report   agent.Report
	reported time.Time
	inTurn   bool
	// unreported ends a turn that only the hooks have told of so far.
	unreported *time.Timer
	// began is when the last turn began, and cutShort whether Esc ended it.
	began    time.Time
	cutShort bool
	// delivery is the prompt being submitted, and delivered the last one taken.
	delivery  *delivery
	delivered string
	// interrupted is berth's prompt before that, if Esc ended it. A slow Claude puts it back in front of the next.
	interrupted string
	// submittedAt is when berth last submitted a prompt, and hookedAt when one last came to its hook.
	submittedAt, hookedAt time.Time
	// erased is closed once the text of a prompt that failed is no longer watched for.
	erased chan struct{}
	// emptied is when Submit last cleared the box. Only whoever has the terminal uses it.
	emptied time.Time
}

// Drive implements [agent.TerminalLane].
func (Agent) Drive(run agent.Run) (agent.Driver, error) {
	run.Launch.Argv = launchspec.InlineClaudeJSON(run.Launch.Argv, func(path string) (string, bool) {
		content, err := os.ReadFile(fspath.From(run.Launch.Dir, path))
		return string(content), err == nil
	})
	t := &tui{terminal: run.Terminal, store: storeOf(launchspec.ClaudeLaunchSpec(run.Plan), run.Site.Environ)}
	t.hooks = newHooks(run.Pane, t.submitted)
	t.hooks.stopped = t.stopped
	if hooksOff(launchspec.ClaudeLaunchSpec(run.Plan), run.Site.Environ) != "" {
		run.Pane.Loaded() // Only a hook could tell.
	}
	go t.watchCommands(run.Life)
	go t.followMode(run.Life)
	go agent.FollowRetries(run.Life, run.Terminal, run.Pane, readRetry)
	return t, nil
}

// Hook implements [agent.Driver]. Claude starts no turn before the hook that
// opens a session has returned, so that one waits for the tools. By the
// prompt's own hook, Claude may already have chosen the turn's tools.
func (t *tui) Hook(ctx context.Context, payload []byte) ([]byte, error) {
	defer t.pane.AwaitTools(ctx)
	return t.hooks.Hook(ctx, payload)
}

// Reported implements [agent.Driver].
func (t *tui) Reported(payload string) {
	report := agent.ParseReport(payload)
	if report.State == "working" && onlyShellsRun(report.Message) {
		report.State = "done"
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	// A rejected login ends the turn and leaves the input box, so no answer would unblock it.
	if report.State == "blocked" && report.Kind == "auth" && (t.inTurn || t.report.Kind == "auth" && t.report.State == "error") {
		report.State = "error"
	}
	state, known := map[string]wire.State{
		"idle": wire.Idle, "done": wire.Idle, "error": wire.Idle, "working": wire.Working, "blocked": wire.Blocked,
	}[report.State]
	if !known || report.ID != "" {
		return
	}
	t.report, t.reported = report, time.Now()
	t.expectReport(0, "")
	switch state {
	case wire.Working:
		t.beginTurn()
		if t.delivery != nil && !t.firing() {
			t.delivery.end(nil)
		}
	case wire.Blocked:
		t.pane.Block(agent.Question{Text: report.Message, Choice: report.Kind != "permission"})
	default:
		t.endTurn(report)
	}
}

// onlyShellsRun recognises the report, such as "1 shell still running", with
// which Claude ends a turn that left a command in the background.
func onlyShellsRun(message string) bool {
	tasks, ok := strings.CutSuffix(message, " still running")
	return ok && strings.IndexAny(tasks, "123456789") == 0 && !strings.Contains(tasks, "agent")
}

// The methods from here to endTurn are called with mu held.

// expectReport ends the turn with that state unless a report comes in time.
// With no time, it only calls off an earlier wait.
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
	t.inTurn, t.cutShort = false, report.State == "idle"
	turn := wire.Turn{Outcome: wire.Done, Answer: t.takeAnswer()}
	switch report.State {
	case "idle":
		turn.Outcome = wire.Interrupted
	case "error":
		turn.Outcome, turn.Code = wire.Failed, t.lastError()
		if turn.Answer == "" {
			turn.Answer = report.Message
		}
	default:
		t.noteSaved()
	}
	t.pane.EndTurn(turn)
}

func (t *tui) stopped(failed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.unreported == nil:
	case failed:
		t.expectReport(silenceAfterAnswer, "error")
	default:
		t.expectReport(silenceAfterAnswer, "done")
	}
}

func (t *tui) lastReport() (agent.Report, time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.report, t.reported
}

// Interrupt implements [agent.Driver].
func (t *tui) Interrupt(ctx context.Context) error {
	if report, _ := t.lastReport(); report.State == "blocked" {
		return t.press(ctx, denyAction)
	}
	return t.press(ctx, interruptAction)
}

func (t *tui) press(ctx context.Context, a action) error {
	return agent.Press(ctx, t.terminal, t.store.keyFor(a))
}

func (t *tui) sees(ctx context.Context, patience time.Duration, holds func(*screen.Screen) bool) bool {
	return agent.Sees(ctx, t.terminal, patience, holds)
}

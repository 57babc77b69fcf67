package claude

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/keys"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A tui drives Claude's terminal interface. The state comes from Claude's
// status reports alone: hooks miss Esc, and the person may have turned them
// off. The screen is read only to know that a key will land where it should.
type tui struct {
	*hooks
	terminal agent.Terminal

	mu sync.Mutex
	// report is the last status report, which came at reported.
	report   agent.Report
	reported time.Time
	inTurn   bool
	// began is when the last turn began, and cutShort whether Esc ended it.
	began    time.Time
	cutShort bool
	// delivery is the prompt being submitted, and delivered the last one taken.
	delivery  *delivery
	delivered string
	// erased is when we last pressed Ctrl-C. Only Submit uses it.
	erased time.Time
}

// Drive implements [agent.Agent].
func (Agent) Drive(pane agent.Pane, terminal agent.Terminal) agent.Driver {
	t := &tui{terminal: terminal}
	t.hooks = &hooks{pane: pane, submitted: t.submitted}
	return t
}

// Reported implements [agent.Driver].
func (t *tui) Reported(payload string) {
	report := agent.ParseReport(payload)
	state, known := map[string]wire.State{
		"idle": wire.Idle, "done": wire.Idle, "error": wire.Idle, "working": wire.Working, "blocked": wire.Blocked,
	}[report.State]
	if !known || report.ID != "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.report, t.reported = report, time.Now()
	switch {
	case state == wire.Working && !t.inTurn:
		t.inTurn, t.began = true, t.reported
	case state == wire.Idle && t.inTurn:
		t.inTurn, t.cutShort = false, report.State == "idle"
		t.endTurn(report)
	}
	question := ""
	if state == wire.Blocked {
		question = report.Message
	}
	t.pane.SetState(state, question)
	if state == wire.Working && t.delivery != nil {
		t.delivery.working = true
		t.delivery.confirm(t.firing())
	}
}

func (t *tui) endTurn(report agent.Report) {
	turn := wire.Turn{Outcome: wire.Done, Answer: t.takeAnswer()}
	switch report.State {
	case "idle":
		turn.Outcome = wire.Interrupted
	case "error":
		turn.Outcome = wire.Failed
		if turn.Answer == "" {
			turn.Answer = report.Message
		}
	default:
		t.noteSaved()
	}
	t.pane.EndTurn(turn)
}

func (t *tui) lastReport() (agent.Report, time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.report, t.reported
}

// Interrupt implements [agent.Driver].
func (t *tui) Interrupt(ctx context.Context) error { return t.press(ctx, "Escape") }

func (t *tui) press(ctx context.Context, key string) error {
	var modes screen.Modes
	t.terminal.Read(func(s *screen.Screen) { modes = s.Modes() })
	return t.terminal.Type(ctx, keys.Encode(key, modes))
}

// sees reports whether the screen comes to hold within that time.
func (t *tui) sees(ctx context.Context, patience time.Duration, holds func(*screen.Screen) bool) bool {
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	return t.terminal.Await(ctx, holds) == nil
}

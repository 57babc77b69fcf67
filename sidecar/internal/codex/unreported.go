package codex

import (
	"context"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

// noStates is what a pane is blocked with if berth cannot follow its Codex. The person can still use that.
const noStates = "berth cannot follow this Codex, whose hooks are off and which sends no status reports; " +
	"set features.hooks to true, or update Codex to 0.163.0 or later"

// inferReports stands in for Codex's status reports until the first one comes. Any version needs that for some of the
// dialogs that it starts with. staleTitle is the one that an earlier launch has left.
func (t *tui) inferReports(staleTitle string) {
	read := func(s *screen.Screen) view {
		if s.Title() != staleTitle {
			staleTitle = ""
			return readView(s, s.Title())
		}
		return readView(s, "")
	}
	for t.silence.Err() == nil {
		seen := agent.Look(t.Terminal, read)
		t.mu.Lock()
		changed := t.inferred.update(seen, time.Now())
		lost, polls := t.inferred.ready && !t.config.hooked(), t.inferred.polls()
		if changed && !lost && t.silence.Err() == nil {
			t.takeReport(t.inferred.report)
		}
		current := t.current // A prompt's hook ends it, and so does a report of Codex's own.
		t.mu.Unlock()
		differs := func(s *screen.Screen) bool { return read(s) != seen }
		switch {
		case lost:
			t.giveUp()
			return
		case polls:
			agent.Sees(current, t.Terminal, transcriptInterval, differs)
		default:
			_ = t.Terminal.Await(current, differs)
		}
	}
}

// giveUp tells the person that the pane will have no states, unless a report is only late.
func (t *tui) giveUp() {
	_ = wait.Sleep(t.silence, reportLag)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.silence.Err() == nil {
		t.endCurrent()
		t.current, t.endCurrent = context.WithCancel(t.Life)
		t.state = wire.Starting
		t.Pane.Block(agent.Blocked{Text: noStates, Choice: true})
	}
}

// inferPrompt takes a prompt's hook for the report that Codex is working. The caller must hold mu.
func (t *tui) inferPrompt(event hooks.Event, own bool) {
	if t.silence.Err() != nil {
		return
	}
	if !own {
		event.Transcript = ""
	}
	t.inferred.prompted(event.TurnID, event.Transcript, time.Now())
	t.takeReport(reportWorking)
}

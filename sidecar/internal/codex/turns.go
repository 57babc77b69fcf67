package codex

import (
	"cmp"
	"maps"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/wire"
)

// Codex reports only on the conversation that it shows. That need not be the one
// that works, and need not wait for its subagents, so the transcripts have a say
// in when a turn is over.

// trailInterval is how often they are looked at while no report is to be expected.
const trailInterval = 100 * time.Millisecond

// A turn is what the hooks have told of the one that runs.
type turn struct {
	id string
	// written is the transcript from the turn's prompt on.
	written stretch
	trail   trail
	// answer is set by the hook at its end, as is stopped.
	answer  string
	stopped bool
	// ended is the report at its end. It stays open while subagents work.
	ended string
}

// A trail follows a turn through a transcript.
type trail struct {
	unread stretch
	// last is the turn's last event, once that has been read.
	last event
}

// trailOf is called from a hook, which holds the turn back meanwhile.
func trailOf(event hookEvent) trail {
	return trail{unread: since(event.Transcript, sizeOf(event.Transcript))}
}

// over reads on, and reports whether the turn has ended or cannot be followed.
func (t *trail) over(turn string) bool {
	for line, err := range t.unread.lines() {
		if err != nil {
			return true
		}
		t.unread.from += int64(len(line))
		if e := eventOf(line); e.Turn == turn && (e.Type == "task_complete" || e.Type == "turn_aborted") {
			t.last = e
		}
	}
	return t.last.Type != ""
}

// beginTurn is called with mu held, as are rest and endTurn.
func (t *tui) beginTurn() {
	if t.turn == nil {
		t.turn, t.began = &turn{}, time.Now()
	}
}

// rest takes Codex's word that it is idle, unless the turn goes on out of sight.
func (t *tui) rest() bool {
	if open := t.turn; open != nil {
		if (!open.stopped || t.report == "error") && !open.trail.over(open.id) {
			return false
		}
		open.ended = cmp.Or(open.ended, t.report)
		maps.DeleteFunc(t.subagents, func(turn string, subagent *trail) bool { return subagent.over(turn) })
		if open.stopped && len(t.subagents) > 0 {
			return false
		}
	}
	t.endTurn()
	t.followShown()
	t.Pane.SetState(wire.Idle)
	return true
}

// followUnreported waits for such a turn's end, or gives way to the next report.
func (t *tui) followUnreported(over <-chan struct{}) {
	for done := false; !done; {
		select {
		case <-t.Life.Done():
			return
		case <-time.After(trailInterval):
		}
		t.mu.Lock()
		done = over != t.changed || t.turn == nil || t.rest()
		t.mu.Unlock()
	}
}

func (t *tui) endTurn() {
	over := t.turn
	if t.turn = nil; over == nil {
		return
	}
	end := wire.Turn{Outcome: wire.Done, Answer: over.answer}
	switch last := over.trail.last; {
	case last.Error.Message != "", over.ended == "error":
		end = wire.Turn{Outcome: wire.Failed, Answer: last.Error.Message, Code: string(last.Error.Code)}
	case over.stopped:
	case last.Type == "turn_aborted", over.ended == "idle":
		end.Outcome = wire.Interrupted
	case over.id != "":
		end = wire.Turn{Outcome: wire.Failed, Answer: agent.ErrTurnedDown.Error()}
	}
	t.noteSaved()
	t.Pane.EndTurn(end)
}

// wrote returns the turn's first event in the transcript that matches.
func (t *turn) wrote(matches func(event) bool) (event, bool) {
	for line, err := range t.written.lines() {
		if e := eventOf(line); err == nil && matches(e) {
			return e, true
		}
	}
	return event{}, false
}

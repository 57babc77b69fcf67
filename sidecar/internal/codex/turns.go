package codex

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

// Codex sends status reports only for the conversation that it shows. That need not be the one that is working, and
// may be idle while its subagents work. So the transcripts also decide when a turn is over.

// transcriptInterval is how often the transcripts are polled while no status report is to be expected.
const transcriptInterval = 100 * time.Millisecond

// A turn is what the hooks have reported about the running turn.
type turn struct {
	id string
	// written is the transcript from the turn's prompt on.
	written jsonl.Section
	reader  turnReader
	// answer is set by the hook at its end, as is stopped.
	answer  string
	stopped bool
	// ended is the report at its end. It stays open while subagents work.
	ended string
}

// A turnReader follows a turn through a transcript.
type turnReader struct {
	unread jsonl.Section
	// last is the turn's last event, once that has been read.
	last event
}

// readerFor starts reading at the transcript's end. It is called from a hook, so Codex writes nothing meanwhile.
func readerFor(event hooks.Event) turnReader {
	return turnReader{unread: jsonl.FromEnd(event.Transcript)}
}

// over reads the new lines, and reports whether the turn has ended or cannot be followed.
func (t *turnReader) over(turn string) bool {
	err := t.unread.Consume(func(line []byte) {
		if e := eventOf(line); e.Turn == turn && (e.Type == "task_complete" || e.Type == "turn_aborted") {
			t.last = e
		}
	})
	return err != nil || t.last.Type != ""
}

// The caller of beginTurn must hold mu, as must those of becomeIdle, settle and endTurn.
func (t *tui) beginTurn() {
	if t.turn == nil {
		t.turn, t.began = &turn{}, time.Now()
		t.plan, t.failure, t.offers = "", "", false
	}
	t.Pane.SetState(wire.Working)
}

// becomeIdle ends the turn now that Codex reports that it is idle. It reports false
// if the turn continues in a conversation that is not shown.
func (t *tui) becomeIdle() bool {
	if open := t.turn; open != nil {
		if (!open.stopped || t.report == reportError) && !open.reader.over(open.id) {
			return false
		}
		open.ended = cmp.Or(open.ended, t.report)
		maps.DeleteFunc(t.subagents, func(turn string, subagent *turnReader) bool { return subagent.over(turn) })
		if open.stopped && len(t.subagents) > 0 {
			return false
		}
	}
	if t.turn != nil && t.conversation == "" {
		t.shown = t.titled // A review or a shell command has no hook, and may have begun the transcript.
	}
	t.endTurn()
	t.followShown()
	t.Pane.SetState(wire.Idle)
	return true
}

// settle takes the report that Codex is idle.
func (t *tui) settle() {
	if !t.becomeIdle() {
		t.Pane.SetState(wire.Working)
		go t.followUnreported(t.current)
	}
}

// followFailure ends a turn that has failed, once the dialog at a usage limit has had the time to show.
// Otherwise that dialog could open in the way of a handoff.
func (t *tui) followFailure(current context.Context) {
	agent.Sees(current, t.Terminal, drawLag, func(s *screen.Screen) bool { return readDialog(s).followsTurn() })
	t.mu.Lock()
	if current.Err() == nil {
		t.settle()
	}
	t.mu.Unlock()
	t.noteOffer()
}

// followUnreported waits for the end of a turn that Codex no longer reports on, or for the next report.
func (t *tui) followUnreported(current context.Context) {
	for done := false; !done; {
		_ = wait.Sleep(current, transcriptInterval)
		t.mu.Lock()
		done = current.Err() != nil || t.turn == nil || t.becomeIdle()
		t.mu.Unlock()
	}
}

func (t *tui) endTurn() {
	over := t.turn
	t.turn = nil
	if over == nil {
		return
	}
	end := wire.Turn{Outcome: wire.Done, Answer: over.answer}
	switch last := over.reader.last; {
	case last.Error.Message != "", over.ended == reportError:
		end = wire.Turn{Outcome: wire.Failed, Answer: last.Error.Message, Code: string(last.Error.Code)}
		t.failure = end.Answer
	case over.stopped:
	case last.Type == "turn_aborted", over.ended == reportIdle:
		end.Outcome = wire.Interrupted
	case over.id != "":
		end = wire.Turn{Outcome: wire.Failed, Answer: typist.ErrRefusedByHook.Error()}
	}
	t.noteSaved()
	t.Pane.EndTurn(end)
}

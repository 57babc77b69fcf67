package reporting

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/toolcall"
	"github.com/berth/berth/sidecar/internal/wire"
)

// reportLag is how long a program may have worked when berth reads its report.
const reportLag = 250 * time.Millisecond

// A turn is the program's work from a report of "working" to the next state of rest.
type turn struct {
	listed
	// hasPrompt is unset while the turn has only the program's own message in place of a prompt.
	hasPrompt bool
	// calls counts the stretches of work between questions. Each is recorded as one tool call.
	calls  int
	answer string
}

func (t *turn) callID() string { return fmt.Sprint(t.id, "/", t.calls) }

// Prompted takes the prompt that a hook shows before the model sees it, and begins its turn. It returns once the
// folder has been recorded. An error is the reason for which the hook must refuse the prompt.
func (f *Follower) Prompted(ctx context.Context, prompt string) error {
	if err := f.run.Pane.BeginTurn(ctx, prompt); err != nil {
		f.takeDelivery().end(err)
		return err
	}
	f.acting.Lock()
	defer f.acting.Unlock()
	f.actLocked()
	if f.turn == nil {
		f.open(prompt, true, nil)
	} else if !f.turn.hasPrompt { // The report of work has overtaken the hook.
		f.turn.hasPrompt = true
		f.turn.setPrompt(prompt)
	}
	f.takeDelivery().end(nil)
	f.note(agent.Report{State: Working}, false)
	f.actLocked()
	f.run.Pane.SetState(wire.Working)
	return nil
}

// SetAnswer gives the running turn its answer, for a source that does not also report the turn's end.
func (f *Follower) SetAnswer(text string) {
	f.acting.Lock()
	defer f.acting.Unlock()
	if f.turn != nil {
		f.turn.answer = asText(text)
	}
}

// beginTurn begins a turn that no hook has announced. The report of it came at that time.
func (f *Follower) beginTurn(message string, at time.Time, isLate bool) {
	f.mu.Lock()
	delivered, entered := f.input.delivery, f.input.entered
	f.mu.Unlock()
	var late *toolcall.Late
	switch {
	case !isLate:
	case delivered != nil, at.Sub(entered) < enterLag:
		late = &toolcall.Late{Since: f.knownSince, Baseline: toolcall.FreshBaseline}
	default:
		late = &toolcall.Late{Since: at.Add(-reportLag)}
		if late.Since.Before(f.knownSince) {
			late.Since = f.knownSince
		}
		if f.recorded {
			late.Baseline = toolcall.OldBaseline
		}
	}
	prompt := asLine(message)
	if delivered != nil {
		prompt = delivered.text
	}
	f.open(prompt, delivered != nil, late)
	if !f.options.PromptHook && delivered == nil {
		_ = f.run.Pane.BeginTurn(f.run.Life, prompt) // It is too late to refuse the turn.
	}
	f.run.Pane.SetState(wire.Working)
	f.takeDelivery().end(nil)
}

// open lists a turn, and returns once its opening checkpoint has been taken.
func (f *Follower) open(prompt string, isPrompt bool, late *toolcall.Late) {
	f.mu.Lock()
	f.input.interrupted, f.input.entered = false, time.Time{}
	if !isPrompt { // Those keys, such as one that runs the tests again, have started the work.
		f.input.draft = 0
	}
	f.mu.Unlock()
	f.turn = &turn{listed: f.list(prompt), hasPrompt: isPrompt}
	call := toolcall.Call{ID: f.turn.callID(), Tool: "the turn"}
	if late == nil {
		f.run.Pane.SetTurnID(f.turn.id, true)
	} else {
		f.run.Late.SetLateTurnID(f.turn.id, *late)
		call.Began = late.Since
	}
	if f.options.ToolHooks {
		call.Writes = toolcall.Nothing // Such a call only waits for the checkpoint.
		defer f.run.Pane.AfterHooks(call.ID, time.Now())
	}
	f.run.Pane.BeforeTool(call)
}

// pauseTurn comes before a question. The call that it begins waits for the answer, so what changes until then is
// the person's.
func (f *Follower) pauseTurn() {
	if f.turn == nil || f.options.ToolHooks {
		return
	}
	f.run.Pane.AfterHooks(f.turn.callID(), time.Now())
	f.turn.calls++
	f.run.Pane.BeforeTool(toolcall.Call{ID: f.turn.callID(), Tool: "the turn"})
}

func (f *Follower) endTurn(end wire.Turn) {
	if end.Outcome == wire.Done {
		end.Answer = cmp.Or(end.Answer, f.turn.answer)
	}
	f.turn.logEnd(end)
	f.turn, f.knownSince, f.recorded = nil, time.Now(), true
	f.run.Pane.EndTurn(end)
}

// takeBaseline records the folder as it is ahead of a turn. The caller must hold acting.
func (f *Follower) takeBaseline() {
	f.knownSince, f.recorded = time.Now(), true
	f.run.Late.TakeBaseline()
}

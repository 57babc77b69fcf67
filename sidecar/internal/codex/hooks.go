package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/wire"
)

// reportLag is how far a report may be behind a hook.
const reportLag = 2 * time.Second

// A hookEvent is what Codex gives a hook on standard input.
type hookEvent struct {
	Name         string `json:"hook_event_name"`
	Conversation string `json:"session_id"`
	// Transcript is empty in a conversation that is not saved.
	Transcript string `json:"transcript_path"`
	Turn       string `json:"turn_id"`
	Prompt     string `json:"prompt"`
	Answer     string `json:"last_assistant_message"`
	Dir        string `json:"cwd"`
	// Subagent is set when the event is not the main conversation's.
	Subagent string `json:"agent_id"`
}

// Hook implements [agent.Driver].
func (t *tui) Hook(ctx context.Context, payload []byte) ([]byte, error) {
	var event hookEvent
	if err := json.Unmarshal(payload, &event); err != nil {
		return nil, fmt.Errorf("unreadable hook event: %w", err)
	}
	defer t.followTools(payload)
	own := t.place(event)
	switch {
	case event.Name == "PreToolUse":
		if own {
			t.Pane.WorkOn(event.Turn, true) // Codex also begins turns by itself.
		}
	case event.Name == "Stop" && event.Subagent == "":
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.turn != nil && (own || t.turn.id == event.Turn) {
			t.turn.answer, t.turn.stopped = event.Answer, true
		}
	case event.Name == "UserPromptSubmit" && event.Subagent == "":
		if refusal := t.prompted(ctx, event, own); refusal != nil {
			return json.Marshal(struct {
				Decision string `json:"decision"`
				Reason   string `json:"reason"`
			}{"block", "berth: " + refusal.Error()})
		}
	}
	return nil, nil
}

// place reports whether an event is of the pane's conversation, and not of a subagent,
// a side conversation or one in the background. A prompt to any other makes it the pane's.
func (t *tui) place(event hookEvent) (own bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case event.Subagent != "":
		if t.subagents[event.Turn] == nil && event.Name != "Stop" && strings.Contains(event.Transcript, event.Subagent) {
			t.subagents[event.Turn] = new(trailOf(event))
		}
		return false
	case !isID(event.Conversation) || event.Transcript == "":
		return false
	case event.Name == "UserPromptSubmit" && event.Conversation != t.conversation:
		if h, _ := headOf(event.Transcript); !h.Attached {
			t.conversation = event.Conversation
		}
	}
	return event.Conversation == t.conversation
}

// prompted sees a prompt as the model would get it, and can still turn it down.
func (t *tui) prompted(ctx context.Context, event hookEvent, own bool) error {
	t.mu.Lock()
	beside := !own && t.turn != nil && t.turn.id != ""
	t.mu.Unlock()
	if beside {
		return nil // The turn that runs goes on.
	}
	if own {
		t.Pane.Converse(func(c *launchspec.Conversation) {
			if c.ID != event.Conversation {
				c.Saved, c.ForkOf = false, ""
			}
			c.ID, c.Transcript = event.Conversation, event.Transcript
		})
		t.Pane.WorkIn(event.Dir)
	}
	running, d := t.enter(event)
	var refusal error
	if d != nil && event.Prompt != d.text {
		refusal = errors.New("the agent's input box changed the text, so it was not sent")
	} else if refusal = t.Pane.BeginTurn(ctx, event.Prompt); refusal == nil && own {
		t.mu.Lock()
		if t.turn == running { // Esc may have ended it during a sign-in.
			t.Pane.WorkOn(event.Turn, true)
		} else {
			t.Pane.EndTurn(wire.Turn{Outcome: wire.Interrupted})
		}
		t.mu.Unlock()
	}
	d.end(taken{running, refusal})
	return refusal
}

// enter lets the reports catch up with a prompt's hook, which holds the turn
// back meanwhile. So no turn is too short to be seen, and none is ended by the
// report of the one before.
func (t *tui) enter(event hookEvent) (*turn, *delivery) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if last := t.turn; last != nil && last.id != "" && last.id != event.Turn && !t.awaitReport(drawLag, func() bool { return t.turn != last }) {
		t.endTurn() // A queued prompt has followed it with no pause.
		t.beginTurn()
		t.Pane.SetState(wire.Working)
	}
	if !t.awaitReport(reportLag, func() bool { return t.turn != nil }) {
		t.beginTurn()
		t.Pane.SetState(wire.Working)
	}
	if t.turn.id == "" {
		t.turn.id, t.turn.trail = event.Turn, trailOf(event)
		t.turn.written = t.turn.trail.unread
	}
	return t.turn, t.delivery
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

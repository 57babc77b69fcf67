package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

// attachments opens what Gemini adds to a prompt that names a file with "@".
const attachments = "\n--- Content from referenced files ---"

// A hookEvent is what Gemini gives a hook on standard input.
type hookEvent struct {
	Name         string `json:"hook_event_name"`
	Conversation string `json:"session_id"`
	Transcript   string `json:"transcript_path"`
	Prompt       string `json:"prompt"`
	Reason       string `json:"reason"`
	Dir          string `json:"cwd"`
}

// Hook implements [agent.Driver].
func (t *tui) Hook(ctx context.Context, payload []byte) ([]byte, error) {
	var event hookEvent
	if err := json.Unmarshal(payload, &event); err != nil {
		return nil, fmt.Errorf("unreadable hook event: %w", err)
	}
	if !t.note(event) {
		if event.Name != "SessionEnd" {
			<-ctx.Done() // Gemini is being ended, and must not go on meanwhile.
		}
		return nil, nil
	}
	t.followTools(payload)
	if event.Name == "BeforeAgent" {
		if refusal := t.admit(ctx, event); refusal != nil {
			return json.Marshal(struct {
				Decision string `json:"decision"`
				Reason   string `json:"reason"`
			}{"deny", "berth: " + refusal.Error()})
		}
	}
	return nil, nil
}

// note learns from any hook which conversation runs, and where. It reports
// false if Gemini is being ended.
func (t *tui) note(event hookEvent) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A tool's hook may be a subagent's.
	if slices.Contains([]string{"SessionStart", "BeforeAgent", "SessionEnd"}, event.Name) {
		if t.loading != nil && event.Conversation != t.id {
			t.loading = nil // The arguments have chosen another conversation than berth expected.
			if t.pane.Resumed() != "" {
				t.fail(agent.NotLoaded(t.id))
			}
		}
		t.turnTo(event.Conversation)
		t.dir = cmp.Or(event.Dir, t.dir)
		t.pane.WorkIn(t.dir)
	}
	// After an exit Gemini may start itself again.
	if t.hooked, t.hookDue = true, event.Name == "SessionEnd" && event.Reason != "clear"; t.hookDue {
		t.ready = false
	}
	t.review()
	return !t.failed
}

// admit is the last check: the hook shows the prompt as the model would get it,
// and can still turn it down.
func (t *tui) admit(ctx context.Context, event hookEvent) (refusal error) {
	t.mu.Lock()
	d := t.delivery
	t.mu.Unlock()
	prompt, _, _ := strings.Cut(event.Prompt, attachments)
	if d != nil && prompt != d.text && event.Prompt != d.text {
		refusal = fmt.Errorf(`the agent's input box changed the text into %.80q, so it was not sent; it takes paths, and words with "@", for files to attach`, prompt)
	} else {
		refusal = t.pane.BeginTurn(ctx, prompt)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turnDue = false; refusal != nil {
		d.end(refusal)
	} else {
		if t.turn == nil { // Otherwise one of the person's hooks has the agent go on.
			replaceDeleted(t.store.own(event.Transcript), event.Conversation)
			t.tail(t.store.own(event.Transcript))
		}
		d.admit()
		t.beginTurn(event.Prompt)
	}
	t.review()
	return refusal
}

// tail has the transcript at that path read from its end on.
func (t *tui) tail(path string) { t.path, t.offset = path, sizeOf(path) }

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

// converse reports the conversation, and whether it can be resumed.
func (t *tui) converse(id string) {
	t.id = id
	saved := t.store.find(id)
	t.pane.Converse(func(c *launchspec.Conversation) {
		if c.ID != id {
			c.ID, c.Saved, c.Transcript = id, false, ""
		}
		if saved != nil {
			c.Saved, c.Transcript = true, saved.path
		}
	})
}

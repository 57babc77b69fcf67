package claude

import (
	"context"
	"time"
)

const (
	// planTimeout is how long the prompt that carries out a plan may take to reach
	// the transcript, which is read every planInterval.
	planTimeout  = 2 * time.Second
	planInterval = 20 * time.Millisecond
)

// turnOf returns the id of the turn that an event belongs to, or "".
//
// When the person approves a plan and clears the context, Claude starts a new
// conversation with a prompt of its own. That prompt fires no hook and has no
// prompt id, so its turn goes by the id of its record in the transcript.
func (h *hooks) turnOf(ctx context.Context, event hookEvent) string {
	h.hookMu.Lock()
	cleared := h.cleared
	h.hookMu.Unlock()
	if event.PromptID != "" || !cleared || event.Name == "SessionStart" {
		return event.PromptID
	}
	ctx, cancel := context.WithTimeout(ctx, planTimeout)
	defer cancel()
	for {
		for r := range recordsSince(event.Transcript, 0, `"planContent"`) {
			if r.Type == "user" && r.Plan != "" {
				return r.ID
			}
		}
		select {
		case <-ctx.Done():
			return ""
		case <-time.After(planInterval):
		}
	}
}

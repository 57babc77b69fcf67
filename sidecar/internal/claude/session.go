package claude

import (
	"context"

	"github.com/berth/berth/sidecar/internal/agent"
)

// admit reports whether Claude may run the conversation of an event. If it may
// not, admit ends Claude and holds the hook until then. Claude writes to a
// conversation only after the hook that opens it has returned.
func (h *hooks) admit(ctx context.Context, event hookEvent) bool {
	fault := h.faultOf(event)
	if fault != "" {
		h.pane.Fail(fault)
		<-ctx.Done()
	}
	return fault == ""
}

func (h *hooks) faultOf(event hookEvent) string {
	h.hookMu.Lock()
	defer h.hookMu.Unlock()
	if h.fault != "" {
		return h.fault
	}
	opens := event.Name == "SessionStart"
	if h.resumed != "" && (event.Conversation != h.resumed || opens && event.Source == "startup") {
		h.fault = agent.NotLoaded(h.resumed)
		return h.fault
	}
	if err := h.pane.Claim(event.Conversation); err != nil {
		h.fault = agent.PickRefused(err)
		return h.fault
	}
	h.resumed = ""
	h.pane.Loaded()
	if opens && event.Source != "compact" || event.Name == "UserPromptSubmit" {
		h.cleared = event.Source == "clear"
	}
	return ""
}

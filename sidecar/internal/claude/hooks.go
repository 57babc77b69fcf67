package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

// A hookEvent is what Claude gives a hook on standard input.
type hookEvent struct {
	Name           string `json:"hook_event_name"`
	Conversation   string `json:"session_id"`
	Transcript     string `json:"transcript_path"`
	PermissionMode string `json:"permission_mode"`
	PromptID       string `json:"prompt_id"`
	Prompt         string `json:"prompt"`
	Answer         string `json:"last_assistant_message"`
	Dir            string `json:"cwd"`
	// Error is the kind of error that a turn has failed with.
	Error string `json:"error"`
	// Source says why a session starts: startup, resume, clear, compact or fork.
	Source string `json:"source"`
	// Subagent is set when the event is not the main conversation's.
	Subagent string `json:"agent_id"`
}

// hooks learns from Claude's hooks which conversation runs, in which mode, and
// what the agent answered.
type hooks struct {
	pane agent.Pane
	// submitted may turn a prompt down. It is told of BeginTurn's refusal.
	submitted func(prompt string, refusal error) error
	// stopped, if set, is told that a turn has its answer.
	stopped func(failed bool)
	tools   ToolCalls

	folder Folder

	hookMu sync.Mutex
	// resumed is the saved conversation of the launch, until a hook has confirmed it.
	resumed string
	// fault is set once Claude is being ended.
	fault string
	// cleared is set from when the context is cleared until the next prompt.
	cleared bool
	fired   bool
	answer  string
	// last is the last hook's event, and seen the transcript's size then.
	last hookEvent
	seen int64
}

func newHooks(pane agent.Pane, submitted func(string, error) error) *hooks {
	return &hooks{pane: pane, submitted: submitted, folder: Folder{Pane: pane}, resumed: pane.Resumed()}
}

// Hook implements [agent.Driver].
func (h *hooks) Hook(ctx context.Context, payload []byte) ([]byte, error) {
	var event hookEvent
	if err := json.Unmarshal(payload, &event); err != nil {
		return nil, fmt.Errorf("unreadable hook event: %w", err)
	}
	defer h.tools.Hook(h.pane, payload)
	if event.Subagent != "" || !isID(event.Conversation) {
		return nil, nil
	}
	if !h.admit(ctx, event) {
		return nil, nil
	}
	h.folder.Hooked(event.Name, event.Dir, event.Transcript)
	event.PromptID = h.turnOf(ctx, event)
	h.hookMu.Lock()
	h.fired, h.answer, h.last, h.seen = true, event.Answer, event, sizeOf(event.Transcript)
	h.hookMu.Unlock()
	h.pane.Converse(func(c *launchspec.Conversation) {
		if c.ID != "" && c.ID != event.Conversation {
			c.Saved, c.ForkOf = false, ""
		}
		// A session that starts is read from the disk, and a prompt puts a rewind on the disk.
		if event.Name == "SessionStart" || event.Name == "UserPromptSubmit" {
			c.RewoundTo = ""
		}
		c.ID, c.Transcript = event.Conversation, event.Transcript
		c.Saved = c.Saved || hasTurns(c.Transcript)
		if event.PermissionMode != "" {
			c.PermissionMode = event.PermissionMode
		}
	})
	if event.Name == "PreToolUse" || event.Name == "Stop" {
		h.pane.WorkOn(event.PromptID, true)
	}
	if failed := event.Name == "StopFailure"; h.stopped != nil && (failed || event.Name == "Stop") {
		h.stopped(failed)
	}
	if event.Name != "UserPromptSubmit" {
		return nil, nil
	}
	refusal := h.submitted(event.Prompt, h.pane.BeginTurn(ctx, event.Prompt))
	if refusal == nil {
		h.pane.WorkOn(event.PromptID, false)
		return nil, nil
	}
	return json.Marshal(struct {
		Decision string `json:"decision"`
		Reason   string `json:"reason"`
	}{"block", "berth: " + refusal.Error()})
}

// firing reports whether Claude runs our hooks.
func (h *hooks) firing() bool {
	h.hookMu.Lock()
	defer h.hookMu.Unlock()
	return h.fired
}

// accepted reports whether Claude has gone on from the last prompt's hook. Until
// then, a hook of the person's may still turn the prompt down.
func (h *hooks) accepted() bool {
	h.hookMu.Lock()
	event, seen := h.last, h.seen
	h.hookMu.Unlock()
	if event.Name != "UserPromptSubmit" {
		return true
	}
	for r := range recordsSince(event.Transcript, seen, event.PromptID) {
		if r.Type == "user" && r.PromptSource != "" {
			return true
		}
	}
	return false
}

func (h *hooks) lastError() string {
	h.hookMu.Lock()
	defer h.hookMu.Unlock()
	return h.last.Error
}

func (h *hooks) takeAnswer() string {
	h.hookMu.Lock()
	defer h.hookMu.Unlock()
	answer := h.answer
	h.answer = ""
	return answer
}

// noteSaved records that a turn was completed, so that a missing transcript is
// from now on an error and no reason to start afresh.
func (h *hooks) noteSaved() {
	h.pane.Converse(func(c *launchspec.Conversation) { c.Saved = c.ID != "" })
}

// Exited implements [agent.Driver].
func (h *hooks) Exited() {
	h.folder.Check()
	h.hookMu.Lock()
	seen := h.seen
	h.hookMu.Unlock()
	h.pane.Converse(func(c *launchspec.Conversation) {
		c.Saved = c.Saved || hasTurns(c.Transcript)
		if mode := modeSince(c.Transcript, seen); mode != "" {
			c.PermissionMode = mode
		}
	})
}

package codex

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/toolcall"
	"github.com/berth/berth/sidecar/internal/wire"
)

// reportLag is how far a report may be behind a hook.
const reportLag = 2 * time.Second

// handleHook is [hooks.Dispatcher.Handle].
func (t *tui) handleHook(ctx context.Context, event hooks.Event) (refusal error) {
	own := t.classify(event)
	switch {
	case event.Name == "PreToolUse":
		if own {
			t.Pane.SetTurnID(event.TurnID, true) // Codex also begins turns by itself.
		}
	case event.Name == "Stop" && event.Subagent == "":
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.turn != nil && (own || t.turn.id == event.TurnID) {
			t.turn.answer, t.turn.stopped = event.Answer, true
		}
	case event.Name == "UserPromptSubmit" && event.Subagent == "":
		return t.prompted(ctx, event, own)
	}
	return nil
}

// classify reports whether an event is of the pane's conversation, and not of a subagent,
// a side conversation or one in the background. A prompt to any other makes it the pane's.
func (t *tui) classify(event hooks.Event) (own bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case event.Subagent != "":
		if t.subagents[event.TurnID] == nil && event.Name != "Stop" &&
			strings.Contains(event.Transcript, event.Subagent) {
			t.subagents[event.TurnID] = new(readerFor(event))
		}
		return false
	case !agent.IsUUID(event.Conversation):
		return false
	case event.Transcript == "":
		t.side = event.Conversation
		if t.titled != "" && strings.HasPrefix(t.side, t.titled) {
			t.stayWithParent()
		}
		return false
	case event.Name == "UserPromptSubmit" && event.Conversation != t.conversation:
		if h, _ := headOf(event.Transcript); !h.Attached {
			t.conversation = event.Conversation
		}
	}
	return event.Conversation == t.conversation
}

// prompted gets a prompt as the model would, and can still refuse it.
func (t *tui) prompted(ctx context.Context, event hooks.Event, own bool) error {
	t.mu.Lock()
	inBackground := !own && t.turn != nil && t.turn.id != ""
	if own {
		t.folder = event.Dir
	}
	t.mu.Unlock()
	if inBackground {
		return nil // The prompt is another conversation's, and the pane's turn continues.
	}
	if own {
		t.Pane.UpdateConversation(func(c *launchspec.Conversation) {
			if c.ID != event.Conversation {
				c.Saved, c.ForkOf = false, ""
			}
			c.ID, c.Transcript = event.Conversation, event.Transcript
		})
		t.Pane.SetFolder(event.Dir)
	}
	running, d := t.joinTurn(event, own), t.Pending()
	refusal := d.Check(event.Prompt)
	if refusal == nil {
		refusal = t.Pane.BeginTurn(ctx, event.Prompt)
	}
	if refusal != nil {
		d.End(refusal)
		return refusal
	}
	if own {
		t.mu.Lock()
		if t.turn == running { // Esc may have ended it during a sign-in.
			t.Pane.SetTurnID(event.TurnID, true)
		} else {
			t.Pane.EndTurn(wire.Turn{Outcome: wire.Interrupted})
		}
		t.mu.Unlock()
	}
	d.EndWith(func(ctx context.Context) error { return t.awaitAcceptance(ctx, running) })
	return nil
}

// joinTurn returns the turn of a prompt's hook. It first waits for Codex's status reports to catch up, while the hook
// holds the turn back. So no turn is too short to be seen, and none is ended by the report of the one before.
func (t *tui) joinTurn(event hooks.Event, own bool) *turn {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inferPrompt(event, own)
	if last := t.turn; last != nil && last.id != "" && last.id != event.TurnID &&
		!t.awaitReport(drawLag, func() bool { return t.turn != last }) {
		last.reader.over(last.id) // A queued prompt has followed it with no pause. Its outcome is in the transcript.
		t.endTurn()
		t.beginTurn()
	}
	if !t.awaitReport(reportLag, func() bool { return t.turn != nil }) {
		t.beginTurn()
	}
	if t.turn.id == "" {
		t.turn.id, t.turn.reader = event.TurnID, readerFor(event)
		t.turn.written = t.turn.reader.unread
	}
	return t.turn
}

// harmlessTools change no file themselves. A subagent's calls have hooks of their own.
var harmlessTools = []string{
	"update_plan", "view_image", "web_search", "tool_search", "request_user_input", "request_permissions",
	"spawn_agent", "send_input", "send_message", "wait", "wait_agent", "resume_agent", "close_agent", "list_agents",
	"list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource",
}

func callOf(e hooks.Event) toolcall.Call {
	call := toolcall.Call{ID: e.CallID, Tool: e.Tool}
	switch {
	case e.Tool == "apply_patch":
		return call.OnFiles(cmp.Or(e.PatchDir, e.Dir), toolcall.PatchedFiles(e.Input().Command)...)
	case slices.Contains(harmlessTools, e.Tool), strings.HasPrefix(e.Tool, "mcp__"+launchspec.ServerName+"__"):
		call.Writes = toolcall.Nothing
	default:
		call.Command = e.Input().Command
	}
	return call
}

// followTools is [hooks.Dispatcher.FollowTools].
func (t *tui) followTools(event hooks.Event) {
	switch {
	case event.Name == "PreToolUse":
		t.Pane.AfterHooks(event.ParentCallID, time.Now())
		t.Pane.BeforeTool(callOf(event))
		t.mu.Lock()
		folder := t.folder
		t.mu.Unlock()
		t.calls.begin(event, folder)
		go t.awaitOutput(event, jsonl.FromEnd(event.Transcript))
	case event.Name == "PostToolUse":
		t.calls.end(event.CallID)
		t.Pane.AfterTool(toolcall.End{ID: event.CallID})
	case event.Name == "Stop" && event.Subagent == "":
		t.Pane.BeforeStopHooks()
	}
}

// awaitOutput ends a call when its output is in the transcript. That is after the
// hooks that follow it, and for a call that fails no hook comes at all.
func (t *tui) awaitOutput(call hooks.Event, transcript jsonl.Section) {
	id := cmp.Or(call.ParentCallID, call.CallID)
	transcript.Follow(t.Life, func(line []byte) bool {
		if !bytes.Contains(line, []byte(id)) && !bytes.Contains(line, []byte(call.TurnID)) {
			return false
		}
		var record struct {
			At      time.Time `json:"timestamp"`
			Payload struct {
				Type string `json:"type"`
				Call string `json:"call_id"`
			} `json:"payload"`
		}
		_ = json.Unmarshal(line, &record) // Other lines use these names for other shapes.
		if record.Payload.Call == id && strings.HasSuffix(record.Payload.Type, "_output") {
			t.Pane.AfterHooks(call.CallID, record.At)
			t.calls.end(id)
			return true
		}
		return record.Payload.Type == "task_complete" || record.Payload.Type == "turn_aborted"
	})
}

// ownHooks is [agent.Config.OwnHooks].
func ownHooks(plan launchspec.Plan, environ launchspec.Environ) agent.OwnHooks {
	paths := serverFiles(plan.Dir, environ)
	for _, path := range paths {
		paths = append(paths, filepath.Join(filepath.Dir(path), "hooks.json"))
	}
	settings, profile := launchspec.CodexLaunchSpec(plan).Settings()
	paths = append(paths, filepath.Join(string(storeOf(plan.Dir, environ)), profile+"."+configFile))
	given := []byte(strings.Join(settings, "\n"))
	return hooks.Mentioned(append(configfile.ReadAll(paths...), given), []string{"PreToolUse", "PostToolUse"}, "Stop")
}

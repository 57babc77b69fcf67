package claude

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

// A hookTracker learns from Claude's hooks which conversation runs, in which mode, and
// what the agent answered.
type hookTracker struct {
	hooks.Dispatcher
	pane agent.Pane
	// submitted gets each prompt with the result of BeginTurn, and returns the refusal, if there is to be one.
	submitted func(prompt string, refusal error) error
	// stopped, if set, is told that a turn has its answer.
	stopped func(hooks.Event)

	folder folderTracker

	stateMu sync.Mutex
	// resumed is the saved conversation of the launch, until a hook has confirmed it.
	resumed string
	// fault is the reason for which Claude is being ended, if it is.
	fault string
	// cleared is set from when the context is cleared until the next prompt.
	cleared bool
	// last is the last hook's event, and seen the transcript's size then.
	last hooks.Event
	seen int64
}

func newHookTracker(pane agent.Pane, submitted func(string, error) error) *hookTracker {
	h := &hookTracker{pane: pane, submitted: submitted, folder: folderTracker{pane: pane}, resumed: pane.ResumedID()}
	h.Dispatcher = hooks.Dispatcher{
		Handle: h.handle, FollowTools: followTools(pane), RefusalDecision: "block",
		Notice: pane.Notice, PromptEvent: "UserPromptSubmit",
	}
	return h
}

func (h *hookTracker) handle(ctx context.Context, event hooks.Event) (refusal error) {
	// The hook of a question runs beside the turn, and so may come after its end.
	if event.Subagent != "" || event.Name == "PermissionRequest" || !agent.IsUUID(event.Conversation) {
		return nil
	}
	if fault := h.reasonToEnd(event); fault != "" {
		h.pane.Fail(fault)
		<-ctx.Done() // Claude writes to a conversation only after the hook that opens it has returned.
		return nil
	}
	h.folder.noteHook(event.Name, event.Dir, event.Transcript)
	event.PromptID = h.turnOf(ctx, event)
	h.stateMu.Lock()
	h.last, h.seen = event, jsonl.Size(event.Transcript)
	h.stateMu.Unlock()
	h.pane.UpdateConversation(func(c *launchspec.Conversation) {
		if c.ID != "" && c.ID != event.Conversation {
			c.Saved, c.ForkOf = false, ""
		}
		if event.Name == "SessionStart" { // A session that starts is read from the disk.
			c.RewoundTo = ""
		}
		c.ID, c.Transcript = event.Conversation, event.Transcript
		c.Saved = c.Saved || hasTurns(c.Transcript)
		c.PermissionMode = cmp.Or(event.PermissionMode, c.PermissionMode)
	})
	if event.Name == "PreToolUse" || event.Name == "Stop" {
		h.pane.SetTurnID(event.PromptID, true)
	}
	if h.stopped != nil && (event.Name == "Stop" || event.Name == "StopFailure") {
		h.stopped(event)
	}
	if event.Name != "UserPromptSubmit" {
		return nil
	}
	refusal = h.submitted(event.Prompt, h.pane.BeginTurn(ctx, event.Prompt))
	// Once this hook has returned, the prompt puts a rewind on the disk.
	h.pane.UpdateConversation(func(c *launchspec.Conversation) { c.RewoundTo = "" })
	if refusal == nil {
		h.pane.SetTurnID(event.PromptID, false)
	}
	return refusal
}

func (h *hookTracker) lastHook() (event hooks.Event, seen int64) {
	h.stateMu.Lock()
	defer h.stateMu.Unlock()
	return h.last, h.seen
}

// firing reports whether Claude runs berth's hooks, that is, whether any has fired.
func (h *hookTracker) firing() bool {
	event, _ := h.lastHook()
	return event.Conversation != ""
}

// accepted reports whether Claude has got past the last prompt's hooks. Until
// then, one of the person's hooks may still refuse the prompt.
func (h *hookTracker) accepted() bool {
	event, seen := h.lastHook()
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

// takeResult returns the answer that the last hook gave, only once, and the kind of its error.
func (h *hookTracker) takeResult() (answer, code string) {
	h.stateMu.Lock()
	defer h.stateMu.Unlock()
	answer, h.last.Answer = h.last.Answer, ""
	return answer, h.last.Error
}

// noteSaved records that a turn was completed. From now on a missing transcript
// is an error, and no reason to start a new conversation.
func (h *hookTracker) noteSaved() {
	h.pane.UpdateConversation(func(c *launchspec.Conversation) { c.Saved = c.ID != "" })
}

func (h *hookTracker) Exited() {
	h.folder.checkMoved()
	_, seen := h.lastHook()
	h.pane.UpdateConversation(func(c *launchspec.Conversation) {
		c.Saved = c.Saved || hasTurns(c.Transcript)
		// Claude notes the mode as it exits, and no hook tells of a change made after the last turn.
		c.PermissionMode = cmp.Or(lastRecord(c.Transcript, seen, "permission-mode").PermissionMode, c.PermissionMode)
	})
}

// reasonToEnd returns why Claude may not run the conversation of an event, or "".
func (h *hookTracker) reasonToEnd(event hooks.Event) string {
	h.stateMu.Lock()
	defer h.stateMu.Unlock()
	if h.fault != "" {
		return h.fault
	}
	opens := event.Name == "SessionStart"
	if h.resumed != "" && (event.Conversation != h.resumed || opens && event.Source == "startup") {
		h.fault = agent.NotLoaded(h.resumed)
		return h.fault
	}
	if err := h.pane.Claim(event.Conversation); err != nil {
		h.fault = agent.ClaimRefused(err)
		return h.fault
	}
	h.resumed = ""
	h.pane.HistoryLoaded()
	if opens && event.Source != "compact" || event.Name == "UserPromptSubmit" {
		h.cleared = event.Source == "clear"
	}
	return ""
}

// planTimeout is how long the prompt that carries out a plan may take to reach the transcript.
const planTimeout = 2 * time.Second

// turnOf returns the id of the turn that an event belongs to, or "".
//
// When the person approves a plan and clears the context, Claude starts a new
// conversation with a prompt of its own. That prompt fires no hook and has no
// prompt id, so its turn goes by the id of its record in the transcript.
func (h *hookTracker) turnOf(ctx context.Context, event hooks.Event) string {
	h.stateMu.Lock()
	cleared := h.cleared
	h.stateMu.Unlock()
	if event.PromptID != "" || !cleared || event.Name == "SessionStart" {
		return event.PromptID
	}
	ctx, cancel := context.WithTimeout(ctx, planTimeout)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(jsonl.PollInterval) {
		for r := range recordsSince(event.Transcript, 0, `"planContent"`) {
			if r.Type == "user" && r.Plan != "" {
				return r.ID
			}
		}
	}
	return ""
}

var (
	fileTools = []string{"Write", "Edit", "MultiEdit", "NotebookEdit"}
	// harmlessTools change no file themselves. A subagent's calls have hooks of their own.
	harmlessTools = []string{
		"Read", "Glob", "Grep", "LSP", "WebFetch", "WebSearch", "ToolSearch", "AskUserQuestion", "EnterPlanMode",
		"ExitPlanMode", "Agent", "Task", "Skill", "SendMessage", "TodoWrite", "TaskCreate", "TaskUpdate", "TaskGet",
		"TaskList", "TaskStop", "ListMcpResourcesTool", "ReadMcpResourceTool", "EnterWorktree", "ExitWorktree",
	}
)

func callOf(e hooks.Event) toolcall.Call {
	input := e.Input()
	call := toolcall.Call{
		ID: e.CallID, Tool: e.Tool, Command: input.Command, Background: input.Background, Subagent: e.Subagent != "",
	}
	switch {
	case slices.Contains(fileTools, e.Tool):
		return call.OnFiles(e.Dir, cmp.Or(input.File, input.Notebook))
	case slices.Contains(harmlessTools, e.Tool), strings.HasPrefix(e.Tool, "mcp__"+launchspec.ServerName+"__"):
		call.Writes = toolcall.Nothing
	}
	return call
}

// followTools returns [hooks.Dispatcher.FollowTools] for one launch. Claude, and each of its subagents, runs
// calls that write one at a time. So a call is over, with the hooks that follow it, once the next
// call begins or its batch ends.
func followTools(pane agent.Tools) func(hooks.Event) {
	var mu sync.Mutex
	open := map[string]string{} // It has the last call of each subagent, and that of Claude itself under "".
	swap := func(subagent, id string) (last string) {
		mu.Lock()
		defer mu.Unlock()
		last, open[subagent] = open[subagent], id
		if id == "" {
			delete(open, subagent)
		}
		return last
	}
	return func(event hooks.Event) {
		switch event.Name {
		case "PreToolUse":
			pane.AfterHooks(swap(event.Subagent, event.CallID), time.Now())
			pane.BeforeTool(callOf(event))
		case "PostToolUse", "PostToolUseFailure":
			pane.AfterTool(toolcall.End{ID: event.CallID})
		case "PostToolBatch":
			pane.AfterHooks(swap(event.Subagent, ""), time.Now())
		case "Stop":
			pane.BeforeStopHooks()
		}
	}
}

package gemini

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

// attachments is the start of what Gemini adds to a prompt that names a file with "@".
const attachments = "\n--- Content from referenced files ---"

// Hook implements [agent.Controls]. It first notes the calls that Gemini may ask about.
func (t *tui) Hook(ctx context.Context, payload []byte) ([]byte, error) {
	var event toolEvent
	_ = json.Unmarshal(payload, &event) // The dispatcher reports what is unreadable.
	t.mu.Lock()
	plans := filepath.Join(filepath.Dir(filepath.Dir(event.Transcript)), event.Conversation, "plans")
	if t.planDir != "" {
		plans = fspath.From(t.dir, t.planDir)
	}
	t.requests.note(event, plans, t.dir)
	if event.Name == "SessionStart" {
		t.denied = nil
	}
	t.mu.Unlock()
	return t.Dispatcher.Hook(ctx, payload)
}

// handleHook is [hooks.Dispatcher.Handle].
func (t *tui) handleHook(ctx context.Context, event hooks.Event) (refusal error) {
	if !t.note(event) {
		if event.Name != "SessionEnd" {
			<-ctx.Done() // Gemini is being ended, and must not go on meanwhile.
		}
		return nil
	}
	t.followTools(event)
	if event.Name == "BeforeAgent" && strings.HasPrefix(event.Prompt, nudge) {
		t.takeNudge()
	} else if event.Name == "BeforeAgent" {
		return t.checkPrompt(ctx, event)
	}
	return nil
}

// note learns from any hook which conversation runs, and where. It reports
// false if Gemini is being ended.
func (t *tui) note(event hooks.Event) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A tool's hook may be a subagent's.
	if slices.Contains([]string{"SessionStart", "BeforeAgent", "SessionEnd"}, event.Name) {
		if t.loading != nil && event.Conversation != t.id {
			t.loading = nil // The arguments have chosen another conversation than berth expected.
			if t.pane.ResumedID() != "" {
				t.fail(agent.NotLoaded(t.id))
			}
		}
		t.switchTo(event.Conversation)
		t.dir = cmp.Or(event.Dir, t.dir)
		t.pane.SetFolder(t.dir)
	}
	if event.Name == "SessionEnd" { // If it has no turns, Gemini deletes it next.
		t.keeper.stop()
		t.reportConversation(t.id)
	}
	if event.Name == "AfterAgent" && t.turn != nil {
		t.turn.hookAnswer = event.Response
	}
	// After an exit Gemini may start itself again.
	t.hooked, t.hookDue = true, event.Name == "SessionEnd" && event.Reason != "clear"
	if t.hookDue {
		t.ready = false
	}
	t.review()
	return !t.failed
}

// checkPrompt is the last check of a prompt. The hook shows it as the model would get it, and can still refuse it.
func (t *tui) checkPrompt(ctx context.Context, event hooks.Event) (refusal error) {
	d := t.Pending()
	prompt, _, _ := strings.Cut(event.Prompt, attachments)
	if changed := d.Check(prompt); changed != nil && d.Check(event.Prompt) != nil {
		refusal = fmt.Errorf(`%w; it takes paths, and words with "@", for files to attach`, changed)
	} else {
		refusal = t.pane.BeginTurn(ctx, prompt)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.turnDue = false
	if refusal != nil {
		d.End(refusal)
	} else {
		if t.turn == nil { // Otherwise one of the person's hooks has the agent go on.
			t.guard.protect(t.store.own(event.Transcript), event.Conversation)
			t.unread = jsonl.FromEnd(t.store.own(event.Transcript))
		}
		time.AfterFunc(typist.AcceptTimeout, func() { d.End(nil) }) // A turn that still runs by then has begun.
		t.beginTurn(event.Prompt)
	}
	t.review()
	return refusal
}

// reportConversation reports the conversation, and whether it can be resumed.
func (t *tui) reportConversation(id string) {
	t.id = id
	saved := t.store.find(id)
	empty := saved == nil && t.store.isEmpty(id)
	t.pane.UpdateConversation(func(c *launchspec.Conversation) {
		if c.ID != id || empty {
			c.ID, c.Saved, c.Transcript = id, false, ""
		}
		if saved != nil {
			c.Saved, c.Transcript = true, saved.path
		}
	})
}

var (
	fileTools = []string{"write_file", "replace"}
	// harmlessTools change no file themselves. A subagent's calls have hooks of their own.
	harmlessTools = []string{
		"read_file", "read_many_files", "list_directory", "glob", "grep_search", "search_file_content", "web_fetch",
		"google_web_search", "write_todos", "ask_user", "enter_plan_mode", "exit_plan_mode", "activate_skill",
		"update_topic", "get_internal_docs", "invoke_agent", "complete_task", "codebase_investigator", "cli_help",
		"generalist",
	}
)

func callOf(e hooks.Event) toolcall.Call {
	input := e.Input()
	// Gemini gives hooks no id of the call.
	call := toolcall.Call{
		ID: fmt.Sprintf("%s %x", e.Tool, sha256.Sum256(e.ToolInput)), Tool: e.Tool, Command: input.Command,
	}
	switch {
	case slices.Contains(fileTools, e.Tool):
		return call.OnFiles(e.Dir, input.File)
	case slices.Contains(harmlessTools, e.Tool), strings.HasPrefix(e.Tool, "mcp_"+launchspec.ServerName+"_"):
		call.Writes = toolcall.Nothing
	}
	return call
}

// A batch is the calls of one reply of the model's, whose results go back together.
type batch struct {
	mu sync.Mutex
	// begun has the ids of all, and returned of those whose tool has returned.
	begun, returned []string
	awaited         bool
}

// followTools tells the pane of tool calls.
func (t *tui) followTools(event hooks.Event) {
	b, call := &t.batch, callOf(event)
	switch event.Name {
	case "BeforeTool":
		b.mu.Lock()
		over, first := b.returned, !b.awaited
		b.begun, b.returned, b.awaited = append(b.begun, call.ID), nil, true
		b.mu.Unlock()
		for _, id := range over {
			t.pane.AfterHooks(id, time.Now())
		}
		if first {
			go t.awaitResults(jsonl.FromEnd(event.Transcript))
		}
		t.pane.BeforeTool(call)
	case "AfterTool":
		b.mu.Lock()
		b.returned = append(b.returned, call.ID)
		b.mu.Unlock()
		t.pane.AfterTool(toolcall.End{ID: call.ID})
	case "AfterAgent":
		t.pane.BeforeStopHooks()
	}
}

// awaitResults ends a batch when its results are in the transcript. That is after the
// hooks that follow its calls, and for a call that is refused no hook comes at all.
func (t *tui) awaitResults(transcript jsonl.Section) {
	at := time.Now()
	transcript.Follow(t.life, func(line []byte) bool {
		var r record
		if r.parse(jsonl.Line{Raw: line}) != nil || !r.kind.Is("user") {
			return false
		}
		at = r.at.Time()
		return true
	})
	b := &t.batch
	b.mu.Lock()
	over := b.begun
	b.begun, b.returned, b.awaited = nil, nil, false
	b.mu.Unlock()
	for _, id := range over {
		t.pane.AfterHooks(id, at)
	}
}

// ownHooks is [agent.Config.OwnHooks].
func ownHooks(plan launchspec.Plan, environ launchspec.Environ) agent.OwnHooks {
	paths := append(settingsFiles(plan.Dir, environ),
		configfile.Glob(string(storeOf(plan.Dir, environ)), "extensions/*/hooks/hooks.json")...)
	return hooks.Mentioned(configfile.ReadAll(paths...), []string{"BeforeTool", "AfterTool"}, "AfterAgent")
}

// hooksOff is [agent.Config.HooksOff].
func hooksOff(plan launchspec.Plan, environ launchspec.Environ) string {
	return readSettings(launchspec.GeminiLaunchSpec(plan), environ).hooksOff()
}

package gemini

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

var (
	fileTools = []string{"write_file", "replace"}
	// harmlessTools change no file themselves. A subagent's calls have hooks of their own.
	harmlessTools = []string{
		"read_file", "read_many_files", "list_directory", "glob", "grep_search", "search_file_content", "web_fetch",
		"google_web_search", "write_todos", "ask_user", "enter_plan_mode", "exit_plan_mode", "activate_skill", "update_topic",
		"get_internal_docs", "invoke_agent", "complete_task", "codebase_investigator", "cli_help", "generalist",
	}
)

// A toolEvent is the part of a hook's input that tells of a tool call.
type toolEvent struct {
	Name       string          `json:"hook_event_name"`
	Transcript string          `json:"transcript_path"`
	Dir        string          `json:"cwd"`
	Tool       string          `json:"tool_name"`
	Input      json.RawMessage `json:"tool_input"`
}

func (e toolEvent) call() toolcall.Call {
	var input struct {
		Command string `json:"command"`
		File    string `json:"file_path"`
	}
	_ = json.Unmarshal(e.Input, &input) // A tool of another shape may write anywhere.
	// Gemini gives hooks no id of the call.
	call := toolcall.Call{ID: fmt.Sprintf("%s %x", e.Tool, sha256.Sum256(e.Input)), Tool: e.Tool, Command: input.Command}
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

// followTools takes the input of any hook, and tells the pane of tool calls.
func (t *tui) followTools(payload []byte) {
	var event toolEvent
	_ = json.Unmarshal(payload, &event) // Hook has read it.
	b, call := &t.batch, event.call()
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
			go t.awaitResults(event.Transcript, sizeOf(event.Transcript))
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
func (t *tui) awaitResults(transcript string, offset int64) {
	at := time.Now()
	agent.FollowLines(t.life, transcript, offset, func(line []byte) bool {
		var r record
		if !bytes.Contains(line, []byte(`"user"`)) || json.Unmarshal(line, &r) != nil || r.Type != "user" {
			return false
		}
		at = r.Timestamp
		return true
	})
	t.batch.end(t.pane, at)
}

func (b *batch) end(pane agent.Tools, at time.Time) {
	b.mu.Lock()
	over := b.begun
	b.begun, b.returned, b.awaited = nil, nil, false
	b.mu.Unlock()
	for _, id := range over {
		pane.AfterHooks(id, at)
	}
}

// OwnHooks implements [agent.Agent].
func (Agent) OwnHooks(plan launchspec.Plan, environ launchspec.Environ) agent.OwnHooks {
	paths := append(settingsFiles(plan.Dir, environ), matching(string(storeOf(plan.Dir, environ)), "extensions/*/hooks/hooks.json")...)
	return agent.HooksIn(agent.ReadFiles(paths...), []string{"BeforeTool", "AfterTool"}, "AfterAgent")
}

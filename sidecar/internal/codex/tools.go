package codex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

// harmlessTools change no file themselves. A subagent's calls have hooks of their own.
var harmlessTools = []string{
	"update_plan", "view_image", "web_search", "tool_search", "request_user_input", "request_permissions",
	"spawn_agent", "send_input", "send_message", "wait", "wait_agent", "resume_agent", "close_agent", "list_agents",
	"list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource",
}

// A toolEvent is the part of a hook's input that tells of a tool call.
type toolEvent struct {
	Name       string `json:"hook_event_name"`
	Transcript string `json:"transcript_path"`
	Turn       string `json:"turn_id"`
	Subagent   string `json:"agent_id"`
	Dir        string `json:"cwd"`
	// PatchDir is where the paths of a patch start.
	PatchDir string `json:"workspace_cwd"`
	ID       string `json:"tool_use_id"`
	// Parent is the call that this one is the work of, as a shell command may be a patch.
	Parent string `json:"parent_tool_use_id"`
	Tool   string `json:"tool_name"`
	Input  struct {
		Command string `json:"command"`
	} `json:"tool_input"`
}

func (e toolEvent) call() toolcall.Call {
	call := toolcall.Call{ID: e.ID, Tool: e.Tool}
	switch {
	case e.Tool == "apply_patch":
		return call.OnFiles(cmp.Or(e.PatchDir, e.Dir), toolcall.PatchedFiles(e.Input.Command)...)
	case slices.Contains(harmlessTools, e.Tool), strings.HasPrefix(e.Tool, "mcp__"+launchspec.ServerName+"__"):
		call.Writes = toolcall.Nothing
	default:
		call.Command = e.Input.Command
	}
	return call
}

// followTools takes the input of any hook, and tells the pane of tool calls.
func (t *tui) followTools(payload []byte) {
	var event toolEvent
	_ = json.Unmarshal(payload, &event) // An input of another shape leaves the rest readable.
	switch {
	case event.Name == "PreToolUse":
		t.Pane.AfterHooks(event.Parent, time.Now())
		t.Pane.BeforeTool(event.call())
		go t.awaitOutput(event, sizeOf(event.Transcript))
	case event.Name == "PostToolUse":
		t.Pane.AfterTool(toolcall.End{ID: event.ID})
	case event.Name == "Stop" && event.Subagent == "":
		t.Pane.BeforeStopHooks()
	}
}

// awaitOutput ends a call when its output is in the transcript. That is after the
// hooks that follow it, and for a call that fails no hook comes at all.
func (t *tui) awaitOutput(call toolEvent, offset int64) {
	id := cmp.Or(call.Parent, call.ID)
	agent.FollowLines(t.Life, call.Transcript, offset, func(line []byte) bool {
		if !bytes.Contains(line, []byte(id)) && !bytes.Contains(line, []byte(call.Turn)) {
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
			t.Pane.AfterHooks(call.ID, record.At)
			return true
		}
		return record.Payload.Type == "task_complete" || record.Payload.Type == "turn_aborted"
	})
}

// OwnHooks implements [agent.Agent].
func (a Agent) OwnHooks(plan launchspec.Plan, environ launchspec.Environ) agent.OwnHooks {
	paths := a.ConfigFiles(plan.Dir, environ)
	for _, path := range paths {
		paths = append(paths, filepath.Join(filepath.Dir(path), "hooks.json"))
	}
	settings, profile := launchspec.CodexLaunchSpec(plan).Settings()
	paths = append(paths, filepath.Join(string(storeOf(plan.Dir, environ)), profile+"."+configFile))
	given := []byte(strings.Join(settings, "\n"))
	return agent.HooksIn(append(agent.ReadFiles(paths...), given), []string{"PreToolUse", "PostToolUse"}, "Stop")
}

package claude

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

var (
	fileTools = []string{"Write", "Edit", "MultiEdit", "NotebookEdit"}
	// harmlessTools change no file themselves. A subagent's calls have hooks of their own.
	harmlessTools = []string{
		"Read", "Glob", "Grep", "LSP", "WebFetch", "WebSearch", "ToolSearch", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode",
		"Agent", "Task", "Skill", "SendMessage", "TodoWrite", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList", "TaskStop",
		"ListMcpResourcesTool", "ReadMcpResourceTool", "EnterWorktree", "ExitWorktree",
	}
)

// A toolEvent is the part of a hook's input that tells of a tool call.
type toolEvent struct {
	Name     string `json:"hook_event_name"`
	Dir      string `json:"cwd"`
	Subagent string `json:"agent_id"`
	ID       string `json:"tool_use_id"`
	Tool     string `json:"tool_name"`
	Input    struct {
		Command    string `json:"command"`
		File       string `json:"file_path"`
		Notebook   string `json:"notebook_path"`
		Background bool   `json:"run_in_background"`
	} `json:"tool_input"`
}

func (e toolEvent) call() toolcall.Call {
	call := toolcall.Call{ID: e.ID, Tool: e.Tool, Command: e.Input.Command, Background: e.Input.Background, Subagent: e.Subagent != ""}
	switch {
	case slices.Contains(fileTools, e.Tool):
		return call.OnFiles(e.Dir, cmp.Or(e.Input.File, e.Input.Notebook))
	case slices.Contains(harmlessTools, e.Tool), strings.HasPrefix(e.Tool, "mcp__"+launchspec.ServerName+"__"):
		call.Writes = toolcall.Nothing
	}
	return call
}

// ToolCalls follows Claude's tool calls through its hooks. Claude, and each of its
// subagents, runs calls that write one at a time. So a call is over, with the hooks
// that follow it, once the next begins or its batch ends.
type ToolCalls struct {
	mu sync.Mutex
	// open has the last call of each subagent, and of Claude itself under "".
	open map[string]string
}

// Hook takes the input of any hook.
func (t *ToolCalls) Hook(pane agent.Tools, payload []byte) {
	var event toolEvent
	_ = json.Unmarshal(payload, &event) // An input of another shape leaves the rest readable.
	switch event.Name {
	case "PreToolUse":
		pane.AfterHooks(t.swap(event.Subagent, event.ID), time.Now())
		pane.BeforeTool(event.call())
	case "PostToolUse", "PostToolUseFailure":
		pane.AfterTool(toolcall.End{ID: event.ID})
	case "PostToolBatch":
		pane.AfterHooks(t.swap(event.Subagent, ""), time.Now())
	case "Stop":
		pane.BeforeStopHooks()
	}
}

func (t *ToolCalls) swap(subagent, id string) (last string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = map[string]string{}
	}
	last, t.open[subagent] = t.open[subagent], id
	if id == "" {
		delete(t.open, subagent)
	}
	return last
}

// OwnHooks implements [agent.Agent].
func (Agent) OwnHooks(plan launchspec.Plan, environ launchspec.Environ) agent.OwnHooks {
	spec := launchspec.ClaudeLaunchSpec(plan)
	if slices.ContainsFunc(spec.AllArgs(), func(arg string) bool { return strings.HasPrefix(arg, "--plugin-") }) {
		return agent.OwnHooks{Tools: true, Stop: true}
	}
	own := string(storeOf(spec, environ))
	paths, inline := settingsOf(spec, environ)
	paths = append(paths, managedSettings...)
	plugins, _ := fs.Glob(os.DirFS(own), "plugins/cache/*/*/*/hooks/hooks.json")
	for _, name := range plugins {
		paths = append(paths, filepath.Join(own, name))
	}
	return agent.HooksIn(contentsOf(spec.Dir, paths, inline), []string{"PreToolUse", "PostTool"}, `"Stop"`)
}

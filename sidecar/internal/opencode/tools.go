package opencode

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

var (
	fileTools = []string{"write", "edit", "multiedit", "apply_patch", "patch"}
	// harmlessTools change no file themselves. A subagent's calls are reported too.
	harmlessTools = []string{
		"read", "glob", "grep", "list", "lsp", "webfetch", "websearch", "codesearch", "todowrite", "todoread",
		"question", "skill", "task", "plan_enter", "plan_exit", "invalid",
	}
)

// A toolReport is what the plugin says of a tool call, as it begins and as it ends.
// OpenCode does not wait for either, so the times are its own, in milliseconds.
type toolReport struct {
	ID      string `json:"id"`
	Tool    string `json:"tool"`
	Command string `json:"command"`
	File    string `json:"file"`
	Patch   string `json:"patch"`
	Start   int64  `json:"start"`
	End     int64  `json:"end"`
	Failed  bool   `json:"failed"`
	Created bool   `json:"created"`
	// Plugins is set if the person has plugins, which may run with any call.
	Plugins bool `json:"plugins"`
}

func (r toolReport) call(dir string) toolcall.Call {
	call := toolcall.Call{ID: r.ID, Tool: r.Tool, Command: r.Command, Began: time.UnixMilli(r.Start)}
	named := call.OnFiles(dir, append(toolcall.PatchedFiles(r.Patch), r.File)...)
	switch {
	case slices.Contains(fileTools, r.Tool):
		call, call.Hooked = named, r.Plugins
	case slices.Contains(harmlessTools, r.Tool), strings.HasPrefix(r.Tool, launchspec.ServerName+"_"):
		call.Writes, call.Paths = toolcall.Nothing, named.Paths
	}
	return call
}

// followTool tells the pane of a call. Plugins and formatters run before it ends.
func (d *driver) followTool(r toolReport, dir string) {
	pane, call := d.run.Pane, r.call(cmp.Or(dir, d.run.Dir))
	pane.BeforeTool(call)
	if r.End == 0 {
		return
	}
	ended := time.UnixMilli(r.End + 1)
	pane.AfterTool(toolcall.End{ID: r.ID, At: ended, Failed: r.Failed, Created: r.Created})
	pane.AfterHooks(r.ID, ended)
	if !r.Failed {
		pane.Touch(call.Paths)
	}
}

// OwnHooks implements [agent.Agent]. Only the running plugin can tell, call by call.
func (Agent) OwnHooks(launchspec.Plan, launchspec.Environ) agent.OwnHooks { return agent.OwnHooks{} }

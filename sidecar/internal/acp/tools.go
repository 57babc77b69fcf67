package acp

import (
	"cmp"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

var (
	fileKinds = []sdk.ToolKind{sdk.ToolKindEdit, sdk.ToolKindDelete}
	// harmlessKinds lacks "think", which some agents give to a subagent whose calls they do not show.
	harmlessKinds = []sdk.ToolKind{sdk.ToolKindRead, sdk.ToolKindSearch, sdk.ToolKindFetch, sdk.ToolKindSwitchMode}
)

// A toolReporter tells the pane of the calls that an agent shows.
type toolReporter struct {
	// reported has the calls of this turn that the pane has heard of, with true once they have ended.
	reported map[sdk.ToolCallId]bool
	// returned has the calls whose hooks may still run. The agent's next words end that.
	returned []string
}

func (c *call) describe() toolcall.Call {
	call := toolcall.Call{ID: string(c.id), Tool: cmp.Or(c.name, string(c.kind), "a tool"), Command: c.command(), Began: time.Now()}
	switch {
	case slices.Contains(fileKinds, c.kind):
		return call.OnFiles("", c.paths...)
	case c.kind == sdk.ToolKindRead:
		call.Writes, call.Paths = toolcall.Nothing, c.paths
	case slices.Contains(harmlessKinds, c.kind):
		call.Writes = toolcall.Nothing
	}
	return call
}

// report is called with each change to a call.
func (r *toolReporter) report(pane agent.Tools, c *call) {
	ended, known := r.reported[c.id]
	if ended || !c.definite() {
		return
	}
	if !known {
		r.wentOn(pane)
	}
	pane.BeforeTool(c.describe())
	failed := c.status == sdk.ToolCallStatusFailed
	r.reported[c.id] = failed || c.status == sdk.ToolCallStatusCompleted
	if r.reported[c.id] {
		pane.AfterTool(toolcall.End{ID: string(c.id), Failed: failed})
		r.returned = append(r.returned, string(c.id))
	}
}

func (r *toolReporter) wentOn(pane agent.Tools) {
	for _, id := range r.returned {
		pane.AfterHooks(id, time.Now())
	}
	r.returned = nil
}

// OwnHooks implements [agent.Agent].
func (a Agent) OwnHooks(plan launchspec.Plan, environ launchspec.Environ) agent.OwnHooks {
	if a.twin == nil {
		return agent.OwnHooks{}
	}
	plan.ProfileArgs, plan.Args = nil, nil // They are the connector's.
	return a.twin.OwnHooks(plan, environ)
}

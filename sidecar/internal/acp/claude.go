package acp

import (
	"encoding/json"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/claude"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A claudeAgent is claude-agent-acp. It runs Claude Code, so its configuration
// and its transcripts are those of Claude's own lanes.
type claudeAgent struct {
	agent.Agent
	connector connector
}

func wrapClaude(plain Agent) agent.Agent { return claudeAgent{claude.Agent{}, plain.connector} }

// asClaude returns the spec of Claude with the same folder and conversation.
func asClaude(spec launchspec.Spec) launchspec.Spec {
	plan := spec.Plan()
	plan.ProfileArgs, plan.Args = nil, nil
	return launchspec.Claude{}.Spec(plan)
}

// Tested implements [agent.Agent].
func (a claudeAgent) Tested() agent.Versions { return agent.Only(a.connector.tested) }

// ProjectFiles implements [agent.Agent].
func (a claudeAgent) ProjectFiles(spec launchspec.Spec, environ launchspec.Environ) []string {
	return a.Agent.ProjectFiles(asClaude(spec), environ)
}

// Needed implements [agent.Agent].
func (a claudeAgent) Needed(spec launchspec.Spec, environ launchspec.Environ, project []string) []string {
	return a.Agent.Needed(asClaude(spec), environ, project)
}

// Vetted implements [agent.Unasking].
func (claudeAgent) Vetted(spec launchspec.Spec, environ launchspec.Environ) bool {
	return claude.Agent{}.Vetted(asClaude(spec), environ)
}

// OwnHooks implements [agent.Agent].
func (a claudeAgent) OwnHooks(plan launchspec.Plan, environ launchspec.Environ) agent.OwnHooks {
	return Agent{twin: a.Agent}.OwnHooks(plan, environ)
}

// Prepare implements [agent.Agent].
func (a claudeAgent) Prepare(start wire.Start) (agent.Prepared, error) {
	kind, plan := start.Spec.Kind(), start.Spec.Plan()
	start.Spec.Spec = asClaude(start.Spec.Spec)
	found, err := a.Agent.Prepare(start)
	if err != nil {
		return found, err
	}
	plan.Conversation = found.Conversation
	start.Spec.Spec = kind.Spec(plan)
	return Agent{}.Prepare(start)
}

// Converse implements [agent.ACPLane].
func (a claudeAgent) Converse(link agent.Link) agent.Driver {
	d := newDriver(a.connector, link)
	d.memory = claudeMemory{link.Pane, link.Conversation, &claude.Folder{Pane: link.Pane}, new(claude.ToolCalls)}
	d.start()
	return d
}

// claudeMemory leaves the turns to Claude's transcript. Their checkpoints must
// have the ids that the prompts have there, which only Claude's hooks tell.
type claudeMemory struct {
	pane     agent.Pane
	launched launchspec.Conversation
	folder   *claude.Folder
	tools    *claude.ToolCalls
}

func (m claudeMemory) hasTurns() bool { return hasTurns(claude.Agent{}.Read(m.launched)) }

func (claudeMemory) opened(opening) {}
func (claudeMemory) begin(string)   {}
func (claudeMemory) end(string)     {}
func (claudeMemory) called(*call)   {}
func (claudeMemory) wentOn()        {}

func (m claudeMemory) hook(payload []byte) {
	var event struct {
		Name         string `json:"hook_event_name"`
		Conversation string `json:"session_id"`
		Transcript   string `json:"transcript_path"`
		PromptID     string `json:"prompt_id"`
		Dir          string `json:"cwd"`
		Subagent     string `json:"agent_id"`
	}
	defer m.tools.Hook(m.pane, payload)
	if json.Unmarshal(payload, &event) != nil || event.Subagent != "" {
		return
	}
	ours := false
	m.pane.Converse(func(c *launchspec.Conversation) {
		if ours = c.ID == event.Conversation; ours {
			c.Transcript = event.Transcript
		}
	})
	if ours {
		m.folder.Hooked(event.Name, event.Dir, event.Transcript)
	}
	switch {
	case !ours:
	case event.Name == "UserPromptSubmit":
		m.pane.WorkOn(event.PromptID, false)
	case event.Name == "PreToolUse":
		m.pane.WorkOn(event.PromptID, true)
	}
}

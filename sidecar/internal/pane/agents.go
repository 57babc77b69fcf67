package pane

import (
	"fmt"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/acp"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/claude"
	"github.com/berth/berth/sidecar/internal/codex"
	"github.com/berth/berth/sidecar/internal/gemini"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/opencode"
)

var _ = []agent.Keyed{acp.Agent{}, claude.Agent{}, codex.Agent{}, opencode.Agent{}}

// AgentOf returns the agent of a kind, or nil for a plain program.
func AgentOf(kind launchspec.Kind) agent.Agent {
	if connector, ok := kind.(launchspec.ACP); ok {
		return acp.AgentOf(connector, AgentOf(kind.Traits().Twin))
	}
	return map[launchspec.Kind]agent.Agent{
		launchspec.Claude{}:   claude.Agent{},
		launchspec.Codex{}:    codex.Agent{},
		launchspec.Gemini{}:   gemini.Agent{},
		launchspec.OpenCode{}: opencode.Agent{},
	}[kind]
}

// FindProgram finds a spec's program, or says how to get it.
func FindProgram(spec launchspec.Spec, environ launchspec.Environ) (string, error) {
	path, err := job.LookPath(spec.Plan().Command, environ, spec.Plan().Dir)
	if err == nil || !spec.Kind().IsAgent() {
		return path, err
	}
	install, keys := "install it", "command"
	if how := spec.Kind().Traits().Install; how != "" {
		install += fmt.Sprintf(" with %q", how)
	}
	if spec.Plan().Lane == launchspec.LaneACP { // A command alone could make the profile a plain one.
		keys += fmt.Sprintf(", with kind = %q", spec.Kind().Name())
	}
	return "", fmt.Errorf("%w; %s, or set the profile's %s", err, install, keys)
}

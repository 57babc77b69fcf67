package pane

import (
	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/claude"
)

// AgentOf returns the agent of a kind, or nil for a plain program.
func AgentOf(kind launchspec.Kind) agent.Agent {
	return map[launchspec.Kind]agent.Agent{
		launchspec.Claude{}: claude.Agent{},
	}[kind]
}

package acp

import (
	"path/filepath"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

// bracedVariable matches a variable as in "${NAME}".
const bracedVariable = `\$\{(\w+)`

// Any returns the agent that stands for every ACP agent which berth does not know by name.
func Any() *agent.Agent { return newAgent(nil, Connector{}) }

// Hermes returns the Hermes agent.
func Hermes() *agent.Agent {
	return newAgent(&launchspec.Connector{
		Name: "hermes", Command: "hermes", ACPArgs: []string{"acp"}, StateFolder: ".hermes",
		Install: "https://github.com/NousResearch/hermes-agent",
		Needs:   []string{"HERMES_*", "NOUS_*"}, AnyProvider: true,
	}, Connector{
		SignIn: `run "hermes model" to choose a provider`, Usage: UsageSinceStart,
		AsksApart: true,
		ConfigFile: func(e launchspec.Environ) string {
			return filepath.Join(e.Folder("HERMES_HOME", ".hermes"), "config.yaml")
		},
		VariablePattern: bracedVariable,
	})
}

// OpenClaw returns the OpenClaw agent. It needs no provider's key, since it talks only to its gateway.
func OpenClaw() *agent.Agent {
	return newAgent(&launchspec.Connector{
		Name: "openclaw", Command: "openclaw", ACPArgs: []string{"acp"}, StateFolder: ".openclaw",
		Install: "npm install -g openclaw", Needs: []string{"OPENCLAW_*"},
	}, Connector{
		Version: "2026.9.6", Lacks: []agent.Feature{agent.FeatureTools, agent.FeatureFork},
		IDOfKey: func(key string) string {
			if _, id, bridged := strings.Cut(key, ":acp-bridge:"); bridged {
				return id
			}
			return key
		},
		SignIn: "start its gateway, and set OPENCLAW_GATEWAY_TOKEN if that asks for one",
		ConfigFile: func(e launchspec.Environ) string {
			return filepath.Join(e.Folder("OPENCLAW_STATE_DIR", ".openclaw"), "openclaw.json")
		},
		VariablePattern: bracedVariable,
	})
}

// Package agents is the one list of the agents that berth knows. The commands, the built-in
// profiles, the shell wrapper, the doctor's checks and the decoding of specs all follow from it.
package agents

import (
	"slices"
	"sync"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/acp"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/claude"
	"github.com/berth/berth/sidecar/internal/codex"
	"github.com/berth/berth/sidecar/internal/described"
	"github.com/berth/berth/sidecar/internal/gemini"
	"github.com/berth/berth/sidecar/internal/opencode"
)

// list has a line for each agent. The first is the default one.
func list() []*agent.Agent {
	shipped := described.Shipped()
	return append([]*agent.Agent{
		claude.Agent(),
		codex.Agent(),
		gemini.Agent(),
		opencode.Agent(),
		acp.Hermes(),
		acp.OpenClaw(),
	}, slices.Concat(shipped, acp.Registry(shipped))...)
}

// All returns the agents with an interface of their own, followed by those of the ACP lane:
// the generic one, the connectors of the former, and those that speak only ACP.
var All = sync.OnceValue(func() []*agent.Agent { return withConnectors(list()) })

func withConnectors(listed []*agent.Agent) []*agent.Agent {
	var own, connectors, acpOnly []*agent.Agent
	for _, a := range listed {
		hideNotices(a)
		if a.Terminal == nil {
			acpOnly = append(acpOnly, a)
		} else {
			own = append(own, a)
		}
		if a.Connector != nil {
			connectors = append(connectors, a.Connector)
		}
	}
	return slices.Concat(own, []*agent.Agent{acp.Any()}, connectors, acpOnly)
}

// hideNotices keeps what berth has added to a prompt out of the agent's turns.
func hideNotices(a *agent.Agent) *agent.Agent {
	if a.Transcripts != nil {
		a.Transcripts.Read = agent.WithoutNotices(a.Transcripts.Read)
	}
	return a
}

// Kinds returns every kind of program that berth can launch. The default agent's is first.
func Kinds() launchspec.Kinds {
	var kinds launchspec.Kinds
	for _, a := range All() {
		if a.Kind == (launchspec.ACP{}) { // The two generic kinds are listed together.
			kinds = append(kinds, launchspec.Command{})
		}
		kinds = append(kinds, a.Kind)
	}
	return kinds
}

// Of returns the agent of a kind, or nil for a plain program.
func Of(kind launchspec.Kind) *agent.Agent {
	if k, ok := kind.(launchspec.Described); ok { // It may be the person's, also under a shipped one's name.
		return hideNotices(described.Agent(k.Description))
	}
	for _, a := range All() {
		if a.Kind.Name() == kind.Name() {
			return a
		}
	}
	return nil
}

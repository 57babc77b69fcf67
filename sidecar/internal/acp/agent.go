// Package acp is everything that a sidecar knows about agents that speak the
// Agent Client Protocol.
package acp

import (
	"errors"
	"os"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/wire"
)

// AgentOf returns the agent of an ACP kind. twin is the same agent in its own
// interface, if berth runs that.
func AgentOf(kind launchspec.ACP, twin agent.Agent) agent.Agent {
	plain := Agent{connectorOf(kind), twin}
	if plain.wrap != nil {
		return plain.wrap(plain)
	}
	return plain
}

// An Agent is known through the protocol alone. Its transcripts are closed to
// berth, which lists each conversation's turns in a [ledger].
type Agent struct {
	connector
	twin agent.Agent
}

// Tested implements [agent.Agent].
func (a Agent) Tested() agent.Versions { return agent.Only(a.tested) }

// Prepare implements [agent.Agent]. Only the agent can tell whether it still
// has a conversation, and it is the agent that names a new one.
func (a Agent) Prepare(start wire.Start) (agent.Prepared, error) {
	c := start.Spec.Plan().Conversation
	if !c.Saved && c.ForkAt != "" {
		return agent.Prepared{}, errors.New("its conversation is a copy that the agent has yet to make; let it start in the terminal lane first")
	}
	if a.rooted && !c.Saved && c.ForkOf != "" {
		if cut, _ := readLedger(c.Transcript); cut.Dir != "" && cut.Dir != start.Spec.Plan().Dir {
			return agent.Prepared{}, errors.New(`over ACP this agent's fork would still work in the original's folder; run "berth handoff PANE --lane terminal" first`)
		}
	}
	if !c.Saved && c.ForkOf == "" {
		c.ID = ""
	}
	return agent.Prepared{Spec: start.Spec.Spec, Conversation: c}, nil
}

// Converse implements [agent.ACPLane].
func (a Agent) Converse(link agent.Link) agent.Driver {
	d := newDriver(a.connector, link)
	d.memory = &clerk{driver: d, twin: a.twin}
	d.start()
	return d
}

// Read implements [agent.Agent].
func (a Agent) Read(c launchspec.Conversation) (agent.Transcript, error) {
	l, err := readLedger(c.Transcript)
	return history{l, c, a.connector}, err
}

// Discard implements [agent.Agent]. A copy is no more than a ledger until it runs.
func (Agent) Discard(c launchspec.Conversation) {
	if IsLedger(c.Transcript) {
		_ = os.Remove(c.Transcript)
	}
}

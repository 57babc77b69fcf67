package acp

import (
	"os"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

// A memory follows a running agent's turns, so that they can be read and undone
// later. The driver calls opened, begin and end one at a time.
type memory interface {
	// hasTurns reports whether the launch's conversation is known to have any.
	hasTurns() bool
	opened(opening)
	// begin is called before the agent gets the prompt.
	begin(prompt string)
	// end gets the id of the agent's last message in the turn, if it has one.
	end(reply string)
	hook(payload []byte)
	// called is told of each change to a tool call of a turn, and wentOn of all else that the agent says.
	called(*call)
	wentOn()
}

// An opening is how a session came to be open.
type opening struct {
	fresh, forks bool
	// replayed has the turns that the agent showed as it loaded the session.
	replayed []entry
}

// A clerk keeps the ledger of a running agent.
type clerk struct {
	*driver
	twin   agent.Agent
	ledger ledger
	path   string
	tools  toolReporter
	// guard is set for an [agent.Guarded] twin.
	guard func()
}

func (c *clerk) hasTurns() bool {
	if c.twin != nil && !IsLedger(c.Conversation.Transcript) {
		return hasTurns(c.twin.Read(c.Conversation))
	}
	return hasTurns(Agent{}.Read(c.Conversation))
}

func (c *clerk) opened(o opening) {
	if guarded, ok := c.twin.(agent.Guarded); ok {
		c.guard = guarded.Guard(string(c.session), c.Dir, c.Environ)
	}
	c.path = c.Conversation.Transcript
	if o.fresh && IsLedger(c.path) {
		_ = os.Remove(c.path)
	}
	known, err := readLedger(c.path)
	if err != nil || !IsLedger(c.path) {
		known, c.path = ledger{Turns: o.replayed}, newLedgerPath(c.Ledgers)
		if !o.fresh && c.twin != nil {
			// Turns from the terminal lane keep the names of their checkpoints.
			for e, turn := range known.beside(c.twin, c.Conversation) {
				e.ID, e.At = turn.IDs[0], turn.At
			}
		}
	}
	if known.Overrun {
		c.View.Note("This agent copies only whole conversations, so the fork has the start of the turn that was running")
	}
	c.ledger = ledger{Ledger: agent.Ledger{Dir: c.Dir}, Forks: o.forks, Turns: known.Turns}
	if len(c.ledger.Turns) > 0 {
		c.save()
	} else {
		c.Pane.Converse(func(conversation *launchspec.Conversation) { conversation.Transcript = "" })
	}
}

// begin waits for the opening checkpoint: an agent tells of a tool call only
// when it may already be under way.
func (c *clerk) begin(prompt string) {
	turn := newEntry(prompt, time.Now())
	c.Pane.WorkOn(turn.ID, true)
	c.ledger.Turns = append(c.ledger.Turns, turn)
	c.save()
	c.mu.Lock()
	c.tools = toolReporter{reported: map[sdk.ToolCallId]bool{}}
	c.mu.Unlock()
	c.Pane.WatchFolder()
	if c.guard != nil {
		c.guard()
	}
}

func (c *clerk) called(call *call) {
	if c.tools.reported != nil { // Before the first prompt, calls are replayed.
		c.tools.report(c.Pane, call)
	}
}

func (c *clerk) wentOn() { c.tools.wentOn(c.Pane) }

func (c *clerk) end(reply string) {
	if reply != "" {
		c.ledger.Turns[len(c.ledger.Turns)-1].Reply = reply
		c.save()
	}
}

func (*clerk) hook([]byte) {}

// save leaves the conversation going on if the disk fails.
func (c *clerk) save() {
	if err := c.ledger.write(c.path); err != nil {
		c.View.Note(err.Error())
		return
	}
	c.Pane.Converse(func(conversation *launchspec.Conversation) { conversation.Transcript = c.path })
}

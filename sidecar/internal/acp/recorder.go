package acp

import (
	"cmp"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent/turnlist"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

// A recorder keeps the list of a running agent's turns, and reports its tool calls. The driver calls opened,
// begin and end one at a time. The methods do nothing for nil, as with [Connector.FollowHooks].
type recorder struct {
	*driver
	list turnlist.List
	path string
	// unlisted is set if the conversation has no list yet, which is then made of what the agent replays.
	unlisted bool
	// reported has the calls of this turn that the pane has heard of, with true once they have ended.
	reported map[sdk.ToolCallId]bool
	// returned has the calls whose hooks may still run. The agent's next words end that.
	returned []string
	// guard is set for a connector with AroundTurns.
	guard func()
}

func newRecorder(d *driver) *recorder {
	c := &recorder{driver: d, path: d.Conversation.Transcript}
	known, err := readList(c.path)
	c.list, c.unlisted = known, err != nil || !IsTurnList(c.path) || d.isFresh()
	if c.unlisted {
		c.path = lists.Path(c.TurnLists, uuid.NewString())
	}
	if d.twin == nil {
		d.scribe = scribe{log: turnlist.LogOf(c.path), dir: d.Dir, warn: d.View.Note}
		d.scribe.style = d.Usage
		if d.isFresh() {
			d.scribe.billedDollars = new(0.0)
		}
	}
	return c
}

// noteReplayed is told of the whole prompt of each turn that the agent replays.
func (c *recorder) noteReplayed(prompt string) {
	if c != nil && c.unlisted {
		c.scribe.begin(len(c.replayed), c.replayed[len(c.replayed)-1], prompt)
	}
}

// dropUnlisted removes the log of a replay, if the session did not open after it.
func (c *recorder) dropUnlisted() {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unlisted {
		c.unlisted = false
		c.scribe.close()
		turnlist.Remove(c.path)
	}
}

// opened starts the list. fresh is set for a new conversation, and forks if the agent can copy one.
func (c *recorder) opened(fresh, forks bool) {
	if c == nil {
		return
	}
	if c.AroundTurns != nil {
		c.guard = c.AroundTurns(string(c.session), c.Dir, c.Environ)
	}
	if fresh {
		lists.Discard(c.Conversation)
	}
	c.scribe.close()
	known := c.list
	if c.unlisted {
		known, c.unlisted = turnlist.List{Turns: c.replayed}, false
		if !fresh && c.twin != nil {
			// Turns from the terminal lane keep the names of their checkpoints.
			for e, turn := range pairTurns(known, c.twin, c.Conversation) {
				e.ID, e.At.Time = turn.IDs[0], turn.At
			}
		}
	}
	if known.Overrun {
		c.View.Note("This agent copies only whole conversations, " +
			"so the fork has the start of the turn that was running")
	}
	c.list = turnlist.List{
		Kind: c.kind.Name(), Conversation: string(c.session), Dir: c.Dir, Forks: forks, Turns: known.Turns,
	}
	if len(c.list.Turns) > 0 {
		c.save()
	} else {
		c.Pane.UpdateConversation(func(conversation *launchspec.Conversation) { conversation.Transcript = "" })
	}
}

// begin waits for the opening checkpoint: an agent tells of a tool call only
// when it may already be under way.
func (c *recorder) begin(prompt string) {
	if c == nil {
		return
	}
	turn := turnlist.NewEntry(prompt, turnlist.Time{Time: time.Now()})
	c.Pane.SetTurnID(turn.ID, true)
	c.list.Turns = append(c.list.Turns, turn)
	c.save()
	c.mu.Lock()
	c.reported, c.returned = map[sdk.ToolCallId]bool{}, nil
	c.scribe.begin(len(c.list.Turns), turn, prompt)
	c.mu.Unlock()
	c.Pane.WatchFolder()
	if c.guard != nil {
		c.guard()
	}
}

// called is told of each change to a tool call.
func (c *recorder) called(call *call) {
	if c == nil || c.reported == nil { // Before the first prompt, calls are replayed.
		return
	}
	ended, known := c.reported[call.id]
	if ended || !call.worthShowing() {
		return
	}
	if !known {
		c.noteProgress()
	}
	c.Pane.BeforeTool(call.describe())
	c.reported[call.id] = call.hasEnded()
	if call.hasEnded() {
		c.Pane.AfterTool(toolcall.End{ID: string(call.id), Failed: call.status == sdk.ToolCallStatusFailed})
		c.returned = append(c.returned, string(call.id))
	}
}

// noteProgress is told of all else that the agent says.
func (c *recorder) noteProgress() {
	if c == nil {
		return
	}
	for _, id := range c.returned {
		c.Pane.AfterHooks(id, time.Now())
	}
	c.returned = nil
}

// end takes the id of the agent's last message in the turn, if it has one.
func (c *recorder) end(reply string) {
	if c != nil && c.guard != nil {
		c.guard()
	}
	if c != nil && reply != "" {
		c.list.Turns[len(c.list.Turns)-1].Reply = reply
		c.save()
	}
}

// dropLast takes a command that was no turn of the conversation out of the list.
func (c *recorder) dropLast() {
	if c != nil {
		c.list.Turns = c.list.Turns[:len(c.list.Turns)-1]
		c.save()
	}
}

// save writes the list. If that fails, the person is told, and the conversation continues.
func (c *recorder) save() {
	if err := c.list.Write(c.path); err != nil {
		c.View.Note(err.Error())
		return
	}
	c.Pane.UpdateConversation(func(conversation *launchspec.Conversation) { conversation.Transcript = c.path })
}

// describe tells a checkpoint what the call may write. The kind "think" may write
// anywhere, because some agents give it to a subagent whose calls they do not show.
func (c *call) describe() toolcall.Call {
	call := toolcall.Call{
		ID: string(c.id), Tool: cmp.Or(c.name, string(c.kind), "a tool"), Command: c.command(), Began: time.Now(),
	}
	switch c.kind {
	case sdk.ToolKindEdit, sdk.ToolKindDelete:
		return call.OnFiles("", c.paths...)
	case sdk.ToolKindRead:
		call.Writes, call.Paths = toolcall.Nothing, c.paths
	case sdk.ToolKindSearch, sdk.ToolKindFetch, sdk.ToolKindSwitchMode:
		call.Writes = toolcall.Nothing
	}
	return call
}

package acp

import (
	"cmp"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/turnlist"
	"github.com/berth/berth/sidecar/internal/chat"
)

// shown is what the driver remembers in order to draw the conversation.
type shown struct {
	// calls has those of the last turn, in order.
	calls []*call
	// shortened names the calls of which berth has read only a part.
	shortened []sdk.ToolCallId
	plan      []chat.Step
	// prompt is a replayed one, which comes in pieces.
	prompt, promptID string
	// message is the id of the agent's last message, and messageEnded is set once
	// something else has followed that.
	message      string
	messageEnded bool
	// replayed has the turns that came while the session was being opened.
	replayed []turnlist.Entry
	// prompted is set from the launch's first prompt on, when the replay is over.
	prompted bool
}

// stage returns the view for the agent's updates. A replay is not drawn: it can be huge, and the lane draws the
// latest turns from the transcript. Some agents go on replaying after they have loaded the session.
func (d *driver) stage() *chat.View {
	if d.isFresh() || d.prompted {
		return d.View
	}
	return chat.Hidden
}

// update draws one update, of a turn or of a replay.
func (d *driver) update(n sdk.SessionNotification) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.session != "" && n.SessionId != d.session {
		return // A subagent's session is the inside of one tool call.
	}
	if n.Update.ToolCall == nil && n.Update.ToolCallUpdate == nil {
		d.recorder.noteProgress()
	}
	d.noteErrors(n.Update)
	switch u := n.Update; {
	case u.UserMessageChunk != nil && d.turn == nil: // In a turn it is an echo.
		id, text := idOf(u.UserMessageChunk.MessageId), wordsOf(u.UserMessageChunk.Content)
		if slices.ContainsFunc(d.OwnMessages, func(remark string) bool { return strings.HasPrefix(text, remark) }) {
			return
		}
		if d.prompt == "" || id != d.promptID {
			d.flush()
		}
		d.prompt, d.promptID = agent.WithoutNotice(d.prompt+text), id
		d.noteReplaySeen()
	case u.AgentMessageChunk != nil && d.ModeMessage != "" && d.notedModeIn(wordsOf(u.AgentMessageChunk.Content)):
	case u.AgentMessageChunk != nil:
		if d.turn != nil {
			d.scribe.noteMessage(u.AgentMessageChunk.Meta)
		}
		d.say(idOf(u.AgentMessageChunk.MessageId), wordsOf(u.AgentMessageChunk.Content))
	case u.ToolCall != nil:
		c := u.ToolCall
		d.called(sdk.ToolCallUpdate{
			ToolCallId: c.ToolCallId, Name: sdk.PatchFromPtr(c.Name), Title: sdk.PatchSet(c.Title),
			Kind: sdk.PatchSet(c.Kind), Status: sdk.PatchSet(c.Status),
			RawInput: sdk.PatchSet(c.RawInput), RawOutput: sdk.PatchSet(c.RawOutput), Content: sdk.PatchSet(c.Content),
			Locations: sdk.PatchSet(c.Locations),
		})
	case u.ToolCallUpdate != nil:
		c := u.ToolCallUpdate
		d.called(sdk.ToolCallUpdate{
			ToolCallId: c.ToolCallId, Name: c.Name, Title: c.Title, Kind: c.Kind, Status: c.Status,
			RawInput: c.RawInput, RawOutput: c.RawOutput, Content: c.Content, Locations: c.Locations,
		})
	case u.UsageUpdate != nil:
		d.scribe.note(*u.UsageUpdate, d.turn != nil)
		d.menu.SetContext(chat.Context{Used: u.UsageUpdate.Used, Size: u.UsageUpdate.Size})
	case u.Plan != nil:
		d.planned(u.Plan.Entries)
	case u.AvailableCommandsUpdate != nil:
		d.noteCommands(u.AvailableCommandsUpdate.AvailableCommands)
	case u.CurrentModeUpdate != nil && d.ready:
		d.noteMode(string(u.CurrentModeUpdate.CurrentModeId))
	case u.ConfigOptionUpdate != nil && d.ready:
		d.noteOptions(u.ConfigOptionUpdate.ConfigOptions)
	}
}

func idOf(id *sdk.MessageId) string { return string(*cmp.Or(id, new(sdk.MessageId))) }

// say draws a piece of the agent's message with that id.
func (d *driver) say(id, text string) {
	if text == "" { // Qwen Code sends its usage in such a piece, which must not replace the turn's answer.
		return
	}
	d.noteReplaySeen()
	d.flush()
	begins := d.messageEnded || id != d.message
	if begins && !d.messageEnded {
		d.stage().Text("\n")
	}
	d.message, d.messageEnded = id, false
	d.stage().Text(text)
	d.scribe.say(begins, text)
	if n := len(d.replayed); n > 0 {
		d.replayed[n-1].Reply = id
	}
	if t := d.turn; t != nil {
		if begins {
			t.answer.Reset()
		}
		t.addToAnswer(text)
		t.reply, t.acted = id, true
	}
}

// merge adds an update to its call.
func (d *driver) merge(u sdk.ToolCallUpdate) *call {
	d.flushPrompt()
	i := slices.IndexFunc(d.calls, func(c *call) bool { return c.id == u.ToolCallId })
	isNew := i < 0
	if isNew {
		i, d.calls, d.messageEnded = len(d.calls), append(d.calls, &call{id: u.ToolCallId}), true
	}
	c := d.calls[i]
	known := len(c.paths)
	c.take(u, d.Dir)
	d.scribe.called(c, isNew)
	d.Pane.NotePaths(c.paths[known:])
	if d.turn != nil {
		d.turn.acted = true
		d.recorder.called(c)
	}
	return c
}

func (d *driver) called(u sdk.ToolCallUpdate) {
	c := d.merge(u)
	if c.worthShowing() {
		d.showCall(c)
	}
	d.dropQuestionAbout(c)
	if status, _ := u.Status.Value(); status == sdk.ToolCallStatusFailed && !d.stopping() {
		d.stage().Note(c.failure())
	}
}

// showCall gives a call its line, and another if it has come to touch more.
func (d *driver) showCall(c *call) {
	if c.line != "" && c.named == len(c.paths) {
		return
	}
	label, detail := c.label(), c.detail(d.Dir)
	if label+" "+detail != c.line {
		d.stage().Tool(label, detail)
	}
	c.line, c.named = label+" "+detail, len(c.paths)
}

func (d *driver) planned(entries []sdk.PlanEntry) {
	var plan []chat.Step
	for _, e := range entries {
		begun, done := e.Status == sdk.PlanEntryStatusInProgress, e.Status == sdk.PlanEntryStatusCompleted
		plan = append(plan, chat.Step{Text: e.Content, Begun: begun, Done: done})
	}
	if !slices.Equal(plan, d.plan) {
		d.flush()
		d.plan, d.messageEnded = plan, true
		d.stage().Plan(plan)
	}
}

// flush draws what was held back until more was known of it.
func (d *driver) flush() {
	for _, c := range d.calls {
		d.showCall(c)
	}
	d.flushPrompt()
}

func (d *driver) flushPrompt() {
	if d.prompt == "" {
		return
	}
	d.stage().Prompt(d.prompt)
	if !d.ready {
		d.replayed = append(d.replayed, turnlist.NewEntry(d.prompt, turnlist.Time{Time: d.started}))
		d.recorder.noteReplayed(d.prompt)
	}
	d.prompt, d.calls, d.messageEnded = "", nil, true
}

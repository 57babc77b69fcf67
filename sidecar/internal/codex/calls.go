package codex

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
)

// openCalls has the tool calls that have begun and not ended, whose inputs hold all that a dialog may ask about.
// Codex asks in no fixed order, and names no call in a dialog.
type openCalls struct {
	mu  sync.Mutex
	all []openCall
}

type openCall struct {
	hooks.Event
	// folder replaces the event's Dir, and diff is for a patch. Each reads files once, when it is first called.
	folder, diff func() string
	// answered is set once berth has answered a question about the call.
	answered bool
}

// begin takes a call's hook. turnFolder is the folder in which the conversation got its last prompt.
func (c *openCalls) begin(event hooks.Event, turnFolder string) {
	written := jsonl.Size(event.Transcript)
	folder := sync.OnceValue(func() string {
		if event.Tool != "Bash" {
			return event.Dir
		}
		return commandFolder(event, turnFolder, written)
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	// An interrupt ends calls without a hook.
	c.all = slices.DeleteFunc(c.all, func(old openCall) bool {
		return old.Conversation == event.Conversation && old.Subagent == event.Subagent && old.TurnID != event.TurnID
	})
	diff := func() string { return diffOf(patchOf(event), cmp.Or(event.PatchDir, folder())) }
	c.all = append(c.all, openCall{Event: event, folder: folder, diff: sync.OnceValue(diff)})
}

// end drops a call, and those of its parts that have been answered. A script's other parts may outlast its output.
func (c *openCalls) end(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all = slices.DeleteFunc(c.all, func(call openCall) bool {
		return call.CallID == id || call.ParentCallID == id && call.answered
	})
}

func (c *openCalls) markAnswered(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, call := range c.all {
		c.all[i].answered = call.answered || call.CallID == id
	}
}

// find returns the first call that fits a dialog and has no answer, or else the last that fits.
// It is certain if there is one, and no call with another input or folder fits too.
func (c *openCalls) find(fits func(hooks.Event) bool) (found openCall, certain bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, call := range c.all {
		call.Dir = call.folder()
		if !fits(call.Event) {
			continue
		}
		first := found.CallID == ""
		certain = first || certain && bytes.Equal(call.ToolInput, found.ToolInput) &&
			call.Dir == found.Dir && call.PatchDir == found.PatchDir
		if first || found.answered {
			found = call
		}
	}
	return found, certain
}

package described

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

// maxCalls bounds the calls that are remembered, since no hook tells of the end of one that was denied.
const maxCalls = 64

// calls has the tool calls of a turn that may be the subject of a question.
type calls struct {
	// announced has those that have begun and not ended, and requested those that wait for permission.
	announced, requested []event
	// asking is set from a request for permission until it is known to be answered. message is its text.
	asking  bool
	askedAt time.Time
	message string
	// subject is the call of the dialog on the screen, which may still show when the call is over.
	subject *event
}

// callID returns the id of an event's call. For an agent that gives none, it is made from what is called.
func (e event) callID() string {
	if id := e.get(launchspec.FieldCall); id != "" {
		return id
	}
	return e.callDigest()
}

func (e event) callDigest() string {
	return fmt.Sprintf("%s %x", e.get(launchspec.FieldTool), sha256.Sum256([]byte(e.get(launchspec.FieldInput))))
}

func (c *calls) note(e event) {
	add := func(list []event) []event { return append(list[max(len(list)-maxCalls, 0):], e) }
	remove := func(list []event, key func(event) string) []event {
		wanted := key(e)
		if i := slices.IndexFunc(list, func(other event) bool { return key(other) == wanted }); i >= 0 {
			return slices.Delete(list, i, i+1)
		}
		return list
	}
	// The hook of a late call may follow its request, and so says nothing of the answer.
	if e.hooks.LateTools && e.name != launchspec.HookPermissionRequest && e.name != launchspec.HookPermissionReplied {
		requested, asking := slices.Clone(c.requested), c.asking
		defer func() { c.requested, c.asking = requested, asking }()
	}
	switch e.name {
	case launchspec.HookPermissionRequest:
		c.asking, c.askedAt, c.message = true, time.Now(), e.get(launchspec.FieldQuestion)
		if e.get(launchspec.FieldTool) != "" {
			c.requested = add(c.requested)
		}
	case launchspec.HookPermissionReplied:
		c.requested = c.requested[min(len(c.requested), 1):]
		c.asking = len(c.requested) > 0
	case launchspec.HookBeforeTool:
		waited := len(c.requested)
		c.announced, c.requested = add(c.announced), remove(c.requested, event.callDigest)
		c.asking = c.asking && (waited == 0 || len(c.requested) > 0)
	case launchspec.HookAfterTool, launchspec.HookToolFailed:
		c.announced, c.requested = remove(c.announced, event.callID), remove(c.requested, event.callDigest)
		c.asking = c.asking && len(c.requested) > 0
	default:
	}
}

// endTurn forgets the calls, and returns the ids of those whose end no hook has told.
// A subagent's may outlast the turn.
func (c *calls) endTurn() (unfinished []string) {
	var kept []event
	for _, e := range c.announced {
		if e.isSubagents() {
			kept = append(kept, e)
		} else {
			unfinished = append(unfinished, e.callID())
		}
	}
	*c = calls{announced: kept}
	return unfinished
}

// followTools tells the pane of tool calls. It may wait for a checkpoint, so the caller must not hold mu.
func (h *hookDriver) followTools(e event) {
	switch e.name {
	case launchspec.HookBeforeTool:
		h.pane.BeforeTool(h.callOf(e))
	case launchspec.HookAfterTool, launchspec.HookToolFailed:
		ended := e.time(launchspec.FieldEnded)
		h.pane.AfterTool(toolcall.End{ID: e.callID(), At: ended, Failed: e.name == launchspec.HookToolFailed})
		h.pane.AfterHooks(e.callID(), cmp.Or(ended, time.Now()))
	case launchspec.HookStop:
		if !e.isSubagents() {
			h.pane.BeforeStopHooks()
		}
	default:
	}
}

func (h *hookDriver) folderOf(e event) string {
	if dir := e.get(launchspec.FieldFolder); dir != "" {
		return dir
	}
	return h.run.Dir
}

func (h *hookDriver) callOf(e event) toolcall.Call {
	call := toolcall.Call{
		ID: e.callID(), Tool: e.get(launchspec.FieldTool), Command: e.get(launchspec.FieldCommand),
		Subagent: e.isSubagents(), Began: e.time(launchspec.FieldStarted),
	}
	reading, writing := e.hooks.Reading, e.hooks.Writing
	if reading == nil {
		reading = []string{"Read", "Grep", "Glob", "mcp__" + launchspec.ServerName + "__*"}
	}
	if writing == nil {
		writing = []string{"Write", "Edit"}
	}
	switch {
	case launchspec.Matches(writing, call.Tool):
		call = call.OnFiles(h.folderOf(e), e.get(launchspec.FieldFile))
		h.pane.NotePaths(call.Paths)
	case launchspec.Matches(reading, call.Tool):
		call.Writes = toolcall.Nothing
	}
	return call
}

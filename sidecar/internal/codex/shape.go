package codex

import (
	"fmt"
	"slices"
)

// A shapeCheck notices a transcript whose turns berth does not read as Codex does, as after a change of the format.
// A copy could then have other turns than were asked for. Records that berth merely does not know are no reason to
// refuse one, since it keeps them.
type shapeCheck struct {
	// fault is the first thing that does not fit, or "".
	fault string
	// sawTask is set after any task's start, and sawContent after anything that a conversation without tasks lacks.
	sawTask, sawContent bool
	// spoken is set if the running task has a message that is marked as the person's.
	spoken bool
}

func (c *shapeCheck) note(fault string) {
	if c.fault == "" {
		c.fault = fault
	}
}

func (c *shapeCheck) takeHead(h head) {
	if !slices.Contains([]string{"", "legacy", "paginated"}, h.HistoryMode) {
		c.note(fmt.Sprintf("its history_mode is %.40q", h.HistoryMode))
	}
	if h.Base == nil && h.ordinal > 0 {
		c.note("its history starts in a file that it does not name")
	}
}

// take gets a record before the tasks do.
func (c *shapeCheck) take(r record, running tasks) {
	switch {
	case r.damage != nil: // That has a warning of its own.
	case r.isEvent("task_started"):
		c.sawTask, c.spoken = true, false
	case r.isEvent("task_complete") && c.spoken && !running.prompted:
		c.note("a prompt of the person's opens no turn")
	case r.isPrompt() && r.task() != "" && r.task() != running.id:
		c.note("a prompt belongs to a task that has no start")
	case r.kind.Is("response_item"):
		c.sawContent = true
		kinds := r.payload.Get("internal_chat_message_metadata_passthrough", "content_item_kinds")
		for kind := range kinds.Elements() {
			c.spoken = c.spoken || kind.Is("user.text")
		}
	case !r.kind.Is("event_msg") && !r.kind.Is("turn_context") && !r.kind.Is("world_state"):
		c.sawContent = true
	}
}

// err returns the reason why a transcript with that many turns must not be copied, or nil.
func (c *shapeCheck) err(path string, turns int) error {
	if turns == 0 && !c.sawTask && c.sawContent {
		c.note("it has records, but no turns")
	}
	if c.fault == "" {
		return nil
	}
	return fmt.Errorf(`berth does not know the format of %s (%s), so a copy could lose history; `+
		`"berth doctor" tells whether this version of Codex is tested`, path, c.fault)
}

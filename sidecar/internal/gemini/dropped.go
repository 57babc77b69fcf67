package gemini

import (
	"fmt"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
)

// A droppedTurn is one that Gemini took out of the conversation when it was interrupted or failed,
// although its tools had run. It still counts as a turn, or an undo would pass over its changes.
type droppedTurn struct {
	agent.Turn
	// after is the id of the turn before it.
	after string
}

// noteDropped is told of messages that are about to go. If they start at the last turn, and
// that has run tools and has no final reply, it keeps the turn.
func (t *transcript) noteDropped(ids ...string) {
	if len(ids) == 0 {
		return
	}
	turns := t.keptTurns()
	i := slices.IndexFunc(turns, func(turn agent.Turn) bool { return slices.Contains(ids, turn.IDs[0]) })
	if i < 0 || i < len(turns)-1 {
		return
	}
	dropped, unfinished := droppedTurn{Turn: turns[i]}, false
	if i > 0 {
		dropped.after = turns[i-1].IDs[0]
	}
	for _, m := range t.messages[t.index(dropped.IDs[0]):] {
		if m.Type == "gemini" && m.resumable() {
			unfinished = len(m.ToolCalls) > 0
		}
	}
	if _, hasLine := t.offsets[dropped.IDs[0]]; unfinished && hasLine {
		t.dropped = append(t.dropped, dropped)
	}
}

// turns returns the kept turns, with the dropped ones in their places.
func (t *transcript) turns() []agent.Turn {
	droppedAfter := map[string][]agent.Turn{}
	for _, d := range t.dropped {
		droppedAfter[d.after] = append(droppedAfter[d.after], d.Turn)
	}
	turns := droppedAfter[""]
	for _, turn := range t.keptTurns() {
		turns = append(append(turns, turn), droppedAfter[turn.IDs[0]]...)
	}
	return turns
}

// copyUpTo copies the lines before a dropped turn, since Gemini cannot rewind to a message that it no longer has.
func (t *transcript) copyUpTo(c launchspec.Conversation, turn droppedTurn) (launchspec.Conversation, error) {
	before, err := readSection(jsonl.Section{Path: t.path, To: t.offsets[turn.IDs[0]]})
	if err != nil && turn.after != "" { // Gemini deletes a file that has no other turn.
		return launchspec.Conversation{}, fmt.Errorf("cannot copy the transcript: %w", err)
	}
	return before.rewind(c, len(before.turns()))
}

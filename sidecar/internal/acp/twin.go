package acp

import (
	"iter"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

// Keys implements [agent.Keyed].
func (a Agent) Keys(environ launchspec.Environ, _ []string) []string {
	if keyed, ok := a.twin.(agent.Keyed); ok {
		return keyed.Keys(environ, nil)
	}
	return nil
}

// beside pairs the ledger's turns with those of the twin's own transcript.
// Either may lack a turn that the other has, so they are matched by their
// prompts, from the last one back.
func (l ledger) beside(twin agent.Agent, c launchspec.Conversation) iter.Seq2[*entry, agent.Turn] {
	return func(yield func(*entry, agent.Turn) bool) {
		transcript, err := twin.Read(c)
		if err != nil {
			return // Such turns have no checkpoint, which an undo says.
		}
		turns := slices.Clone(transcript.Turns())
		slices.Reverse(turns)
		for i, e := range slices.Backward(l.Turns) {
			same := func(turn agent.Turn) bool {
				return strings.TrimSpace(newEntry(turn.Prompt, turn.At).Prompt) == strings.TrimSpace(e.Prompt)
			}
			if j := slices.IndexFunc(turns, same); j >= 0 {
				if !yield(&l.Turns[i], turns[j]) {
					return
				}
				turns = turns[j+1:]
			}
		}
	}
}

// Renamed maps the ids of a ledger's turns to those that they have for the twin.
func Renamed(path string, twin agent.Agent, c launchspec.Conversation) map[string]string {
	names := map[string]string{}
	l, _ := readLedger(path) // An unreadable one has no turns.
	for e, turn := range l.beside(twin, c) {
		names[e.ID] = turn.IDs[0]
	}
	return names
}

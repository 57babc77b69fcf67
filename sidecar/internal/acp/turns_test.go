package acp

import (
	"maps"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/turnlist"
)

func TestTurnsArePairedByTheirPromptsFromTheLastBack(t *testing.T) {
	list := turnlist.List{Turns: []turnlist.Entry{
		{ID: "a", Prompt: "again"}, {ID: "b", Prompt: "only in the list"},
		{ID: "c", Prompt: "again"}, {ID: "d", Prompt: "last"},
	}}
	read := func(launchspec.Conversation) (agent.Transcript, error) {
		return agent.Transcript{Turns: []agent.Turn{
			{IDs: []string{"1"}, Prompt: "again"}, {IDs: []string{"2"}, Prompt: "again"},
			{IDs: []string{"3"}, Prompt: "again"}, {IDs: []string{"4"}, Prompt: "last\n"},
			{IDs: []string{"5"}, Prompt: "again"},
		}}, nil
	}
	twin, got := &agent.Agent{Transcripts: &agent.Transcripts{Read: read}}, map[string]string{}
	for entry, turn := range pairTurns(list, twin, launchspec.Conversation{}) {
		got[entry.ID] = turn.IDs[0]
	}
	if want := map[string]string{"a": "2", "c": "3", "d": "4"}; !maps.Equal(got, want) {
		t.Errorf("the pairs are %v, want %v", got, want)
	}
}

package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

// read returns a pane's turns, for a command that only looks.
func (s *server) read(ctx context.Context, c caller, target records.Record, given api.Origin) (origin, machine.Past, []sidecar.PastTurn, error) {
	from, err := s.originFor(ctx, c, target, given)
	if err != nil {
		return from, nil, nil, err
	}
	past, err := s.pastOf(ctx, target, target.Dir, from)
	if err != nil {
		return from, past, nil, err
	}
	transcript, err := past.Read(target.Status)
	if err != nil {
		return from, past, nil, err
	}
	return from, past, transcript.Turns(), nil
}

func (s *server) history(ctx context.Context, c caller, target records.Record, given api.Origin) (api.History, error) {
	from, past, turns, err := s.read(ctx, c, target, given)
	if err != nil {
		return api.History{}, err
	}
	history := api.History{Pane: target.Pane, Conversation: target.Status.Conversation.ID, Turns: describeTurns(ctx, past, turns, 0), Branches: []api.Branch{}}
	// An undo of an undo leaves a branch that is only the start of another.
	shown := [][]sidecar.PastTurn{turns}
	for _, branch := range target.Lineage.Branches {
		status, pane := sidecar.Status{State: sidecar.Exited, Conversation: branch.Conversation}, ""
		for _, record := range s.panes.live() {
			if record.Status.Conversation.ID == branch.Conversation.ID {
				status, pane = record.Status, record.Pane
			}
		}
		past, err := s.pastOf(ctx, target, branch.Dir, from)
		if err != nil {
			return history, err
		}
		transcript, err := past.Read(status)
		if err != nil || pane == target.Pane {
			continue // The agent prunes old transcripts by itself.
		}
		own := transcript.Turns()
		if branch.Kind != "fork" && branch.Kind != "parent" && slices.ContainsFunc(shown, func(other []sidecar.PastTurn) bool { return sharedTurns(own, other) == len(own) }) {
			continue
		}
		after := sharedTurns(turns, own)
		shown = append(shown, own)
		history.Branches = append(history.Branches, api.Branch{
			Kind: branch.Kind, Conversation: branch.Conversation.ID, Pane: pane, After: after, Turns: describeTurns(ctx, past, own, after),
		})
	}
	return history, nil
}

// describeTurns describes the turns after the first so many.
func describeTurns(ctx context.Context, past machine.Past, turns []sidecar.PastTurn, after int) []api.Turn {
	described := []api.Turn{}
	for i := after; i < len(turns); i++ {
		files := filesOf(ctx, past, turns[i])
		described = append(described, api.Turn{Number: i + 1, Time: turns[i].At, Prompt: turns[i].Prompt, Files: files})
	}
	return described
}

func (s *server) diff(ctx context.Context, c caller, target records.Record, request api.Diff) (api.Patch, error) {
	_, past, turns, err := s.read(ctx, c, target, request.Origin)
	if err != nil {
		return api.Patch{}, err
	}
	number := cmp.Or(request.Turn, len(turns))
	if number < 1 || number > len(turns) {
		return api.Patch{}, fmt.Errorf("its conversation has %s", count(len(turns), "turn"))
	}
	patch, err := past.Diff(ctx, turns[number-1], request.Colour)
	return api.Patch{Turn: number, Patch: patch, Files: filesOf(ctx, past, turns[number-1])}, err
}

// filesOf returns what a turn did, with a list of changes that is never null in JSON.
func filesOf(ctx context.Context, past machine.Past, turn sidecar.PastTurn) sidecar.Files {
	files := past.Files(ctx, turn)
	files.Changes = append([]sidecar.Change{}, files.Changes...)
	return files
}

// Package history has the commands that look at what an agent did, and at the files
// that berth has kept: history, diff, blame and recover. None of them touches a pane's program.
package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/joined"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

// A Reader carries out those commands.
type Reader struct{ *launch.Launcher }

// transcriptOf returns a pane's turns, with the site and the past that they were read from.
func (r Reader) transcriptOf(
	ctx context.Context, c access.Caller, pane records.Record, given api.Origin,
) (site launch.Site, past machine.Past, read sidecar.Transcript, err error) {
	site, err = r.SiteOf(ctx, c, given, pane)
	if err == nil {
		past, err = r.PastOf(ctx, site, pane, pane.Dir)
	}
	if err != nil {
		return site, nil, read, err
	}
	read, err = past.Read(pane.Status)
	return site, past, read, err
}

// History returns a pane's turns, and the conversations that branch off them.
func (r Reader) History(
	ctx context.Context, c access.Caller, pane records.Record, given api.Origin,
) (api.History, error) {
	site, past, read, err := r.transcriptOf(ctx, c, pane, given)
	if err != nil {
		return api.History{}, err
	}
	turns := read.Turns
	history := api.History{
		Pane: pane.Pane, Profile: pane.Profile, Conversation: pane.Status.Conversation.ID,
		Turns: describeTurns(ctx, past, pane.Profile, turns, 0), Branches: []api.Branch{},
	}
	for i, turn := range turns {
		history.Turns[i].Reverted = history.Turns[i].Reverted || pane.Lineage.FilesUndone.Has(turn.IDs[0])
	}
	history.Warnings = slices.Concat(read.Damage, addUsage(history.Turns, site, past, pane.Status))
	shown := [][]sidecar.PastTurn{turns}
	for _, branch := range pane.Lineage.Branches {
		on, runsIn := r.whereIs(pane, branch)
		past, err := r.PastOf(ctx, site, on, branch.Dir)
		if err != nil {
			return history, err
		}
		transcript, err := past.Read(on.Status)
		if err != nil || runsIn == pane.Pane {
			continue // The agent prunes old transcripts by itself.
		}
		own := transcript.Turns
		// A second undo leaves a branch that is only the start of another, and says nothing new.
		startsIt := func(other []sidecar.PastTurn) bool { return SharedTurns(own, other) == len(own) }
		if branch.Kind != "fork" && branch.Kind != "parent" && slices.ContainsFunc(shown, startsIt) {
			continue
		}
		after := SharedTurns(turns, own)
		shown = append(shown, own)
		described := describeTurns(ctx, past, on.Profile, own, after)
		history.Warnings = append(history.Warnings, transcript.Damage...)
		history.Warnings = append(history.Warnings, addUsage(described, site, past, on.Status)...)
		history.Branches = append(history.Branches, api.Branch{
			Kind: branch.Kind, Conversation: on.Status.Conversation.ID, Pane: runsIn, After: after, Turns: described,
		})
	}
	return history, nil
}

// whereIs returns a pane as it would be on one of its branches, and the pane that runs the branch, if any.
func (r Reader) whereIs(pane records.Record, branch records.Branch) (on records.Record, runsIn string) {
	on = pane.On(branch)
	if fork, ok := r.Panes.Get(branch.Pane); ok && fork.Lineage.HandedTo == "" {
		on.Lineage.Earlier = fork.Lineage.Earlier
		on = on.WithAgent(fork.Agent(), fork.Status.Conversation)
	}
	on.Status = joined.AtRest(on.Status.Conversation)
	for _, record := range r.Panes.Live() {
		id := record.Status.Conversation.ID
		if id != "" && id == on.Status.Conversation.ID || record.Pane == branch.Pane {
			on.Status, runsIn = record.Status, record.Pane
		}
	}
	return on, runsIn
}

// describeTurns describes the turns after the first so many. profile is that of the conversation's present agent.
func describeTurns(
	ctx context.Context, past machine.Past, profile string, turns []sidecar.PastTurn, after int,
) []api.Turn {
	described := []api.Turn{}
	for i := after; i < len(turns); i++ {
		files := filesOf(ctx, past, turns[i])
		described = append(described, api.Turn{
			Number: i + 1, Time: turns[i].At, Prompt: turns[i].Prompt, Profile: cmp.Or(turns[i].Profile, profile),
			Files: files,
		})
	}
	return described
}

// filesOf returns what a turn did, with a list of changes that is never null in JSON.
func filesOf(ctx context.Context, past machine.Past, turn sidecar.PastTurn) sidecar.Files {
	files := past.Files(ctx, turn)
	files.Changes = append([]sidecar.Change{}, files.Changes...)
	return files
}

// SharedTurns counts the turns that two conversations have in common at their start.
func SharedTurns(a, b []sidecar.PastTurn) (n int) {
	for n < min(len(a), len(b)) && a[n].IDs[0] == b[n].IDs[0] {
		n++
	}
	return n
}

// CountTurns returns "1 turn", "2 turns" and so on.
func CountTurns(n int) string {
	if n == 1 {
		return "1 turn"
	}
	return fmt.Sprintf("%d turns", n)
}

package sidecar

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/checkpoint"
	"github.com/berth/berth/sidecar/internal/pane"
)

type (
	// Transcript is a conversation as it was when it was read.
	Transcript = agent.Transcript
	// PastTurn is a prompt, with all that follows it up to the next.
	PastTurn = agent.Turn
	// Change is what happens to one path.
	Change = checkpoint.Change
	// Revert is a way to take back what some turns did to the working folder.
	Revert = checkpoint.Plan
)

// A Past is what an agent left on this machine's disk: its transcripts, and the
// checkpoints of its working folder. It needs no sidecar, since an exited pane
// has a past too.
type Past struct {
	agent agent.Agent
	dir   string
	store *checkpoint.Store
	// earlier has the stores of the folders that the conversation was in before.
	earlier map[string]*checkpoint.Store
}

// OpenPast returns the past of an agent of that kind in dir. git is run with
// that environment. Turns that were made in the earlier folders can be looked
// at, and not undone.
func OpenPast(h home.Home, kind launchspec.Kind, environ launchspec.Environ, dir string, earlier ...string) (Past, error) {
	cli := pane.AgentOf(kind)
	if cli == nil {
		return Past{}, errors.New("it runs a plain program, which has no conversation")
	}
	past := Past{cli, dir, pane.Checkpoints(h, dir, environ), map[string]*checkpoint.Store{}}
	for _, other := range earlier {
		past.earlier[other] = pane.Checkpoints(h, other, environ)
	}
	return past, nil
}

// where returns the past as seen from the folder in which a turn was made.
func (p Past) where(name string) Past {
	for dir, store := range p.earlier {
		if !p.store.Knows(name) && store.Knows(name) {
			p.dir, p.store = dir, store
		}
	}
	return p
}

// Read reads the conversation of a pane. An agent writes its transcript a
// moment after it has answered, so Read waits for the end of a turn just done.
func (p Past) Read(status Status) (Transcript, error) {
	const lag, patience = 250 * time.Millisecond, 3 * time.Second
	if status.State != Exited {
		time.Sleep(time.Until(status.Rested.Add(lag)))
	}
	for {
		transcript, err := p.agent.Read(status.Conversation)
		if status.State == Exited || status.Answered == "" || time.Since(status.Rested) > patience {
			return transcript, err
		}
		if err == nil {
			turns := transcript.Turns()
			i := slices.IndexFunc(turns, func(turn PastTurn) bool { return slices.Contains(turn.IDs, status.Answered) })
			if i >= 0 && (i < len(turns)-1 || transcript.Answered()) {
				return transcript, nil
			}
		}
		time.Sleep(lag / 5)
	}
}

// Discard removes a conversation that [Transcript.Cut] made, and nobody ran.
func (p Past) Discard(c launchspec.Conversation) { p.agent.Discard(c) }

// CanCut reports why the agent cannot go on from exactly the first keep turns.
func (Past) CanCut(transcript Transcript, keep int) error {
	if limited, ok := transcript.(agent.Limited); ok {
		return limited.CanCut(keep)
	}
	return nil
}

// Checkpointed returns the names under which the turns' files were recorded. A
// turn that has none keeps its own, for which the store has the reason.
func (p Past) Checkpointed(turns ...PastTurn) (names []string) {
	for _, turn := range turns {
		names = append(names, turn.IDs[0])
		names = append(names, slices.DeleteFunc(slices.Clone(turn.IDs[1:]), func(id string) bool { return !p.store.Knows(id) })...)
	}
	return names
}

// Changes returns what a turn did to its working folder, and the reason if that
// cannot be undone.
func (p Past) Changes(ctx context.Context, turn PastTurn) (changes []Change, notUndoable string) {
	there := p.where(turn.IDs[0])
	for _, files := range there.store.Files(ctx, there.Checkpointed(turn)) {
		if files.NotUndoable != "" {
			return nil, files.NotUndoable
		}
		changes = append(changes, files.Changes...)
	}
	if there.dir != p.dir && len(changes) > 0 {
		notUndoable = "they are in " + there.dir
	}
	return changes, notUndoable
}

// Diff returns a turn's changes as a git patch.
func (p Past) Diff(ctx context.Context, turn PastTurn, colour bool) (patch []byte, err error) {
	p = p.where(turn.IDs[0])
	for _, name := range p.Checkpointed(turn) {
		part, err := p.store.Diff(ctx, name, colour)
		if err != nil {
			return nil, err
		}
		patch = append(patch, part...)
	}
	return patch, nil
}

// PlanRevert works out how a pane can take back what was recorded under those
// names, oldest first. It changes nothing.
func (p Past) PlanRevert(ctx context.Context, names []string, paneID string) (Revert, error) {
	for _, name := range names {
		if there := p.where(name); there.dir != p.dir {
			return Revert{}, fmt.Errorf("a turn was made in %s, before the fork, so its files cannot be undone here", there.dir)
		}
	}
	return p.store.Plan(ctx, names, paneID)
}

// SaveCopies copies the files that a revert will change into a folder, where
// the person can find them without berth.
func (p Past) SaveCopies(revert Revert, into string) error {
	for _, change := range revert.Changes {
		path, target := filepath.Join(p.dir, change.Path), filepath.Join(into, change.Path)
		info, err := os.Lstat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		content, err := os.ReadFile(path)
		if err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.WriteFile(target, content, info.Mode().Perm()))
		}
		if err != nil {
			return fmt.Errorf("keeping a copy of %s: %w", change.Path, err)
		}
	}
	return nil
}

// Apply carries a revert out, risks and all, and records it under a name of its
// own: reverting that brings the files back.
func (p Past) Apply(ctx context.Context, revert Revert, name, paneID string) error {
	if err := p.store.Apply(ctx, revert, name, paneID); err != nil {
		return fmt.Errorf("reverting the files: %w", err)
	}
	return nil
}

// PruneCheckpoints removes the checkpoints of all working folders but those.
func PruneCheckpoints(h home.Home, keep []string) error {
	return checkpoint.Prune(pane.CheckpointRoot(h), keep)
}

// Forget removes what berth itself keeps of a conversation. The agent's own
// transcript stays.
func Forget(h home.Home, c launchspec.Conversation) {
	if filepath.Dir(c.Transcript) == pane.LedgerRoot(h) {
		_ = os.Remove(c.Transcript)
	}
}

package sidecar

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/checkpoint"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/pane"
)

type (
	// Transcript is a conversation as it was when it was read.
	Transcript = agent.Transcript
	// PastTurn is a prompt, with all that follows it up to the next.
	PastTurn = agent.Turn
	// Change is what happens to one path.
	Change = checkpoint.Change
	// Files is what one turn did to the working folder.
	Files = checkpoint.Files
	// Left is something that the agent changed, and that an undo cannot take back.
	Left = checkpoint.Left
)

// A Past is what an agent left on this machine's disk: its transcripts, and the
// checkpoints of its working folder. It needs no sidecar, since an exited pane
// has a past too.
type Past struct {
	agent agent.Agent
	home  home.Home
	// own has the folders that the pane has worked in, the present one first. earlier
	// has those that its conversation was in before a fork.
	own, earlier []folder
}

type folder struct {
	dir   string
	store *checkpoint.Store
}

// Folders says where a conversation has been.
type Folders struct {
	// Dir is where its agent works, and Visited where it has worked before in this pane.
	Dir     string
	Visited []string
	// Earlier has the folders from before a fork. Their turns can be looked at, and not undone.
	Earlier []string
}

// OpenPast returns the past of an agent of that kind. git is run with that environment.
func OpenPast(h home.Home, kind launchspec.Kind, environ launchspec.Environ, folders Folders) (Past, error) {
	past := Past{agent: pane.AgentOf(kind), home: h}
	if past.agent == nil {
		return Past{}, errors.New("it runs a plain program, which has no conversation")
	}
	seen := map[string]bool{}
	open := func(dirs ...string) (opened []folder) {
		for _, dir := range dirs {
			if !seen[fspath.Real(dir)] {
				seen[fspath.Real(dir)], opened = true, append(opened, folder{dir, pane.Checkpoints(h, dir, environ)})
			}
		}
		return opened
	}
	past.own = open(append([]string{folders.Dir}, folders.Visited...)...)
	past.earlier = open(folders.Earlier...)
	return past, nil
}

func knowing(folders []folder, name string) []folder {
	return slices.DeleteFunc(slices.Clone(folders), func(f folder) bool { return !f.store.Knows(name) })
}

// madeBeforeFork returns the folder of a turn that is not this pane's to undo.
func (p Past) madeBeforeFork(name string) (folder, bool) {
	if found := knowing(p.earlier, name); len(found) > 0 && len(knowing(p.own, name)) == 0 {
		return found[0], true
	}
	return folder{}, false
}

// foldersOf returns where a turn was recorded. For one that was not, it returns the
// present folder, whose store has the reason.
func (p Past) foldersOf(name string) []folder {
	if f, found := p.madeBeforeFork(name); found {
		return []folder{f}
	}
	if found := knowing(p.own, name); len(found) > 0 {
		return found
	}
	return p.own[:1]
}

// seenFrom makes the paths absolute that are of another of the pane's folders than its present one.
func (p Past) seenFrom(f folder, files Files) Files {
	if !slices.Contains(p.own[1:], f) {
		return files
	}
	absolute := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return strings.TrimSuffix(f.dir, "/") + "/" + path
	}
	seen := Files{NotUndoable: files.NotUndoable}
	for _, change := range files.Changes {
		change.Path = absolute(change.Path)
		seen.Changes = append(seen.Changes, change)
	}
	for _, left := range files.Left {
		seen.Left = append(seen.Left, Left{Path: absolute(left.Path), Reason: left.Reason})
	}
	for _, path := range files.Others {
		seen.Others = append(seen.Others, absolute(path))
	}
	return seen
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
	all := slices.Concat(p.own, p.earlier)
	for _, turn := range turns {
		names = append(names, turn.IDs[0])
		names = append(names, slices.DeleteFunc(slices.Clone(turn.IDs[1:]), func(id string) bool { return len(knowing(all, id)) == 0 })...)
	}
	return names
}

// Files returns what a turn did to the working folder.
func (p Past) Files(_ context.Context, turn PastTurn) (all Files) {
	for _, name := range p.Checkpointed(turn) {
		for _, f := range p.foldersOf(name) {
			files := p.seenFrom(f, f.store.Files(name))
			if files.NotUndoable != "" {
				return files
			}
			all.Changes, all.Left = append(all.Changes, files.Changes...), append(all.Left, files.Left...)
			all.Others = append(all.Others, files.Others...)
			if slices.Contains(p.earlier, f) && len(files.Changes) > 0 {
				all.NotUndoable = "they are in " + f.dir
			}
		}
	}
	return all
}

// Diff returns a turn's changes as a git patch.
func (p Past) Diff(ctx context.Context, turn PastTurn, colour bool) (patch []byte, err error) {
	for _, name := range p.Checkpointed(turn) {
		for _, f := range p.foldersOf(name) {
			part, err := f.store.Diff(ctx, name, colour)
			if err != nil {
				return nil, err
			}
			patch = append(patch, part...)
		}
	}
	return patch, nil
}

// UndoWarning says why the files of turns in a folder will not all be undoable, or
// returns "" if they will.
func UndoWarning(ctx context.Context, h home.Home, dir string, environ launchspec.Environ) string {
	return pane.Checkpoints(h, dir, environ).Warning(ctx)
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

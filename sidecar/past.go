package sidecar

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/turnlist"
	"github.com/berth/berth/sidecar/internal/agents"
	"github.com/berth/berth/sidecar/internal/checkpoint"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/prepare"
	"github.com/berth/berth/sidecar/internal/reporting"
	"github.com/berth/berth/sidecar/transcript"
)

// A Past is what an agent left on this machine's disk: its transcripts, and the
// checkpoints of its working folder. It needs no sidecar, since an exited pane
// has a past too.
type Past struct {
	transcripts *agent.Transcripts
	home        home.Home
	// own has the folders that the pane has worked in, the present one first. earlier
	// has those that its conversation was in before a fork.
	own, earlier []folder
}

type folder struct {
	dir   string
	store *checkpoint.Store
}

// A PastOwner is a kind of agent, with the folders in which its conversation has been.
type PastOwner struct {
	Kind string
	// Environ is for git.
	Environ launchspec.Environ
	// Dir is where its agent works, and Visited where it has worked before in this pane.
	Dir     string
	Visited []string
	// Earlier has the folders from before a fork. Their turns can be looked at, and not undone.
	Earlier []string
	// State is the agent's [launchspec.Traits.StatePaths], which the name of the person's own agent does not tell.
	State []string
}

// OpenPast returns an agent's past. It reads nothing yet.
func OpenPast(h home.Home, owner PastOwner) (Past, error) {
	past := Past{transcripts: reporting.Transcripts(), home: h} // A plain program has the turns that it has reported.
	if cli := agents.Of(Kinds().Launched(owner.Kind)); cli != nil {
		past.transcripts = cli.Transcripts
	}
	if past.transcripts == nil {
		return Past{}, errors.New("berth cannot read this agent's conversations, so it has no history, undo or fork")
	}
	seen := map[string]bool{}
	open := func(dirs ...string) (opened []folder) {
		for _, dir := range dirs {
			if !seen[fspath.Real(dir)] {
				seen[fspath.Real(dir)] = true
				opened = append(opened, folder{dir, prepare.Checkpoints(h, dir, owner.Environ, owner.State...)})
			}
		}
		return opened
	}
	past.own = open(append([]string{owner.Dir}, owner.Visited...)...)
	past.earlier = open(owner.Earlier...)
	return past, nil
}

// withCheckpoint returns the folders that have a checkpoint of that name.
func withCheckpoint(folders []folder, name string) []folder {
	return slices.DeleteFunc(slices.Clone(folders), func(f folder) bool { return !f.store.Knows(name) })
}

// madeBeforeFork returns the folder of a turn that is not this pane's to undo.
func (p Past) madeBeforeFork(name string) (folder, bool) {
	if found := withCheckpoint(p.earlier, name); len(found) > 0 && len(withCheckpoint(p.own, name)) == 0 {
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
	if found := withCheckpoint(p.own, name); len(found) > 0 {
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
	seen := Files{NotUndoable: files.NotUndoable, Reverted: files.Reverted}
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

// UsualLag is how long an agent usually takes to write down the turn that it has ended.
const UsualLag = 250 * time.Millisecond

// LongestLag is how long after a turn's end [Past.Read] still waits for it to be written.
const LongestLag = agent.LongestLag

// Read reads the conversation of a pane. An agent writes its transcript a
// moment after it has answered, and gives no sign when it has, so Read polls for the end of a turn just done.
// The transcript's CanRewind is never nil.
func (p Past) Read(status Status) (Transcript, error) {
	if status.State != Exited {
		time.Sleep(time.Until(status.LastIdle.Add(UsualLag)))
	}
	for {
		transcript, err := p.transcripts.Read(status.Conversation)
		transcript.At = time.Now()
		if transcript.CanRewind == nil {
			transcript.CanRewind = func(int) error { return nil }
		}
		if status.State == Exited || status.Answered == "" || time.Since(status.LastIdle) > LongestLag {
			return transcript, err
		}
		if err == nil {
			turns := transcript.Turns
			i := slices.IndexFunc(turns, func(t PastTurn) bool { return slices.Contains(t.IDs, status.Answered) })
			if i >= 0 && (i < len(turns)-1 || transcript.Answered) {
				return transcript, nil
			}
		}
		time.Sleep(UsualLag / 5)
	}
}

// Entries reads all that was said and done in a pane's conversation. It does not wait for a turn just done to be
// written; [Past.Read] does.
func (p Past) Entries(status Status, wanted transcript.Selection) transcript.Entries {
	return p.transcripts.Entries(status.Conversation, wanted)
}

// Named returns the absolute paths that the agent's tool calls named, the latest
// first: by its transcript if that tells, or else as its sidecar saw them.
func (p Past) Named(status Status) ([]string, error) {
	const most = 500
	named := slices.Clone(status.Touched)
	slices.Reverse(named)
	transcript, err := p.Read(status)
	if err == nil && transcript.NamedPaths != nil {
		named, err = transcript.NamedPaths()
	}
	return named[:min(len(named), most)], err
}

// Discard removes a conversation that [Transcript.Rewind] made, and nobody ran.
func (p Past) Discard(c launchspec.Conversation) { p.transcripts.Discard(c) }

// checkpointed returns the names under which the turns' files were recorded. A
// turn that has none keeps its own, for which the store has the reason.
func (p Past) checkpointed(turns ...PastTurn) (names []string) {
	all := slices.Concat(p.own, p.earlier)
	for _, turn := range turns {
		for i, id := range turn.IDs {
			if i == 0 || len(withCheckpoint(all, id)) > 0 {
				names = append(names, id)
			}
		}
	}
	return names
}

// Files returns what a turn did to the working folder.
func (p Past) Files(_ context.Context, turn PastTurn) (all Files) {
	for _, name := range p.checkpointed(turn) {
		for _, f := range p.foldersOf(name) {
			files := p.seenFrom(f, f.store.Files(name))
			if files.NotUndoable != "" {
				return files
			}
			all.Changes, all.Left = append(all.Changes, files.Changes...), append(all.Left, files.Left...)
			all.Others = append(all.Others, files.Others...)
			all.Reverted = all.Reverted || files.Reverted && slices.Contains(p.own, f)
			if slices.Contains(p.earlier, f) && len(files.Changes) > 0 {
				all.NotUndoable = "they are in " + f.dir
			}
		}
	}
	return all
}

// A Folder is a working folder, with the environment of a launch there.
type Folder struct {
	Dir     string
	Environ launchspec.Environ
}

// UndoWarning says why the files of turns in a folder will not all be undoable, or returns "" if they will.
func UndoWarning(ctx context.Context, h home.Home, f Folder) (string, error) {
	return prepare.Checkpoints(h, f.Dir, f.Environ).Warning(ctx), nil
}

// A Renaming is the old and the new name of a working folder.
type Renaming struct{ From, To string }

// RelocateCheckpoints gives the checkpoints of a folder that was renamed to its new name.
func RelocateCheckpoints(_ context.Context, h home.Home, r Renaming) (struct{}, error) {
	return struct{}{}, checkpoint.Relocate(prepare.CheckpointRoot(h), r.From, r.To)
}

// RemoveReportedTurns removes the turns that a pane's plain programs have reported. The pane's record does not
// name them any more once an agent has taken it over.
func RemoveReportedTurns(h home.Home, pane string) {
	turnlist.Remove(reporting.PlainList(prepare.TurnListRoot(h), pane))
}

// Prune removes what berth itself keeps of those conversations, and the checkpoints of all working
// folders but those in keep. The agent's own transcripts stay, and so do the figures for [ListSpent].
func Prune(h home.Home, conversations []launchspec.Conversation, keep []string) error {
	for _, c := range conversations {
		if filepath.Dir(c.Transcript) == prepare.TurnListRoot(h) {
			turnlist.Retire(c.Transcript, spentRoot(h))
		}
	}
	_ = home.RemoveOlder(spentRoot(h), keepSpent) // The next removal tries again.
	PruneSearchIndex(h)
	return checkpoint.Prune(prepare.CheckpointRoot(h), keep)
}

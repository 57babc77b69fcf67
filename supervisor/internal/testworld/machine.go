package testworld

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/transcript"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/machine"
)

// A fakeMachine is this machine, but for what would need git, an agent or a process.
type fakeMachine struct {
	*machine.Local
	w *World
}

func (m fakeMachine) Enter(ctx context.Context, from machine.Launcher) (machine.Machine, hosts.Facts, error) {
	_, facts, err := m.Local.Enter(ctx, from)
	return m, facts, err
}

func (m fakeMachine) Connected(context.Context) bool         { return !m.w.disconnected.Load() }
func (fakeMachine) Bury(context.Context, machine.LastLaunch) {}

func (m fakeMachine) Spawn(_ context.Context, _ machine.Launcher, pane string) (pid int, err error) {
	failed := m.w.effect("spawn", func() { m.w.sidecars[pane], err = newSidecar(m.w, pane) })
	return 1, cmp.Or(failed, err)
}

func (m fakeMachine) Do(ctx context.Context, call hosts.Call) error {
	if !m.Connected(ctx) {
		return hosts.Lost("box")
	}
	switch call.Op {
	case machine.CheckLaunch.Name:
		return m.w.effect("check", func() {})
	case machine.UndoWarning.Name:
		return nil
	case machine.AddWorktree.Name:
		return m.w.effect("add worktree", func() {
			w := call.Request.(sidecar.Worktree)
			m.w.changes["worktree "+w.ID] = true
			made := call.Result.(*sidecar.MadeWorktree)
			made.Branch = w.Branch
			made.Top, made.Dir = filepath.Join(w.Dir, w.Branch), filepath.Join(w.Dir, w.Branch)
		})
	case machine.DiscardWorktree.Name:
		return m.w.effect("discard worktree", func() {
			delete(m.w.changes, "worktree "+call.Request.(sidecar.FailedLaunch).ID)
		})
	}
	return m.Local.Do(ctx, call)
}

func (m fakeMachine) OpenPast(ctx context.Context, owner sidecar.PastOwner) (machine.Past, error) {
	past, err := m.Local.OpenPast(ctx, owner)
	return fakePast{past, m.w}, err
}

// FilesOnly is the first prompt of a conversation that cannot be rewound.
const FilesOnly = "files only"

// In a fakePast a turn's id is its prompt, and each turn has changed the file of that name.
type fakePast struct {
	machine.Past
	w *World
}

func (p fakePast) Read(status sidecar.Status) (sidecar.Transcript, error) {
	prompts := p.w.Prompts(status.Conversation.ID)
	transcript := sidecar.Transcript{At: time.Now(), CanRewind: func(int) error { return nil }}
	transcript.FilesOnly = len(prompts) > 0 && prompts[0] == FilesOnly
	for i, prompt := range prompts {
		turn := sidecar.PastTurn{IDs: []string{prompt}, Prompt: prompt, At: time.Unix(int64(i), 0)}
		transcript.Turns = append(transcript.Turns, turn)
	}
	transcript.Rewind = func(keep int) (launchspec.Conversation, error) {
		made := launchspec.Conversation{ID: uuid.NewString(), Saved: true}
		return made, p.w.effect("copy", func() { p.w.conversations[made.ID] = prompts[:keep] })
	}
	return transcript, p.w.effect("read", func() {})
}

func (p fakePast) Entries(status sidecar.Status, wanted transcript.Selection) transcript.Entries {
	return func(yield func(transcript.Entry, error) bool) {
		for i, prompt := range p.w.Prompts(status.Conversation.ID) {
			entry := transcript.Entry{Kind: transcript.Prompt, Turn: i + 1, Text: prompt}
			if wanted.Wants(entry.Kind, entry.Turn) && !yield(entry, nil) {
				return
			}
		}
	}
}

func (fakePast) Files(context.Context, sidecar.PastTurn) sidecar.Files { return sidecar.Files{} }

func (p fakePast) Discard(c launchspec.Conversation) {
	_ = p.w.effect("discard", func() { delete(p.w.conversations, c.ID) })
}

func (p fakePast) PlanRevert(_ context.Context, request sidecar.RevertRequest) (sidecar.Revert, error) {
	revert := sidecar.Revert{Request: request}
	names := request.Names
	for _, turn := range request.Turns {
		names = append(names, turn.IDs...)
	}
	for _, name := range names {
		revert.Changes = append(revert.Changes, sidecar.Change{Path: name})
	}
	return revert, p.w.effect("plan", func() {})
}

func (p fakePast) Apply(_ context.Context, _ sidecar.Revert, name string, _ sidecar.Cause) (string, error) {
	return "", p.w.effect("revert", func() { p.w.changes["revert "+name] = true })
}

func (p fakePast) RollBack(_ context.Context, name, _ string) error {
	return p.w.effect("roll back", func() { delete(p.w.changes, "revert "+name) })
}

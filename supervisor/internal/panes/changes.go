package panes

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

// This file has every change that can be made to a record. Where a method returns
// no error, a record that cannot be written is written later, and a pane that
// was removed needs no change.

// mostScreens is how many exited panes keep their last screen. Screens may show
// secrets, so they are kept in memory only.
const mostScreens = 32

// lockTimeout bounds the wait for a second pane's operation lock, so that two
// callers which wait for each other end with an error.
const lockTimeout = 45 * time.Second

// Report applies a status from the pane's sidecar, and returns the record before and after.
func (t *Table) Report(pane string, status sidecar.Status) (before, after records.Record) {
	after, _ = t.update(pane, func(r *records.Record) {
		before = *r
		was := r.Status
		if status.Clients > was.Clients {
			r.Used = time.Now()
		}
		// If the conversation changes under a running agent, the person left it from inside, as with /clear.
		sameAgent := was.PID != 0 && was.PID == status.PID
		if sameAgent && was.Conversation.Saved && was.Conversation.ID != status.Conversation.ID {
			r.Lineage = r.Lineage.Entering(status.Conversation.ID, was.Conversation, r.Dir)
		}
		if status.LastIdle.IsZero() && status.Conversation.ID == "" { // The sidecar has launched nothing yet.
			status.Conversation, status.LastTurn = was.Conversation, was.LastTurn
		}
		r.Unseen, r.Limit, r.Status = isUnseen(before, status), r.Limit.After(was, status), status
		if !r.Live() {
			r.Launch.TokenHash, r.Unreachable = "", false
		}
	})
	if status.State == sidecar.Exited {
		t.dropOldestScreen()
	}
	return before, after
}

// isUnseen reports whether the next status leaves a pane idle after a turn whose end
// nobody has seen. An attached pane may be out of view too: [Table.MarkUnseen] is for that.
func isUnseen(record records.Record, next sidecar.Status) bool {
	atRest := next.State == sidecar.Idle || next.State == sidecar.Running && next.Outcome != ""
	if next.Clients > 0 {
		return record.Unseen && atRest && next.Clients <= record.Status.Clients
	}
	return atRest && (record.Unseen || record.Status.State == sidecar.Working)
}

func (t *Table) dropOldestScreen() {
	kept := t.Where(func(r *records.Record) bool { return r.Status.LastScreen != nil })
	if len(kept) > mostScreens {
		oldest := slices.MinFunc(kept, func(a, b records.Record) int { return a.Status.Since.Compare(b.Status.Since) })
		_, _ = t.updateInMemory(oldest.Pane, func(r *records.Record) { r.Status.LastScreen = nil })
	}
}

// CompleteStatus gives a status that was loaded from the disk the parts that are never stored.
func (t *Table) CompleteStatus(pane string, fromSidecar sidecar.Status) {
	_, _ = t.updateInMemory(pane, func(r *records.Record) {
		if r.Status.Seq == fromSidecar.Seq {
			r.Status = r.Status.WithUnstored(fromSidecar)
		}
	})
}

// SetUnreachable says whether the link to a live pane is down.
func (t *Table) SetUnreachable(pane string, unreachable bool) {
	if record, _ := t.Get(pane); record.Unreachable != unreachable {
		_, _ = t.updateInMemory(pane, func(r *records.Record) { r.Unreachable = unreachable && r.Live() })
	}
}

// SetHost gives a salvaged record the host that it has lost.
func (t *Table) SetHost(pane, host string) {
	_, _ = t.updateInMemory(pane, func(r *records.Record) { r.Host = host })
}

// SetGit notes what a pane's checkout has changed, or with nil that this is not known.
func (t *Table) SetGit(pane string, git *api.Git) {
	_, _ = t.updateInMemory(pane, func(r *records.Record) { r.Git = git })
}

// Rename gives a pane a name that has passed [Table.CheckName].
func (t *Table) Rename(pane, name string) (records.Record, error) {
	return t.update(pane, func(r *records.Record) { r.Name = name })
}

// Select gives a pane the focus of its tab.
func (t *Table) Select(pane string) (records.Record, error) {
	return t.update(pane, func(r *records.Record) { r.Selected = time.Now() })
}

// Show notes where a layout shows a pane now. With the zero view, it shows it no longer.
func (t *Table) Show(pane, tab string, place records.Place, view records.View) {
	update := t.update
	if record, _ := t.Get(pane); record.Place == place && record.Tab == tab {
		update = t.updateInMemory // A view is never stored.
	}
	_, _ = update(pane, func(r *records.Record) {
		r.Tab, r.Place, r.Shown, r.Unseen = tab, place, view, r.Unseen && !view.Watched
	})
}

// MarkUnseen notes that nobody saw the end of a turn, unless the pane has changed
// its state or was attached to since it was as given.
func (t *Table) MarkUnseen(was records.Record) records.Record {
	record, _ := t.update(was.Pane, func(r *records.Record) {
		r.Unseen = r.IsAfterTurnOf(was) && r.Used.Equal(was.Used)
	})
	return record
}

// AdvanceLimit writes the next step about a pane's limit, unless the step that it had in was is over.
func (t *Table) AdvanceLimit(was records.Record, next records.Limit) (_ records.Record, advanced bool) {
	record, _ := t.update(was.Pane, func(r *records.Record) {
		advanced = r.Limit.Step == was.Limit.Step && r.Limit.Since.Equal(was.Limit.Since)
		if advanced {
			r.Limit = next
		}
	})
	return record, advanced
}

// CallOffLimit keeps berth from going on by itself after a pane's limit.
func (t *Table) CallOffLimit(pane string) {
	_, _ = t.update(pane, func(r *records.Record) {
		if r.Limit.Step != "" {
			r.Limit = records.Limit{Others: r.Limit.Others}
		}
	})
}

// Dismiss takes a pane that a crash or a shutdown has ended off the list for "berth restore".
func (t *Table) Dismiss(pane string) (records.Record, error) {
	return t.update(pane, func(r *records.Record) { r.Status.Restorable = false })
}

// Replace writes a launch's record, or after a failed launch the earlier one. It
// keeps the fields that no launch decides.
func (t *Table) Replace(next records.Record) error {
	_, err := t.update(next.Pane, func(r *records.Record) { replace(r, next) })
	return err
}

// ReplaceHalted is [Table.Replace] for a pane whose sidecar and terminals stay
// through the launch. former is the conversation that it had before.
func (t *Table) ReplaceHalted(next records.Record, former launchspec.Conversation) error {
	_, err := t.update(next.Pane, func(r *records.Record) {
		next.Status, next.Launch.SidecarPID, next.Launch.Binary = r.Status, r.Launch.SidecarPID, r.Launch.Binary
		next.Tab, next.Place, next.Shown = r.Tab, r.Place, r.Shown
		if !r.Live() { // The sidecar has died, perhaps after it reported the next conversation.
			next.Status.Conversation, next.Launch.TokenHash = former, ""
		}
		replace(r, next)
	})
	return err
}

func replace(r *records.Record, next records.Record) {
	next.Moving, next.Unreachable, next.Selected, next.Git = r.Moving, r.Unreachable, r.Selected, r.Git
	next.Limit, next.Queue = r.Limit, r.Queue
	*r = next
}

// Started applies a new sidecar's first status. The caller saves the record afterwards.
func (t *Table) Started(pane string, status sidecar.Status) (records.Record, error) {
	return t.updateInMemory(pane, func(r *records.Record) { r.Status, r.Opening = status, false })
}

// Opened notes that a pane's first program did start, which a crash kept the record from saying.
func (t *Table) Opened(pane string) records.Record {
	record, _ := t.update(pane, func(r *records.Record) { r.Opening = false })
	return record
}

// Intend writes what a move is about to do, with what it takes to put the pane back as it is now.
func (t *Table) Intend(pane string, intent records.Move) error {
	_, err := t.update(pane, func(r *records.Record) {
		intent.Conversation, intent.Dir, intent.Lane = r.Status.Conversation.ID, r.Dir, r.Lane
		intent.Lineage, r.Moving = r.Lineage, &intent
	})
	return err
}

// PutBack makes a record what its intent says that it was before the move.
func (t *Table) PutBack(pane string) error {
	_, err := t.update(pane, func(r *records.Record) { *r = r.BeforeMove() })
	return err
}

// EndMove removes the intent of a move that was made, or taken back.
func (t *Table) EndMove(pane string) records.Record {
	record, _ := t.update(pane, func(r *records.Record) { r.Moving = nil })
	return record
}

// EndFilesMove completes an undo or a redo of files alone. It notes the result and removes the intent in one step.
func (t *Table) EndFilesMove(pane string, undone records.FilesUndos) {
	_, _ = t.update(pane, func(r *records.Record) { r.Lineage.FilesUndone, r.Moving = undone, nil })
}

// NoteFork adds a fork that runs in another pane to a pane's branches.
func (t *Table) NoteFork(pane string, fork records.Record) {
	_, _ = t.update(pane, func(r *records.Record) {
		branch := records.Branch{
			Kind: "fork", Conversation: fork.Status.Conversation, Dir: fork.Dir, Earlier: fork.Lineage.Earlier,
		}
		if fork.Profile != r.Profile || branch.Conversation.ID == "" {
			branch.Agent, branch.Pane = new(fork.Agent()), fork.Pane
		}
		r.Lineage = r.Lineage.WithBranch(branch)
	})
}

// AddNote keeps something that the pane's agent is to be told.
func (t *Table) AddNote(pane string, note records.Note) error {
	const most = 20
	_, err := t.update(pane, func(r *records.Record) {
		notes := r.Lineage.Notes
		r.Lineage.Notes = append(slices.Clone(notes[max(len(notes)+1-most, 0):]), note)
	})
	return err
}

// HandOver empties a pane whose conversation has gone to another. The queue goes along, and so
// does the name unless the adopter has its own. It returns the adopter's name.
func (t *Table) HandOver(source records.Record, adopter, name string) string {
	t.moveQueue(source.Pane, adopter)
	if name == "" && t.CheckName(source.Name, adopter) == nil {
		name = source.Name
		_, _ = t.Rename(adopter, name)
	}
	_, _ = t.update(source.Pane, func(r *records.Record) {
		r.Lineage, r.Worktrees = records.Lineage{HandedTo: adopter}, nil
		r.Status.Conversation, r.Status.ExitCode = launchspec.Conversation{}, new(0)
		if name == "" || name == r.Name {
			r.Name = ""
		}
	})
	return name
}

// MoveBranches tells each pane that has a conversation among its branches that it now runs in dir.
func (t *Table) MoveBranches(ctx context.Context, host, conversation, dir string) {
	isStale := func(b records.Branch) bool { return b.Conversation.ID == conversation && b.Dir != dir }
	for _, other := range t.All() {
		if other.Host == host && slices.ContainsFunc(other.Lineage.Branches, isStale) {
			_ = t.updateLocked(ctx, other.Pane, func(r *records.Record) { r.Lineage = r.Lineage.Moved(dir, isStale) })
		}
	}
}

// GiveWorktree makes a pane the owner of a worktree whose first pane is being removed.
func (t *Table) GiveWorktree(ctx context.Context, pane, path string) error {
	return t.updateLocked(ctx, pane, func(r *records.Record) { r.Worktrees = append(slices.Clip(r.Worktrees), path) })
}

// updateLocked takes the pane's operation lock for a change, since a move that
// is under way would write the earlier value back.
func (t *Table) updateLocked(ctx context.Context, pane string, change func(*records.Record)) error {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	_, unlock, err := t.Lock(ctx, pane)
	if err != nil {
		return fmt.Errorf("pane %s is busy; try again: %w", pane, err)
	}
	defer unlock()
	_, err = t.update(pane, change)
	return err
}

package pane

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/wire"
)

// journalLength is how many changes a supervisor can miss and still hear of
// each. Every entry is the whole status, so missing more loses only history.
const journalLength = 256

// mostIdleSpans bounds the times between turns that are remembered.
const mostIdleSpans = 4096

// A journal numbers the changes of a pane's status.
type journal struct {
	mu      sync.Mutex
	entries []wire.Status
	changed chan struct{}
	// idle has the latest times in which the agent was idle.
	idle []wire.Span
}

func newJournal() *journal {
	return &journal{
		entries: []wire.Status{{Seq: 1, State: wire.Starting, Since: time.Now()}},
		changed: make(chan struct{}),
	}
}

func (j *journal) current() wire.Status {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.entries[len(j.entries)-1]
}

// update adds an entry if change makes a difference. Exited is final.
func (j *journal) update(change func(*wire.Status)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	last := j.entries[len(j.entries)-1]
	next := last
	change(&next)
	if last.State == wire.Exited || reflect.DeepEqual(next, last) {
		return
	}
	next.Seq = last.Seq + 1
	if next.State != last.State {
		next.Since = time.Now()
		j.noteIdle(last.State, next)
	}
	j.entries = append(j.entries[max(len(j.entries)-journalLength, 0):], next)
	close(j.changed)
	j.changed = make(chan struct{})
}

// noteIdle opens or closes a span as the state changes. The caller holds mu.
func (j *journal) noteIdle(before wire.State, next wire.Status) {
	if before == wire.Idle {
		j.idle[len(j.idle)-1].To = next.Since
	}
	if next.State == wire.Idle {
		j.idle = append(j.idle[max(len(j.idle)-mostIdleSpans, 0):], wire.Span{From: next.Since})
	}
}

func (j *journal) idleSpans() []wire.Span {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.idle)
}

// addIdleSpans adds those of the pane that ran the conversation before.
func (j *journal) addIdleSpans(earlier []wire.Span) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.idle = slices.Concat(earlier, j.idle)
}

// follow shows see each status after the numbered one, until it reports true.
func (j *journal) follow(ctx context.Context, after uint64, see func(wire.Status) bool) (wire.Status, error) {
	for {
		over := ctx.Err()
		j.mu.Lock()
		entries, changed := j.entries, j.changed
		j.mu.Unlock()
		if i := slices.IndexFunc(entries, func(s wire.Status) bool { return s.Seq > after && see(s) }); i >= 0 {
			return entries[i], nil
		}
		last := entries[len(entries)-1]
		if after = max(after, last.Seq); over != nil {
			return last, context.Cause(ctx)
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// await returns once the status holds, now or later.
func (j *journal) await(ctx context.Context, holds func(wire.Status) bool) (wire.Status, error) {
	return j.follow(ctx, j.current().Seq-1, holds)
}

// savedStatus is the file in which a sidecar leaves what it alone knows.
type savedStatus struct {
	Version int         `json:"version"`
	Status  wire.Status `json:"status"`
	// Marks has those of the earlier launches whose processes go on.
	Marks []string `json:"marks,omitempty"`
	// HandedOver is set once all the pane's processes belong to another pane.
	HandedOver bool `json:"handed_over,omitempty"`
}

func statusPath(h home.Home, pane string) string {
	return filepath.Join(h.PaneDir(pane), "status.json")
}

// save writes the current status.
func (p *pane) save() { p.saveAs(func(*wire.Status) {}) }

// saveAs writes the status as change makes it, unless the exit has been written.
func (p *pane) saveAs(change func(*wire.Status)) {
	p.saving.Lock()
	defer p.saving.Unlock()
	if p.savedExit {
		return
	}
	status := p.journal.current()
	change(&status)
	p.savedExit = status.State == wire.Exited
	p.processes.mu.Lock()
	saved := savedStatus{wire.Version, status.Storable(), p.processes.survivors.Marks(), p.processes.heir != ""}
	p.processes.mu.Unlock()
	content, err := json.Marshal(saved)
	if err == nil {
		err = renameio.WriteFile(statusPath(p.home, p.id), content, 0o600, renameio.WithTempDir(p.home.PaneDir(p.id)))
	}
	if err != nil {
		p.log.Warn("sidecar.save_failed", "error", err)
	}
}

// LastStatus returns the status that a pane's sidecar saved last.
func LastStatus(h home.Home, pane string) (wire.Status, bool) {
	saved, ok := readSaved(h, pane)
	return saved.Status, ok
}

// Marks returns the marks of the processes that were a dead sidecar's. last is its last launch's.
func Marks(h home.Home, pane, last string) []string {
	saved, _ := readSaved(h, pane)
	if saved.HandedOver {
		return nil
	}
	return append(saved.Marks, last)
}

func readSaved(h home.Home, pane string) (saved savedStatus, ok bool) {
	content, err := os.ReadFile(statusPath(h, pane))
	ok = err == nil && json.Unmarshal(content, &saved) == nil
	return saved, ok
}

// ClearFor makes a pane's folder ready for a new sidecar, without what an
// earlier one saved.
func ClearFor(h home.Home, pane string) error {
	_ = os.Remove(statusPath(h, pane))
	return os.MkdirAll(h.PaneDir(pane), 0o700)
}

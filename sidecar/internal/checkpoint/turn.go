package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/berth/berth/sidecar/internal/toolcall"
)

// A turn is one that is being recorded.
type turn struct {
	*observer
	// name is the name of the whole turn, and part the name under which this part of it is recorded.
	name, part string
	index      int
	// opened is closed once the opening checkpoint is done. late is set if a tool
	// could not wait for that.
	opened <-chan struct{}
	late   atomic.Bool
	// activity is guarded by the recorder's mutex, as are background and watched.
	activity activity
	// background is set if this part holds only calls that subagents made after the turn.
	background bool
	// watched is set once the folder is scanned at intervals, until over is closed.
	watched bool
	over    chan struct{}
}

// fail marks the turn's files as not undoable, for that reason.
func (t *turn) fail(reason string) {
	if _, err := os.Stat(t.place().work); errors.Is(err, fs.ErrNotExist) {
		reason = "its folder " + t.place().work + " was renamed or removed while it ran"
	}
	t.markNotUndoable(t.part, reason)
}

// open takes the opening checkpoint. r says whose turn it is, and start is nil unless the turn has had a head start.
func (t *turn) open(ctx context.Context, r record, start *headStart) error {
	p := t.place()
	if err := p.create(); err != nil {
		return err
	}
	// The record comes first: even without a checkpoint, other panes must
	// learn that this one was at work.
	r.id, r.Part, r.PID, r.Began = key(t.part), t.index, os.Getpid(), time.Now()
	if err := p.write(r); err != nil {
		return err
	}
	lock, err := t.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	t.closeAbandoned(r)
	if start != nil && start.Baseline == toolcall.OldBaseline {
		start.baseline = p.latest()
	}
	if start != nil && start.baseline == nil {
		start.Baseline = toolcall.NoBaseline
	}
	began := time.Now()
	opening, heads, err := t.checkpoint(ctx, &t.scopes)
	if err != nil {
		return err
	}
	r.Heads = heads
	if err := errors.Join(p.write(r), p.keepOpening(r.id, opening)); err != nil {
		return err
	}
	if start != nil {
		t.noteHeadStart(*start, opening)
	}
	t.known, t.began, t.scanned = opening, began, began
	return nil
}

// usable reports whether there is any point in looking at the folder.
func (t *turn) usable() bool { return t.known != nil && t.place().whyNotUndoable(key(t.part)) == "" }

// close takes the closing checkpoint, and writes what the turn did.
func (t *turn) close(ctx context.Context) error {
	defer t.compactIfDue(ctx)
	p := t.place()
	r, err := p.read(key(t.part))
	if err != nil {
		return err
	}
	if t.usable() {
		err = t.scanAll(ctx)
		if err == nil {
			err = t.summarize(ctx, &t.activity, &r)
		}
		r.Whole = err == nil
	}
	// A compaction must see the turn either as running, or with all the objects that it refers to.
	lock, lockErr := t.lock(ctx)
	if lockErr == nil {
		defer lock.Close()
	}
	r.Whole = r.Whole && lockErr == nil
	if r.Whole {
		err = p.setLatest(t.known)
	}
	return errors.Join(err, lockErr, p.finish(r, time.Now()))
}

package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync/atomic"
	"time"
)

// A turn is one that is being recorded.
type turn struct {
	*observer
	// name is the turn's own, and part what this stretch of it is recorded as.
	name, part string
	// opened is closed once the opening checkpoint is done. late is set if a tool
	// could not wait for that.
	opened <-chan struct{}
	late   atomic.Bool
	// activity is guarded by the recorder's mutex, as are afterwards and watched.
	activity activity
	// afterwards is set if this part holds only calls that subagents made after the turn.
	afterwards bool
	// watched is set once the folder is scanned at intervals, until over is closed.
	watched bool
	over    chan struct{}
}

// spoil gives up on the turn's files, for that reason.
func (t *turn) spoil(reason string) {
	if _, err := os.Stat(t.place().work); errors.Is(err, fs.ErrNotExist) {
		reason = "its folder " + t.place().work + " was renamed or removed while it ran"
	}
	t.Spoil(t.part, reason)
}

// open takes the opening checkpoint.
func (t *turn) open(ctx context.Context, pane string) error {
	p := t.place()
	if err := p.create(); err != nil {
		return err
	}
	// The record comes first: even without a checkpoint, other panes must
	// learn that this one was at work.
	r := record{id: key(t.part), Pane: pane, PID: os.Getpid(), Began: time.Now()}
	if err := p.write(r); err != nil {
		return err
	}
	unlock, err := t.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	t.closeAbandoned(r)
	began := time.Now()
	opening, heads, err := t.checkpoint(ctx, &t.scopes)
	if err != nil {
		return err
	}
	r.Heads = heads
	if err := errors.Join(p.write(r), p.keepOpening(r.id, opening)); err != nil {
		return err
	}
	t.known, t.began, t.scanned = opening, began, began
	return nil
}

// usable reports whether there is any point in looking at the folder.
func (t *turn) usable() bool { return t.known != nil && t.place().spoiled(key(t.part)) == "" }

// close takes the closing checkpoint, and writes what the turn did.
func (t *turn) close(ctx context.Context) error {
	defer t.tidyIfDue(ctx)
	p := t.place()
	r, err := p.read(key(t.part))
	if err != nil {
		return err
	}
	if t.usable() {
		err = t.scanAll(ctx)
		if err == nil {
			err = t.settle(ctx, &t.activity, &r)
		}
		r.Whole = err == nil
	}
	// A tidy must see the turn either as running, or with all that it refers to.
	unlock, lockErr := t.lock(ctx)
	if lockErr == nil {
		defer unlock()
	}
	r.Whole = r.Whole && lockErr == nil
	if r.Whole {
		err = p.setLatest(t.known)
	}
	return errors.Join(err, lockErr, p.finish(r, time.Now()))
}

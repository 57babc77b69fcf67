package panes

import (
	"cmp"

	"github.com/berth/berth/supervisor/internal/records"
)

// ChangeQueue replaces a pane's queue with what change returns, unless that refuses. change runs as a [Listener] does.
func (t *Table) ChangeQueue(pane string, change func(records.Record) (records.Queue, error)) (records.Record, error) {
	var refusal error
	record, err := t.update(pane, applying(change, &refusal))
	return record, cmp.Or(refusal, err)
}

// ChangeQueueOnceWritten is ChangeQueue for a change that must have no effect unless it is on the disk.
// change is called twice: for what is written, and then for the record, which may have changed meanwhile.
func (t *Table) ChangeQueueOnceWritten(pane string, change func(records.Record) (records.Queue, error)) error {
	t.writing.RLock()
	defer t.writing.RUnlock()
	e := t.entry(pane)
	if e == nil {
		return errRemoved
	}
	e.saving.Lock()
	latest, exists := t.Get(pane)
	next, refusal := change(latest)
	if !exists {
		refusal = errRemoved
	}
	if refusal == nil {
		latest.Queue = next
		refusal = t.saveQueue(e, latest)
	}
	if refusal != nil {
		e.saving.Unlock()
		return refusal
	}
	_, err := t.updateInMemory(pane, applying(change, &refusal))
	e.saving.Unlock()
	_ = t.write(pane) // This has only what changed meanwhile, and is tried again if it fails.
	return cmp.Or(refusal, err)
}

// applying returns the change of a record that changes its queue, or else stores why it does not.
func applying(change func(records.Record) (records.Queue, error), refusal *error) func(*records.Record) {
	return func(r *records.Record) {
		var next records.Queue
		next, *refusal = change(*r)
		if *refusal == nil {
			r.Queue = next
		}
	}
}

// PauseQueue pauses a pane's queue if prompts wait there. An earlier reason stands.
func (t *Table) PauseQueue(pane, reason string) {
	_, _ = t.update(pane, func(r *records.Record) { r.Queue.Paused = cmp.Or(r.Queue.Paused, reason) })
}

// saveQueue writes a record's queue if that has changed. The caller must hold e.saving.
func (t *Table) saveQueue(e *entry, r records.Record) error {
	if r.Queue.Equal(e.savedQueue) {
		return nil
	}
	err := t.Store.SaveQueue(r.Pane, r.Queue)
	if err == nil {
		e.savedQueue = r.Queue
	}
	return err
}

// moveQueue gives the queue of an exited pane to one that has no prompts. It is safe to run twice.
// The caller must hold the source's operation lock, which keeps two moves from locking the same files.
func (t *Table) moveQueue(source, adopter string) {
	t.writing.RLock()
	defer t.writing.RUnlock()
	from, to := t.entry(source), t.entry(adopter)
	if from == nil || to == nil {
		return
	}
	from.saving.Lock()
	defer from.saving.Unlock()
	to.saving.Lock()
	defer to.saving.Unlock()
	if latest, _ := t.Get(source); t.saveQueue(from, latest) != nil || t.Store.MoveQueue(source, adopter) != nil {
		return // The source has no queue, or keeps it and is listed with it.
	}
	from.savedQueue, to.savedQueue = records.Queue{}, from.savedQueue
	var moved records.Queue
	_, _ = t.updateInMemory(source, func(r *records.Record) { moved, r.Queue = r.Queue, records.Queue{} })
	_, _ = t.updateInMemory(adopter, func(r *records.Record) { r.Queue = moved })
}

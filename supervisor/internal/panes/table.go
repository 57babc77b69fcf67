// Package panes holds the records of all panes in memory, and is the only code
// that changes one. Other packages read copies, and ask for one of the changes
// in changes.go.
package panes

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/internal/records"
)

// saveRetryPause spaces the attempts to write a record, as on a full disk.
const saveRetryPause = time.Second

var errRemoved = errors.New("the pane was removed")

// A Table is the panes' records. Its mutex is never held during a call to a
// sidecar or a write to the disk.
type Table struct {
	// Store is for the notes that outlast a record. Only the table saves or removes a record.
	Store records.Store
	log   hclog.Logger
	// unread says, by pane, why a record could not be loaded.
	unread map[string]error
	// sharedFiles guards the files that belong to no single pane.
	sharedFiles sync.Mutex
	// writing is read-locked from a change until it is on the disk.
	writing sync.RWMutex

	mu      sync.Mutex
	ids     records.IDs
	entries map[string]*entry
	// ordered has the same entries, oldest first.
	ordered   []*entry
	listeners map[*Listener]bool
}

type entry struct {
	record records.Record
	// lock is the pane's operation lock. It holds a token while the pane is
	// launched, moved, stopped or removed.
	lock chan struct{}
	// saving keeps an older record from being written over a newer one.
	saving sync.Mutex
	// savedQueue is the queue that is on the disk. saving guards it.
	savedQueue records.Queue
	// retry is the next attempt to write a record that could not be written.
	retry *time.Timer
}

func (e *entry) unlock() { <-e.lock }

// Load reads the records of a state folder.
func Load(store records.Store, log hclog.Logger) *Table {
	all, unread := store.Load()
	t := &Table{
		Store: store, log: log, unread: unread, ids: store.UsedIDs(all),
		entries: map[string]*entry{}, listeners: map[*Listener]bool{},
	}
	for _, record := range all {
		if record.Tab == "" {
			record.Tab = t.ids.NextTab()
		}
		t.insert(record)
	}
	for _, fault := range t.Faults() {
		log.Error("supervisor.record_unreadable", "error", fault)
	}
	return t
}

func (t *Table) insert(record records.Record) *entry {
	e := &entry{record: record, savedQueue: record.Queue, lock: make(chan struct{}, 1)}
	t.entries[record.Pane], t.ordered = e, append(t.ordered, e)
	return e
}

// Faults has a line for each record that did not load. While there is one, berth
// cannot tell that a build or a folder's checkpoints are unused.
func (t *Table) Faults() []string {
	faults := []string{}
	for _, pane := range slices.Sorted(maps.Keys(t.unread)) {
		faults = append(faults, t.unread[pane].Error())
	}
	for _, record := range t.Where(func(r *records.Record) bool { return r.Salvaged() && !r.Opening }) {
		faults = append(faults, t.Store.Damage(record.Pane).Error())
	}
	return faults
}

// Unread returns why a pane's record could not be loaded, or nil.
func (t *Table) Unread(pane string) error { return t.unread[pane] }

// NewlyWithheld returns the names of the credentials that a profile did not get,
// unless they are the ones that the person was last told of.
func (t *Table) NewlyWithheld(profile string, withheld []string) []string {
	t.sharedFiles.Lock()
	defer t.sharedFiles.Unlock()
	if t.Store.NoteWithheld(profile, withheld) {
		return withheld
	}
	return nil
}

// Where returns the records that match, oldest first. matches must not change one.
func (t *Table) Where(matches func(*records.Record) bool) []records.Record {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.whereLocked(matches)
}

func (t *Table) whereLocked(matches func(*records.Record) bool) (found []records.Record) {
	for _, e := range t.ordered {
		if matches(&e.record) {
			found = append(found, e.record)
		}
	}
	return found
}

func every(*records.Record) bool { return true }

// All returns every record, oldest first.
func (t *Table) All() []records.Record { return t.Where(every) }

// Live returns the records of the panes that have not exited.
func (t *Table) Live() []records.Record { return t.Where((*records.Record).Live) }

// Get returns one pane's record.
func (t *Table) Get(pane string) (records.Record, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e := t.entries[pane]; e != nil {
		return e.record, true
	}
	return records.Record{}, false
}

func (t *Table) entry(pane string) *entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.entries[pane]
}

// Add gives a new pane its ids, and gives the caller its operation lock. Nothing
// is written yet.
func (t *Table) Add(record records.Record) (_ records.Record, unlock func(), _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	live := t.whereLocked((*records.Record).Live)
	if err := cmp.Or(checkCount(live), checkName(record.Name, "", live)); err != nil {
		return record, nil, err
	}
	record.Pane, record.Created = t.ids.NextPane(), time.Now()
	record.Opening, record.Status.State, record.Queue = true, sidecar.Starting, records.Queue{}
	if record.Tab == "" {
		record.Tab = t.ids.NextTab()
	}
	e := t.insert(record)
	e.lock <- struct{}{}
	return record, e.unlock, nil
}

// NewTab gives out a tab's id.
func (t *Table) NewTab() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.ids.NextTab()
}

// Lock waits for a pane's operation lock, and returns the record as it is then.
func (t *Table) Lock(ctx context.Context, pane string) (_ records.Record, unlock func(), _ error) {
	e := t.entry(pane)
	if e == nil {
		return records.Record{}, nil, errRemoved
	}
	if wait.Send(ctx, e.lock, struct{}{}) != nil {
		return records.Record{}, nil, ctx.Err()
	}
	record, ok := t.Get(pane)
	if !ok {
		e.unlock()
		return record, nil, errRemoved
	}
	return record, e.unlock, nil
}

// update changes a record, and writes it.
func (t *Table) update(pane string, change func(*records.Record)) (records.Record, error) {
	t.writing.RLock()
	defer t.writing.RUnlock()
	record, err := t.updateInMemory(pane, change)
	if err == nil {
		err = t.write(pane)
	}
	return record, err
}

// updateInMemory changes a record, and tells the listeners.
func (t *Table) updateInMemory(pane string, change func(*records.Record)) (records.Record, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.entries[pane]
	if e == nil {
		return records.Record{}, errRemoved
	}
	before := e.record
	change(&e.record)
	// Only a new report moves the pane. An old one must not undo a folder that a move has chosen.
	if dir := e.record.Status.Dir; dir != before.Status.Dir {
		e.record.FollowAgent(dir)
	}
	e.record.Queue = e.record.QueueAfter(before)
	t.tell(before, e.record)
	return e.record, nil
}

// Save writes a record as it is now. If that fails, it keeps trying in the background.
func (t *Table) Save(pane string) error {
	t.writing.RLock()
	defer t.writing.RUnlock()
	return t.write(pane)
}

func (t *Table) write(pane string) error {
	e := t.entry(pane)
	if e == nil {
		return errRemoved
	}
	e.saving.Lock()
	defer e.saving.Unlock()
	latest, ok := t.Get(pane)
	if !ok {
		return errRemoved
	}
	// The queue goes first. If a crash falls between the two, the report that has paused it is applied again.
	err := t.saveQueue(e, latest)
	if err == nil {
		err = t.Store.Save(latest)
	}
	if e.retry != nil {
		e.retry.Stop()
	} else if err != nil {
		t.log.Error("supervisor.save_failed", "pane", pane, "error", err)
	}
	e.retry = nil
	if err != nil {
		e.retry = time.AfterFunc(saveRetryPause, func() { _ = t.Save(pane) })
	}
	return err
}

// Close waits until every change that listeners have heard of is written. Later
// writes block for good, since the next supervisor owns the files.
func (t *Table) Close() { t.writing.Lock() }

// Remove forgets a pane, and deletes its folder.
func (t *Table) Remove(pane string) error {
	t.mu.Lock()
	e := t.entries[pane]
	if e == nil {
		t.mu.Unlock()
		return errRemoved
	}
	delete(t.entries, pane)
	t.ordered = slices.DeleteFunc(t.ordered, func(other *entry) bool { return other == e })
	t.tell(e.record, records.Record{})
	t.mu.Unlock()

	e.saving.Lock()
	defer e.saving.Unlock()
	t.sharedFiles.Lock()
	defer t.sharedFiles.Unlock()
	t.mu.Lock()
	ids := t.ids
	t.mu.Unlock()
	return t.Store.Remove(pane, ids)
}

// Latest picks one of several panes: a live one if there is any, and then the one last used.
func Latest(among []records.Record) records.Record {
	live := slices.DeleteFunc(slices.Clone(among), func(r records.Record) bool { return !r.Live() })
	if len(live) > 0 {
		among = live
	}
	return slices.MaxFunc(among, func(a, b records.Record) int { return a.Used.Compare(b.Used) })
}

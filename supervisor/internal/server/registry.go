package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/records"
)

// savePause spaces the tries at writing a record, as on a full disk.
const savePause = time.Second

var errRemoved = errors.New("the pane was removed")

// A registry is the panes' records in memory. Its lock is never held across a
// spawn, a call to a sidecar or the writing of a record.
type registry struct {
	store records.Store
	log   hclog.Logger
	// unread says why some panes' records were not loaded.
	unread map[string]error
	// shared guards the files that belong to no one pane.
	shared sync.Mutex
	// updating is read-locked from an update's change to its write.
	updating sync.RWMutex

	mu      sync.Mutex
	ids     records.IDs
	entries map[string]*entry
	// ordered has the same entries, oldest first.
	ordered   []*entry
	listeners map[*listener]bool
}

type entry struct {
	record records.Record
	// turn holds a token while the pane is launched, stopped or removed.
	turn chan struct{}
	// saving keeps an older record from being written over a newer one.
	saving sync.Mutex
	// retry is the next try at a record that could not be written.
	retry *time.Timer
}

// A listener hears of every change, with the registry's lock held. After a
// removal, after is the zero record.
type listener func(before, after records.Record)

func loadRegistry(store records.Store, log hclog.Logger) *registry {
	all, unread := store.Load()
	r := &registry{store: store, log: log, unread: unread, ids: store.UsedIDs(all), entries: map[string]*entry{}, listeners: map[*listener]bool{}}
	for _, err := range unread {
		log.Error("supervisor.record_unreadable", "error", err)
	}
	for _, record := range all {
		if record.Tab == "" {
			record.Tab = r.ids.NextTab()
		}
		if isDamaged(&record) {
			log.Error("supervisor.record_unreadable", "error", store.Damage(record.Pane))
		}
		r.enter(record)
	}
	return r
}

func isDamaged(r *records.Record) bool { return r.Salvaged() && !r.Opening }

// faults has a line for each record that did not load.
func (r *registry) faults() (faults []string) {
	for _, pane := range slices.Sorted(maps.Keys(r.unread)) {
		faults = append(faults, r.unread[pane].Error())
	}
	for _, record := range r.where(isDamaged) {
		faults = append(faults, r.store.Damage(record.Pane))
	}
	return faults
}

// knowsAll reports whether every pane's record has loaded. Until then nothing
// can be called unused: not a build, and not a folder's checkpoints.
func (r *registry) knowsAll() bool { return len(r.unread)+len(r.where(isDamaged)) == 0 }

func (r *registry) enter(record records.Record) *entry {
	e := &entry{record: record, turn: make(chan struct{}, 1)}
	r.entries[record.Pane], r.ordered = e, append(r.ordered, e)
	return e
}

// where returns the records of which holds reports true, oldest first. It
// copies no others, and holds must change none.
func (r *registry) where(holds func(*records.Record) bool) []records.Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.whereLocked(holds)
}

func (r *registry) whereLocked(holds func(*records.Record) bool) (found []records.Record) {
	for _, e := range r.ordered {
		if holds(&e.record) {
			found = append(found, e.record)
		}
	}
	return found
}

func (r *registry) all() []records.Record { return r.where(func(*records.Record) bool { return true }) }

func (r *registry) live() []records.Record { return r.where((*records.Record).Live) }

func (r *registry) get(pane string) (records.Record, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.entries[pane]; e != nil {
		return e.record, true
	}
	return records.Record{}, false
}

func (r *registry) entry(pane string) *entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.entries[pane]
}

// add gives a record its ids, and its turn to the caller. Nothing is written
// yet. admit sees the live records, and may refuse.
func (r *registry) add(record records.Record, admit func(live []records.Record) error) (_ records.Record, done func(), _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := admit(r.whereLocked((*records.Record).Live)); err != nil {
		return record, nil, err
	}
	if record.Pane = r.ids.NextPane(); record.Tab == "" {
		record.Tab = r.ids.NextTab()
	}
	e := r.enter(record)
	e.turn <- struct{}{}
	return record, func() { <-e.turn }, nil
}

func (r *registry) newTab() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ids.NextTab()
}

// take waits for the pane's turn, and returns its record as it is then.
func (r *registry) take(ctx context.Context, pane string) (_ records.Record, done func(), _ error) {
	e := r.entry(pane)
	if e == nil {
		return records.Record{}, nil, errRemoved
	}
	select {
	case e.turn <- struct{}{}:
	case <-ctx.Done():
		return records.Record{}, nil, ctx.Err()
	}
	record, ok := r.get(pane)
	if !ok {
		<-e.turn
		return record, nil, errRemoved
	}
	return record, func() { <-e.turn }, nil
}

// update changes a record, and writes it.
func (r *registry) update(pane string, change func(*records.Record)) (records.Record, error) {
	r.updating.RLock()
	defer r.updating.RUnlock()
	record, err := r.change(pane, change)
	if err == nil {
		err = r.save(pane)
	}
	return record, err
}

// updateBetweenMoves is update for a caller that does not hold the pane's operation lock, and
// changes what a move would write back as it was. It fails if the pane stays busy, as when two
// such callers wait for each other.
func (r *registry) updateBetweenMoves(ctx context.Context, pane string, change func(*records.Record)) error {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	_, done, err := r.take(ctx, pane)
	if err != nil {
		return fmt.Errorf("pane %s is busy; try again: %w", pane, err)
	}
	defer done()
	_, err = r.update(pane, change)
	return err
}

// seal waits until every update that was told of is written, and holds up all
// later ones for good.
func (r *registry) seal() { r.updating.Lock() }

// change changes a record in memory, and tells the listeners.
func (r *registry) change(pane string, change func(*records.Record)) (records.Record, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entries[pane]
	if e == nil {
		return records.Record{}, errRemoved
	}
	before := e.record
	change(&e.record)
	// Only a new report moves the pane. An old one must not undo a folder that a move has chosen.
	if dir := e.record.Status.Dir; dir != before.Status.Dir {
		e.record.FollowAgent(dir)
	}
	r.tell(before, e.record)
	return e.record, nil
}

// save writes a record as it is by then. If it cannot, it keeps trying.
func (r *registry) save(pane string) error {
	e := r.entry(pane)
	if e == nil {
		return errRemoved
	}
	e.saving.Lock()
	defer e.saving.Unlock()
	latest, ok := r.get(pane)
	if !ok {
		return errRemoved
	}
	err := r.store.Save(latest)
	if e.retry != nil {
		e.retry.Stop()
	} else if err != nil {
		r.log.Error("supervisor.save_failed", "pane", pane, "error", err)
	}
	if e.retry = nil; err != nil {
		e.retry = time.AfterFunc(savePause, func() { _ = r.save(pane) })
	}
	return err
}

func (r *registry) remove(pane string) error {
	r.mu.Lock()
	e := r.entries[pane]
	if e == nil {
		r.mu.Unlock()
		return errRemoved
	}
	delete(r.entries, pane)
	r.ordered = slices.DeleteFunc(r.ordered, func(other *entry) bool { return other == e })
	r.tell(e.record, records.Record{})
	r.mu.Unlock()

	e.saving.Lock()
	defer e.saving.Unlock()
	r.shared.Lock()
	defer r.shared.Unlock()
	r.mu.Lock()
	ids := r.ids
	r.mu.Unlock()
	return r.store.Remove(pane, ids)
}

func (r *registry) tell(before, after records.Record) {
	for hear := range r.listeners {
		(*hear)(before, after)
	}
}

// listen calls open, with the lock held, and from then on hear with every change.
func (r *registry) listen(open func(), hear listener) (stop func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	open()
	r.listeners[&hear] = true
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.listeners, &hear)
	}
}

// await returns the pane's record once holds reports true of it, or the pane
// has exited. It sees every change, however brief.
func (r *registry) await(ctx context.Context, pane string, holds func(records.Record) bool) (records.Record, error) {
	found := make(chan records.Record, 1)
	look := func(record records.Record) {
		if len(found) == 0 && (record.Pane == "" || !record.Live() || holds(record)) {
			found <- record
		}
	}
	defer r.listen(func() {
		if e := r.entries[pane]; e != nil {
			look(e.record)
		} else {
			look(records.Record{})
		}
	}, func(before, after records.Record) {
		if before.Pane == pane {
			look(after)
		}
	})()
	select {
	case record := <-found:
		if record.Pane == "" {
			return record, errRemoved
		}
		return record, nil
	case <-ctx.Done():
		record, _ := r.get(pane)
		return record, context.Cause(ctx)
	}
}

// awaitExit returns the pane's record once it has exited.
func (r *registry) awaitExit(ctx context.Context, pane string) (records.Record, error) {
	return r.await(ctx, pane, func(records.Record) bool { return false })
}

// caughtUp returns the pane's record once it has that status, or a later one.
// A command's result is then never ahead of what the next command lists.
func (r *registry) caughtUp(ctx context.Context, pane string, status sidecar.Status) (records.Record, error) {
	return r.await(ctx, pane, func(record records.Record) bool { return record.Status.Seq >= status.Seq })
}

// withheldNews returns the names if they are others than the person last heard.
func (r *registry) withheldNews(profile string, withheld []string) []string {
	r.shared.Lock()
	defer r.shared.Unlock()
	if r.store.Tell(profile, withheld) {
		return withheld
	}
	return nil
}

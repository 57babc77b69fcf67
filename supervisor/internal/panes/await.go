package panes

import (
	"context"
	"fmt"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/records"
)

// showTimeout bounds the wait for a new window's terminal to attach.
const showTimeout = 20 * time.Second

// A Listener hears of every change. It runs with the table locked, so it must be
// quick and must not call the table. After a removal, after is the zero record.
type Listener func(before, after records.Record)

// Listen calls first with all the records, and then hear with every later change.
// No change falls between the two.
func (t *Table) Listen(first func(all []records.Record), hear Listener) (stop func()) {
	return t.listen(func() { first(t.whereLocked(every)) }, hear)
}

func (t *Table) listen(first func(), hear Listener) (stop func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	first()
	t.listeners[&hear] = true
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.listeners, &hear)
	}
}

func (t *Table) tell(before, after records.Record) {
	for hear := range t.listeners {
		(*hear)(before, after)
	}
}

// Await returns a pane's record once it matches, or the pane has exited. It sees
// every change, however brief. matches runs as a [Listener] does.
func (t *Table) Await(ctx context.Context, pane string, matches func(records.Record) bool) (records.Record, error) {
	found := make(chan records.Record, 1)
	look := func(record records.Record) {
		if len(found) == 0 && (record.Pane == "" || !record.Live() || matches(record)) {
			found <- record
		}
	}
	defer t.listen(func() {
		if e := t.entries[pane]; e != nil {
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
		record, _ := t.Get(pane)
		return record, context.Cause(ctx)
	}
}

// AwaitExit returns a pane's record once it has exited.
func (t *Table) AwaitExit(ctx context.Context, pane string) (records.Record, error) {
	return t.Await(ctx, pane, func(records.Record) bool { return false })
}

// AwaitStatus returns a pane's record once it has that status, or a later one. A
// command's result is then never ahead of what the next command lists.
func (t *Table) AwaitStatus(ctx context.Context, pane string, status sidecar.Status) (records.Record, error) {
	return t.Await(ctx, pane, func(r records.Record) bool { return r.Status.Seq >= status.Seq })
}

// AwaitWindow returns a pane's record once a window of that layout shows it, or it has exited.
func (t *Table) AwaitWindow(ctx context.Context, pane, layout string) (records.Record, error) {
	late := fmt.Errorf("the window that was opened for it did not attach within %v", showTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, showTimeout, late)
	defer cancel()
	return t.Await(ctx, pane, func(r records.Record) bool { return r.Shown.Layout == layout })
}

// An ExitedError is the refusal of a call that needs a running pane.
type ExitedError struct{ Record records.Record }

func (e ExitedError) Error() string {
	if to := e.Record.Lineage.HandedTo; to != "" {
		return "its conversation was handed to " + to
	}
	if fault := e.Record.Status.Fault; fault != "" {
		return fmt.Sprintf(`it has exited: %s; then "berth resume %s" runs it again`, fault, e.Record.Pane)
	}
	return fmt.Sprintf(`it has exited; "berth resume %s" runs it again`, e.Record.Pane)
}

package tally

import (
	"context"
	"slices"
	"time"

	"github.com/berth/berth/supervisor/internal/records"
)

// awaitTimeout is the longest that a slow count may hold up a command.
const awaitTimeout = 2 * time.Second

// A waiter wants the figures of a folder from a count that began no earlier than since.
type waiter struct {
	dir   string
	since time.Time
	done  chan struct{}
}

// Await counts a pane's folder now, and returns once the pane table has the figures and the conflicts. A listing that
// follows then agrees with the caller's result. If git is slow or has used up its budget, the count ends later.
func (c *Counter) Await(ctx context.Context, pane records.Record) {
	ctx, cancel := context.WithTimeout(ctx, awaitTimeout)
	defer cancel()
	own := waiter{pane.Dir, time.Now(), make(chan struct{})}
	c.tell(pane.Host, func(n *news) { n.changed[own.dir], n.waiters = own.since, append(n.waiters, own) })
	select {
	case <-own.done:
	case <-ctx.Done():
	}
}

// awaits reports whether somebody waits for a folder's next count.
func (n *news) awaits(f *folder) bool {
	return slices.ContainsFunc(n.waiters, func(each waiter) bool {
		return each.dir == f.dir && f.tried.Before(each.since)
	})
}

// release lets those waiters go whose figures are published, or cannot be had soon. The table was read at now.
func (w *worker) release(now time.Time, mergesDue bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.news.waiters = slices.DeleteFunc(w.news.waiters, func(each waiter) bool {
		f := w.folders[each.dir]
		pending := f != nil && w.canCount(f) && (f.tried.Before(each.since) || mergesDue)
		if each.since.After(now) || pending && !w.needed.allowsAt().After(now) {
			return false
		}
		close(each.done)
		return true
	})
}

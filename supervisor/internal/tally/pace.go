package tally

import (
	"time"

	"github.com/berth/berth/supervisor/internal/records"
)

// This file decides when a worker may run git.

const (
	// settle keeps a count out of the way of the event that caused it, and lets several events share one.
	settle = 100 * time.Millisecond
	// viewLasts is how long the figures count as being looked at after a refresh.
	viewLasts = 10 * time.Second

	// No event tells of the person's own edits and commits, so each folder is also counted at intervals. While
	// somebody looks, that is after viewedFactor times as long as its last count took. Otherwise it is after
	// idleFactor times as long as all folders took, which holds an idle supervisor to half a percent of a core.
	viewedInterval, viewedFactor = 2 * time.Second, 20
	idleInterval, idleFactor     = 10 * time.Second, 200

	// A worker runs git for a quarter of the time at most where something is known to have changed, and for a tenth
	// to look for changes. Either may go on for burst without a rest.
	neededFactor, routineFactor = 4, 10
	burst                       = 3 * time.Second
)

// A budget limits some work to one part in factor of the time. It starts full.
type budget struct {
	factor time.Duration
	// fullAt is when all that was spent has been earned back.
	fullAt time.Time
}

func (b *budget) spend(began time.Time, took time.Duration) {
	b.fullAt = later(b.fullAt, began).Add(took * b.factor)
}

// allowsAt returns when the budget next has something left.
func (b *budget) allowsAt() time.Time { return b.fullAt.Add(-burst * b.factor) }

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// dueAt returns when a folder is next to be counted although nothing is known to have changed, and false if never.
// viewed is when the figures were last asked for, and total is what the last counts of all folders took.
func (f *folder) dueAt(now, viewed time.Time, total time.Duration) (time.Time, bool) {
	soon := f.tried.Add(max(viewedInterval, viewedFactor*f.cost))
	if until := viewed.Add(viewLasts); now.Before(until) && soon.Before(until) {
		return soon, true
	}
	mayBeCheckout := f.tally.Top != "" || f.counted.IsZero()
	return f.tried.Add(max(idleInterval, idleFactor*total)), mayBeCheckout && f.has(records.Record.Live)
}

package notify

import (
	"sync"
	"time"
)

// A plain program can change its state as fast as it can write. Its pane gets a burst of notifications, and
// then one in each interval.
const (
	burst    = 5
	interval = 15 * time.Second
)

// A pace spaces the notifications of each pane.
type pace struct {
	mu sync.Mutex
	// due has the time at which each pane's burst is whole again.
	due map[string]time.Time
}

// take counts a notification that may go now, or else returns how long it has to wait.
func (p *pace) take(pane string, now time.Time) (wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	due := p.due[pane]
	if due.Before(now) {
		due = now
	}
	if wait := due.Sub(now) - (burst-1)*interval; wait > 0 {
		return wait
	}
	if p.due == nil {
		p.due = map[string]time.Time{}
	}
	p.due[pane] = due.Add(interval)
	return 0
}

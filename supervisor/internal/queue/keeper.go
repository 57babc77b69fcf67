// Package queue holds prompts for a pane's agent, and sends them in order, one to a turn and exactly once.
//
// All that it knows of a pane is in [records.Queue]. Each step starts from that and writes to it, so
// a supervisor that takes over goes on where the last one ended.
package queue

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/records"
)

// retryPause is how long a step that has changed nothing waits to be taken again, as on a full disk.
const retryPause = 2 * time.Second

// A keeper sends the queued prompts of all panes.
type keeper struct {
	*launch.Launcher

	mu sync.Mutex
	// wake has an entry for each pane with a goroutine, which ends that pane's present step.
	wake map[string]context.CancelFunc
}

// Keep sends queued prompts for as long as the supervisor runs, those of an earlier supervisor included.
func Keep(launcher *launch.Launcher) {
	k := &keeper{Launcher: launcher, wake: map[string]context.CancelFunc{}}
	k.Panes.Listen(func(all []records.Record) {
		for _, record := range all {
			k.notice(record)
		}
	}, func(before, after records.Record) {
		if after.Pane != "" && !isSameCase(before, after) {
			k.notice(after)
		}
	})
}

// isSameCase reports whether two records of a pane call for the same step.
func isSameCase(a, b records.Record) bool {
	return a.InStateOf(b) && a.Queue.Equal(b.Queue) && a.Status.ExpectsPrompt == b.Status.ExpectsPrompt &&
		a.Limit.Step == b.Limit.Step && isAvailable(a) == isAvailable(b)
}

// isAvailable is false while the pane's host is away, or a launch or a move is under way or to be recovered.
func isAvailable(r records.Record) bool {
	return !r.Unreachable && r.Moving == nil && (r.Status.Seq > 0 || !r.Live())
}

func hasWork(r records.Record) bool {
	return r.Queue.Sending.Key != "" || r.Live() && (r.Queue.Runs() || r.Status.ExpectsPrompt)
}

// notice has a pane's next step taken. It runs as a listener of the table.
func (k *keeper) notice(r records.Record) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if wake := k.wake[r.Pane]; wake != nil {
		wake()
	} else if hasWork(r) {
		k.wake[r.Pane] = func() {}
		go k.run(r.Pane)
	}
}

// run takes a pane's steps until none is left. A step's context ends when the pane's case changes.
func (k *keeper) run(pane string) {
	for over := false; !over && k.Monitor.Life.Err() == nil; {
		ctx, wake := context.WithCancel(k.Monitor.Life)
		k.mu.Lock()
		k.wake[pane] = wake
		k.mu.Unlock()
		if r, _ := k.Panes.Get(pane); hasWork(r) {
			k.step(ctx, r)
			_ = wait.Sleep(ctx, retryPause)
		} else {
			over = k.leave(ctx, pane)
		}
		wake()
	}
}

// leave reports whether a pane's goroutine may end, which it may not if the pane has changed since it looked.
func (k *keeper) leave(looked context.Context, pane string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if looked.Err() != nil {
		return false
	}
	delete(k.wake, pane)
	return true
}

// Package tally keeps each pane's branch, counts of lines and conflicts up to date in the pane table, so that a
// listing runs no git. Its work is in the background, and only [Counter.Await] waits for it.
package tally

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/monitor"
	"github.com/berth/berth/supervisor/internal/records"
)

// A Counter has a worker for each machine, so that a slow host holds up no other.
type Counter struct {
	monitor *monitor.Monitor

	mu      sync.Mutex
	workers map[string]*worker
	running sync.WaitGroup
}

// Start follows the panes until the monitor's life ends. stop then waits for the git that is still running.
func Start(m *monitor.Monitor) (_ *Counter, stop func()) {
	c := &Counter{monitor: m, workers: map[string]*worker{}}
	stopListening := m.Panes.Listen(func(all []records.Record) {
		for _, record := range all {
			c.tell(record.Host, func(*news) {})
		}
	}, c.hear)
	return c, func() {
		stopListening()
		c.mu.Lock()
		c.workers = nil
		c.mu.Unlock()
		c.running.Wait()
	}
}

// news is what a worker has been told since it last looked.
type news struct {
	// changed says, by folder, when something happened that may have changed its files.
	changed map[string]time.Time
	// viewed is when somebody last asked for fresh figures, and environ is the person's if it was they.
	viewed  time.Time
	environ launchspec.Environ
	waiters []waiter
}

func (c *Counter) tell(host string, add func(*news)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.workers == nil {
		return
	}
	w := c.workers[host]
	if w == nil {
		w = newWorker(c.monitor, host)
		c.workers[host] = w
		c.running.Go(func() { w.run(c.monitor.Life) })
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	add(&w.news)
	wait.Offer(w.wake, struct{}{})
}

func (c *Counter) hear(before, after records.Record) {
	was, is := before.Status, after.Status
	switch {
	case after.Pane == "":
		c.tell(before.Host, func(*news) {})
	case is.State == sidecar.Working && was.State != is.State:
		// The turn that has begun gets the processor, and its end brings the next count.
		c.tell(after.Host, func(n *news) { delete(n.changed, after.Dir) })
	case is.State != was.State, is.PID != was.PID, is.Clients < was.Clients, after.Dir != before.Dir,
		after.Unreachable != before.Unreachable, len(after.Worktrees) != len(before.Worktrees):
		c.recount(after)
	}
}

// recount has a pane's folder counted again soon.
func (c *Counter) recount(pane records.Record) {
	c.tell(pane.Host, func(n *news) { n.changed[pane.Dir] = time.Now() })
}

// Refresh says that somebody is looking at the figures, which are then kept fresher for a while. It does not wait.
func (c *Counter) Refresh(_ context.Context, caller access.Caller, from api.Origin) (struct{}, error) {
	hosts := map[string]bool{}
	for _, record := range c.monitor.Panes.All() {
		if caller.Reaches(record) {
			hosts[record.Host] = true
		}
	}
	for host := range hosts {
		c.tell(host, func(n *news) {
			n.viewed = time.Now()
			if host == "" && caller.IsPerson() {
				n.environ = forGit(from.Environ)
			}
		})
	}
	return struct{}{}, nil
}

// forGit returns only the variables by which git and the person's settings for it are found. They hold no secret.
func forGit(environ launchspec.Environ) launchspec.Environ {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		switch name, _, _ := strings.Cut(entry, "="); name {
		case "PATH", "HOME", "XDG_CONFIG_HOME", "TMPDIR", "LD_LIBRARY_PATH", "DEVELOPER_DIR", "SUDO_UID",
			"GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
			"GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_ACROSS_FILESYSTEM":
			return false
		}
		return true
	})
}

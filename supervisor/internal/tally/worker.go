package tally

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/monitor"
	"github.com/berth/berth/supervisor/internal/records"
)

const (
	// gitTimeout bounds one count, or one batch of trial merges.
	gitTimeout = time.Minute
	// sidecarTimeout is how long a frozen sidecar may hold up the counts of other panes.
	sidecarTimeout = 2 * time.Second
)

// A worker counts the folders of one machine, one at a time.
type worker struct {
	*monitor.Monitor
	host string
	wake chan struct{}

	mu   sync.Mutex
	news news

	// The rest belongs to the worker's goroutine.
	folders map[string]*folder
	trials  map[pair]trial
	// needed is for the work that follows a change, and routine for the counts at intervals.
	needed, routine budget
	// environ is the latest that was seen on the machine. It is for the folders whose panes have exited.
	environ launchspec.Environ
	// triedMerges is set if the last work was trial merges, which take turns with the counts that are needed.
	triedMerges bool
}

// A folder is where some panes work.
type folder struct {
	dir string
	// agents is those of the panes that are live agents.
	panes, agents []records.Record
	environ       launchspec.Environ
	tally         sidecar.Tally
	// counted is when the tally was taken. tried is when the last attempt began, and cost how long that took.
	counted, tried time.Time
	cost           time.Duration
}

func (f *folder) has(matches func(records.Record) bool) bool {
	return slices.ContainsFunc(f.panes, matches)
}

func newWorker(m *monitor.Monitor, host string) *worker {
	return &worker{
		Monitor: m, host: host, wake: make(chan struct{}, 1), news: news{changed: map[string]time.Time{}},
		folders: map[string]*folder{}, trials: map[pair]trial{},
		needed: budget{factor: neededFactor}, routine: budget{factor: routineFactor},
	}
}

// A job is one call of git's, which may begin at some time. The zero value stands for none.
type job struct {
	do     func(context.Context)
	at     time.Time
	budget *budget
}

// sooner returns the job that can begin first. It prefers a.
func sooner(a, b job) job {
	if a.do == nil || b.do != nil && b.at.Before(a.at) {
		return b
	}
	return a
}

// notBefore delays a job until some time, and until its budget allows it.
func (j job) notBefore(now time.Time) job {
	if j.do != nil {
		j.at = later(later(j.at, now), j.budget.allowsAt())
	}
	return j
}

func (w *worker) run(ctx context.Context) {
	for ctx.Err() == nil {
		now := time.Now()
		w.findFolders()
		untried := w.pairUp(now)
		w.publish()
		w.release(now, len(untried) > 0)
		next := w.plan(now, untried)
		if next.do != nil && !next.at.After(now) {
			limited, cancel := context.WithTimeout(ctx, gitTimeout)
			next.do(limited)
			cancel()
			next.budget.spend(now, time.Since(now))
			continue
		}
		var due <-chan time.Time
		if next.do != nil {
			due = time.After(time.Until(next.at))
		}
		select {
		case <-due:
		case <-w.wake:
		case <-ctx.Done():
		}
	}
}

// plan takes in the news, and returns the next job.
func (w *worker) plan(now time.Time, untried []pair) job {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.news.environ) > 0 {
		w.environ, w.news.environ = w.news.environ, nil
	}
	maps.DeleteFunc(w.news.changed, func(dir string, when time.Time) bool {
		f := w.folders[dir]
		return f != nil && f.tried.After(when) || f == nil && now.Sub(when) > gitTimeout
	})
	var total time.Duration
	for _, f := range w.folders {
		total += f.cost
	}
	var awaited, changed, first, routine, merges job
	for _, f := range w.folders {
		if !w.canCount(f) {
			continue
		}
		count := func(ctx context.Context) { w.count(ctx, f) }
		when, isChanged := w.news.changed[f.dir]
		switch at, isDue := f.dueAt(now, w.news.viewed, total); {
		case w.news.awaits(f):
			awaited = job{count, now, &w.needed}
		case isChanged:
			changed = sooner(changed, job{count, when.Add(settle), &w.needed})
		case isDue && f.tried.IsZero():
			first = job{count, now, &w.needed}
		case isDue:
			routine = sooner(routine, job{count, at, &w.routine})
		}
	}
	if awaited.do != nil {
		return awaited.notBefore(now)
	}
	if len(untried) > 0 {
		merges = job{func(ctx context.Context) { w.tryMerges(ctx, untried) }, now, &w.needed}
	}
	counts, merges := sooner(changed.notBefore(now), first.notBefore(now)), merges.notBefore(now)
	if w.triedMerges {
		return sooner(sooner(counts, merges), routine.notBefore(now))
	}
	return sooner(sooner(merges, counts), routine.notBefore(now))
}

// canCount reports whether a folder's machine can be reached, and an environment for git can be had.
func (w *worker) canCount(f *folder) bool {
	return !f.has(isUnreachable) && (len(w.environ) > 0 || f.has(records.Record.Live))
}

func isUnreachable(r records.Record) bool { return r.Unreachable }

// isFollowed reports whether a pane is counted. What is in a shared folder has nothing to do with a pane that has
// exited there, but its own worktree still waits to be merged.
func isFollowed(r records.Record) bool {
	if r.Live() {
		return r.Status.PID != 0 && !r.Salvaged()
	}
	return r.InOwnWorktree()
}

func (w *worker) findFolders() {
	for _, f := range w.folders {
		f.panes, f.agents = f.panes[:0], f.agents[:0]
	}
	for _, record := range w.Panes.Where(func(r *records.Record) bool { return r.Host == w.host }) {
		f := w.folders[record.Dir]
		if f == nil && isFollowed(record) {
			f = &folder{dir: record.Dir}
			w.folders[record.Dir] = f
		}
		// A pane has no program for a moment during a move, and keeps its figures then.
		if f != nil && (record.Live() || isFollowed(record)) {
			f.panes = append(f.panes, record)
			if record.Live() && record.IsAgent() {
				f.agents = append(f.agents, record)
			}
		} else if record.Git != nil {
			w.Panes.SetGit(record.Pane, nil)
		}
	}
	maps.DeleteFunc(w.folders, func(_ string, f *folder) bool { return len(f.panes) == 0 })
}

func (w *worker) count(ctx context.Context, f *folder) {
	f.tried, w.triedMerges = time.Now(), false
	request := sidecar.Folder{Dir: f.dir, Environ: w.environOf(ctx, f)}
	tally, err := machine.CountChanges.Call(ctx, w.Machines(w.host), request)
	f.cost = time.Since(f.tried)
	if err != nil { // A file may have gone while git read it. The last figures stay, with their time.
		w.Log.Debug("tally.failed", "pane", f.panes[0].Pane, "error", err)
		return
	}
	f.tally, f.counted = tally, f.tried
}

// environOf returns the environment for git in a folder. It asks a sidecar there once.
func (w *worker) environOf(ctx context.Context, f *folder) launchspec.Environ {
	if i := slices.IndexFunc(f.panes, records.Record.Live); i >= 0 && len(f.environ) == 0 {
		ctx, cancel := context.WithTimeout(ctx, sidecarTimeout)
		defer cancel()
		kept, _ := w.Sidecar(f.panes[i].Pane).Environment(ctx) // The next count asks again.
		f.environ = forGit(kept.Environ)
	}
	if len(f.environ) > 0 {
		w.environ = f.environ
	}
	return w.environ
}

// publish writes the figures to the panes for which they are new.
func (w *worker) publish() {
	conflicts := w.conflicts()
	for _, f := range w.folders {
		for _, pane := range f.panes {
			var figures *api.Git
			if t := f.tally; t.Top != "" {
				figures = &api.Git{
					Branch: t.Branch, Since: t.Since, Files: t.Files, Added: t.Added, Removed: t.Removed,
					Partial: t.Partial, Conflicts: conflicts[pane.Pane], Counted: f.counted,
				}
			}
			if !figures.Same(pane.Git) || figures != nil && !figures.Counted.Equal(pane.Git.Counted) {
				w.Panes.SetGit(pane.Pane, figures)
			}
		}
	}
}

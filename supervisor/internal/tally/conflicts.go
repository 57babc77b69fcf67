package tally

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/machine"
)

const (
	// batch is how many others one folder is merged with before the worker looks for more urgent work.
	batch = 8
	// retryAfter spaces the attempts at a trial that failed, as all do with a git older than 2.38.
	retryAfter = time.Minute
	// mostNamed is how many of a pane's conflicts are listed, and how many of a conflict's files.
	mostNamed = 10
)

// A pair is two folders, in the order of their names.
type pair [2]*folder

func (p pair) versions() [2]sidecar.TallyVersion {
	return [2]sidecar.TallyVersion{p[0].tally.Version, p[1].tally.Version}
}

// A trial is what is known of merging a pair. While it is due, the result is that of earlier versions.
type trial struct {
	sidecar.MergeTrial
	versions [2]sidecar.TallyVersion
	due      bool
	failed   time.Time
}

// rivals yields the pairs of agents between which a conflict is worth a mark. Those of one race have the same task,
// and only one of them is to be merged.
func (p pair) rivals(yield func(a, b string) bool) {
	for i := range p[0].agents {
		for j := range p[1].agents {
			a, b := &p[0].agents[i], &p[1].agents[j]
			if (a.Race == "" || a.Race != b.Race) && !yield(a.Pane, b.Pane) {
				return
			}
		}
	}
}

func (p pair) hasRivals() bool {
	for range p.rivals {
		return true
	}
	return false
}

// cannotConflict reports whether a folder lacks changes, or an agent to go on with them.
func (f *folder) cannotConflict() bool { return f.tally.Files == 0 || len(f.agents) == 0 }

// pairUp brings the trials into line with the tallies, and returns a batch of pairs that need git. They have their
// first folder in common.
func (w *worker) pairUp(now time.Time) (untried []pair) {
	changed := slices.DeleteFunc(slices.Collect(maps.Values(w.folders)), (*folder).cannotConflict)
	slices.SortFunc(changed, func(a, b *folder) int { return cmp.Compare(a.dir, b.dir) })
	maps.DeleteFunc(w.trials, func(p pair, _ trial) bool { return p[0].cannotConflict() || p[1].cannotConflict() })
	for i, a := range changed {
		for _, b := range changed[i+1:] {
			if a.tally.Repository != b.tally.Repository {
				continue
			}
			p := pair{a, b}
			t := w.trials[p]
			if t.versions != p.versions() {
				t.versions, t.due = p.versions(), a.tally.MayConflict(b.tally)
				if !t.due {
					t.MergeTrial = sidecar.MergeTrial{}
				}
				w.trials[p] = t
			}
			fits := len(untried) == 0 || len(untried) < batch && untried[0][0] == a
			if t.due && fits && now.Sub(t.failed) > retryAfter && !a.has(isUnreachable) && p.hasRivals() {
				untried = append(untried, p)
			}
		}
	}
	return untried
}

func (w *worker) tryMerges(ctx context.Context, pairs []pair) {
	w.triedMerges = true
	own := pairs[0][0]
	request := sidecar.Rivals{Folder: sidecar.Folder{Dir: own.dir, Environ: w.environOf(ctx, own)}}
	for _, p := range pairs {
		request.Others = append(request.Others, p[1].dir)
	}
	results, err := machine.TryMerges.Call(ctx, w.Machines(w.host), request)
	for i, p := range pairs {
		t := w.trials[p]
		switch {
		case err != nil || len(results) != len(pairs):
			w.Log.Debug("tally.failed", "pane", own.panes[0].Pane, "error", err)
			t.failed = time.Now()
		case results[i].Failure != "":
			w.Log.Debug("tally.failed", "pane", own.panes[0].Pane, "error", results[i].Failure)
			t.failed = time.Now()
		default:
			t.MergeTrial, t.due = own.tally.Between(p[1].tally, results[i]), false
			t.Files = slices.Clone(t.Files[:min(len(t.Files), mostNamed)])
		}
		w.trials[p] = t
	}
}

// conflicts returns each pane's conflicts, in the order of the other panes' ids.
func (w *worker) conflicts() map[string][]api.Conflict {
	of := map[string][]api.Conflict{}
	for p, t := range w.trials {
		if !t.Conflicts {
			continue
		}
		for a, b := range p.rivals {
			of[a] = append(of[a], api.Conflict{Pane: b, Files: t.Files})
			of[b] = append(of[b], api.Conflict{Pane: a, Files: t.Files})
		}
	}
	for pane, conflicts := range of {
		slices.SortFunc(conflicts, func(a, b api.Conflict) int {
			return cmp.Or(cmp.Compare(len(a.Pane), len(b.Pane)), cmp.Compare(a.Pane, b.Pane))
		})
		of[pane] = slices.Clone(conflicts[:min(len(conflicts), mostNamed)])
	}
	return of
}

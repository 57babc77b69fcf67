package checkpoint

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/berth/berth/sidecar/internal/toolcall"
	"github.com/berth/berth/sidecar/wait"
)

// This file is for a program that says that it works, and does not wait for the opening checkpoint.

// TakeBaseline records the folder between two turns. If that takes too long, the next turn has no baseline.
func (r *Recorder) TakeBaseline() {
	r.mu.Lock()
	store, taken := r.store, make(chan manifest, 1)
	if store == nil || r.turn != nil {
		r.mu.Unlock()
		return
	}
	r.baseline = nil
	r.last = wait.Go(r.last, func() {
		ctx, cancel := context.WithTimeout(context.Background(), scanTimeout)
		defer cancel()
		if lock, err := store.lock(ctx); err == nil { // A turn would meet the same error, and record it.
			defer lock.Close()
			found, _, _ := store.checkpoint(ctx, nil)
			taken <- found
		}
	})
	done := r.last
	r.mu.Unlock()
	if wait.Within(toolTimeout, done) && len(taken) > 0 {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.baseline = <-taken
	}
}

// BeginLate is [Recorder.Begin] for a turn that has been under way for a moment.
func (r *Recorder) BeginLate(name string, late toolcall.Late) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.end()
	if late.Baseline == toolcall.FreshBaseline && r.baseline == nil {
		late.Baseline = toolcall.NoBaseline
	}
	r.begin(name, &headStart{Late: late, baseline: r.baseline})
}

// A headStart is the time that a turn had before its opening checkpoint.
type headStart struct {
	toolcall.Late
	// baseline is the folder as it was before that time, or nil.
	baseline manifest
}

// noteHeadStart adds the steps that the turn may have made before its opening checkpoint.
func (o *observer) noteHeadStart(start headStart, opening manifest) {
	o.known, o.scanned = start.baseline, start.Since
	if start.Baseline == toolcall.NoBaseline {
		o.known = manifest{}
		for name, is := range opening {
			if is.Kind == folder || is.Kind == ignored || !start.mayInclude(time.Unix(0, is.changed)) {
				continue
			}
			o.note(name, entry{state: state{Kind: ignored}}, is, time.Now())
			o.unsure[name] = true
		}
		return
	}
	// The baseline has no change times, without which a path that is not copied would seem to have changed.
	o.known = maps.Clone(o.known)
	for name, was := range o.known {
		if is := opening[name]; was.changed == 0 && is.state == was.state {
			o.known[name] = is
		}
	}
	o.compare(opening)
	if start.Baseline == toolcall.FreshBaseline {
		return
	}
	isRecent := func(name string) bool {
		changed := time.Unix(0, opening[name].changed)
		if opening[name].Kind == absent {
			changed = o.folderChanged(name)
		}
		return len(o.steps[name]) > 0 && start.mayInclude(changed)
	}
	for name := range o.steps {
		// A rename of a folder leaves its files' times alone.
		o.unsure[name] = isRecent(name) || slices.ContainsFunc(slices.Collect(parents(name)), isRecent)
	}
	maps.DeleteFunc(o.steps, func(name string, _ []step) bool { return !o.unsure[name] })
}

// mayInclude reports whether a change time can be in the head start. Some file systems have whole seconds.
func (start headStart) mayInclude(changed time.Time) bool {
	if changed.Nanosecond() == 0 {
		changed = changed.Add(time.Second)
	}
	return !changed.Before(start.Since.Add(-clockTick))
}

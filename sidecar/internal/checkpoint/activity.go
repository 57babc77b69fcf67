package checkpoint

import (
	"slices"
	"time"

	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

const (
	// clockTick is how far a file's change time may be behind the real time.
	clockTick = 10 * time.Millisecond
	// noticeLag is how long a tool may have run when an agent that does not wait tells of it.
	noticeLag = 25 * time.Millisecond
	// longestLag bounds that on a busy machine, for a tool that names its file.
	longestLag = 5 * time.Second
	// reportLag is how long a question may have been open, or closed, when the agent reports it.
	reportLag = 300 * time.Millisecond
	// askedTogether is how close two calls begin if one question may hold up both.
	askedTogether = time.Second
)

// A span is a stretch of time. It has no end while it lasts.
type span struct{ from, to time.Time }

func (s span) holds(t time.Time) bool {
	return !t.Before(s.from.Add(-clockTick)) && (s.to.IsZero() || !t.After(s.to))
}

// mayHold reports whether nothing rules out that the step was made in the span.
func (s span) mayHold(st step) bool {
	switch {
	case s.from.After(st.seen), !s.to.IsZero() && s.to.Before(st.since):
		return false
	case st.latest.IsZero():
		return true
	case st.exact:
		return s.holds(st.latest)
	}
	return !st.latest.Before(s.from.Add(-clockTick))
}

// surelyHolds reports whether the file system's times place the step in the span.
func (s span) surelyHolds(st step) bool { return s.mayHold(st) && s.holds(st.latest) }

// A claim is a tool call, with the times at which it could change files.
type claim struct {
	toolcall.Call
	// names has the call's paths as steps name them.
	names []string
	// running is the time since the call began, or since its question was answered.
	// earlier has the times before its questions, when it most likely only waited.
	began   time.Time
	running span
	earlier []span
	waiting bool
	// hooks is the time from the tool's return until its hooks have run too.
	hooks span
	end   toolcall.End
	// unfinished is set if the turn ended before the tool had returned.
	unfinished bool
}

func (c *claim) late() bool { return !c.Began.IsZero() }

// namesPath reports whether the step is to one of the call's files, or makes a folder for one.
func (c *claim) namesPath(st step) bool {
	makesFolder := st.before.Kind == absent && st.after.Kind == folder
	return c.Writes == toolcall.NamedFiles && slices.ContainsFunc(c.names, func(name string) bool {
		return name == st.path || makesFolder && fspath.Holds(st.path, name)
	})
}

// made reports whether the call's tool made the step.
func (c *claim) made(st step) bool {
	named := c.namesPath(st)
	if !named && c.Writes != toolcall.Anywhere || st.firstSight && (!named || !c.late()) {
		return false
	}
	// A formatter changes the named file after the tool has returned.
	formatted := named && !c.hooks.from.IsZero() && (c.Hooked || !c.late()) && c.hooks.mayHold(st)
	return !c.waiting && c.running.mayHold(st) || formatted ||
		slices.ContainsFunc(c.earlier, func(s span) bool { return s.surelyHolds(st) })
}

// hooksMade reports whether one of the person's hooks made the step, around the call.
func (c *claim) hooksMade(st step) bool {
	return c.Hooked && !c.waiting && span{c.running.from, c.hooks.to}.surelyHolds(st)
}

// An activity is what the agent's tools did when, in one turn.
type activity struct {
	claims []*claim
	// asked is when the open question was reported, and answered when a key or an
	// answer last went to the agent since.
	asked, answered time.Time
}

func (a *activity) find(id string) *claim {
	for _, c := range slices.Backward(a.claims) {
		if c.ID == id {
			return c
		}
	}
	return nil
}

// begin notes a call that may run from now on. An agent that does not wait may tell
// of one call several times, as it learns more.
func (a *activity) begin(call toolcall.Call, names []string, now time.Time) {
	if known := a.find(call.ID); known != nil && known.late() && known.running.to.IsZero() {
		call.Began = known.Began
		known.Call, known.names = call, names
		return
	}
	c := &claim{Call: call, names: names, began: now, running: span{from: now}}
	if c.late() {
		c.began, c.running.from = call.Began, call.Began.Add(-noticeLag)
		// The news of a call may come after the question that it raised.
		c.waiting = !a.asked.IsZero() && c.began.Before(a.asked.Add(askedTogether))
	}
	a.claims = append(a.claims, c)
}

// end notes that a call's tool has returned. For a command that the agent had left
// running, this comes after the end of its hooks.
func (a *activity) end(c *claim, end toolcall.End) {
	if c.waiting { // With no answer given, the question was another call's.
		c.resume(a.answeredOr(c.running.from))
	}
	c.end, c.running.to, c.hooks.from = end, end.At, end.At
}

func (a *activity) endHooks(c *claim, at time.Time) {
	if c.running.to.IsZero() {
		a.end(c, toolcall.End{At: at})
	}
	c.hooks.to = at
}

// ask notes a question. No agent says which call it is about, so it holds up the
// last one, and those that began with it.
func (a *activity) ask(now time.Time) {
	a.closeQuestion(now)
	a.asked = now
	for _, c := range a.claims {
		last := a.claims[len(a.claims)-1]
		if c.running.to.IsZero() && last.began.Sub(c.began) < askedTogether {
			if shown := now.Add(-reportLag); shown.After(c.running.from) {
				c.earlier = append(c.earlier, span{c.running.from, shown})
			}
			c.waiting = true
		}
	}
}

func (a *activity) closeQuestion(now time.Time) {
	for _, c := range a.claims {
		if c.waiting {
			c.resume(a.answeredOr(now.Add(-reportLag)))
		}
	}
	a.asked, a.answered = time.Time{}, time.Time{}
}

func (a *activity) answeredOr(otherwise time.Time) time.Time {
	if a.answered.IsZero() {
		return otherwise
	}
	return a.answered
}

func (c *claim) resume(from time.Time) { c.waiting, c.running.from = false, from }

// close ends every call, since agents tell of no end to one that was interrupted.
func (a *activity) close(now time.Time) {
	a.closeQuestion(now)
	for _, c := range a.claims {
		c.unfinished = c.running.to.IsZero()
		if c.hooks.to.IsZero() {
			a.endHooks(c, now)
		}
	}
}

// busy reports whether any call, or its hooks, may still be running.
func (a *activity) busy() bool {
	return slices.ContainsFunc(a.claims, func(c *claim) bool { return c.hooks.to.IsZero() })
}

// attribute gives each of one path's steps to the call that made it, if any did.
func (a *activity) attribute(steps []step) {
	for i := range steps {
		steps[i].by = a.maker(steps[i])
	}
	// A late call that succeeded did write its file, even if berth heard of it long after.
	for _, c := range a.claims {
		if !c.late() || c.end.Failed || c.end.ID == "" || slices.ContainsFunc(steps, c.made) {
			continue
		}
		for i, st := range slices.Backward(steps) {
			if c.namesPath(st) && (span{c.running.from.Add(-longestLag), c.running.to}).mayHold(st) {
				steps[i].by = c
				break
			}
		}
	}
}

// maker prefers a call that names the step's path, and then the latest.
func (a *activity) maker(st step) *claim {
	for _, fits := range []func(*claim) bool{
		func(c *claim) bool { return c.namesPath(st) && c.made(st) },
		func(c *claim) bool { return c.made(st) },
		func(c *claim) bool { return st.copied() && c.hooksMade(st) },
	} {
		for _, c := range slices.Backward(a.claims) {
			if fits(c) {
				return c
			}
		}
	}
	return nil
}

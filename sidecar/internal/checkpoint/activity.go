package checkpoint

import (
	"cmp"
	"slices"
	"time"

	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

const (
	// clockTick is how far a file's change time may be behind the real time.
	clockTick = 10 * time.Millisecond
	// noticeLag is how long a tool may already have run when its call is reported late.
	noticeLag = 25 * time.Millisecond
	// longestLag is the most that noticeLag can be on a busy machine, for a tool that names its file.
	longestLag = 5 * time.Second
	// reportLag is how long a question may have been open, or closed, when the agent reports it.
	reportLag = 300 * time.Millisecond
	// askedTogether is how close in time two calls must begin for one question to block both.
	askedTogether = time.Second
)

// A span is a period of time. To is zero while it lasts.
type span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

func (s span) contains(t time.Time) bool {
	return !t.Before(s.From.Add(-clockTick)) && (s.To.IsZero() || !t.After(s.To))
}

// mayContain reports whether the step could have been made in the span.
func (s span) mayContain(st step) bool {
	switch {
	case s.From.After(st.seen), !s.To.IsZero() && s.To.Before(st.since):
		return false
	case st.latest.IsZero():
		return true
	case st.exact:
		return s.contains(st.latest)
	}
	return !st.latest.Before(s.From.Add(-clockTick))
}

// surelyContains reports whether the file system's times place the step in the span.
func (s span) surelyContains(st step) bool { return s.mayContain(st) && s.contains(st.latest) }

// A toolRun is a tool call, with the times at which it could change files.
type toolRun struct {
	toolcall.Call
	// names has the call's paths as steps name them.
	names []string
	// running is the time since the call began, or since its question was answered. earlier has the times
	// before its questions, in which it most likely only waited.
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

// late reports whether the agent ran the tool without waiting for berth, and reported the call afterwards.
func (c *toolRun) late() bool { return !c.Began.IsZero() }

// namesPath reports whether the step is to one of the call's files, or makes a folder for one.
func (c *toolRun) namesPath(st step) bool {
	makesFolder := st.before.Kind == absent && st.after.Kind == folder
	return c.Writes == toolcall.NamedFiles && slices.ContainsFunc(c.names, func(name string) bool {
		return name == st.path || makesFolder && fspath.Holds(st.path, name)
	})
}

// made reports whether the call's tool made the step.
func (c *toolRun) made(st step) bool {
	named := c.namesPath(st)
	if !named && c.Writes != toolcall.Anywhere || st.noEarlierState && (!named || !c.late()) {
		return false
	}
	// A formatter changes the named file after the tool has returned.
	formatted := named && !c.hooks.From.IsZero() && (c.Hooked || !c.late()) && c.hooks.mayContain(st)
	return !c.waiting && c.running.mayContain(st) || formatted ||
		slices.ContainsFunc(c.earlier, func(s span) bool { return s.surelyContains(st) })
}

// hooksMade reports whether one of the person's hooks made the step, around the call.
func (c *toolRun) hooksMade(st step) bool {
	return c.Hooked && !c.waiting && span{c.running.From, c.hooks.To}.surelyContains(st)
}

// An activity records when each of the agent's tools ran, in one turn.
type activity struct {
	runs []*toolRun
	// asked is when the open question was reported, and answered when a key or an
	// answer last went to the agent since.
	asked, answered time.Time
}

func (a *activity) find(id string) *toolRun {
	for _, c := range slices.Backward(a.runs) {
		if c.ID == id {
			return c
		}
	}
	return nil
}

// begin records a call that may run from now on. An agent that reports calls late may report one several times,
// with more detail each time.
func (a *activity) begin(call toolcall.Call, names []string, now time.Time) {
	if known := a.find(call.ID); known != nil && known.late() && known.running.To.IsZero() {
		call.Began = known.Began
		known.Call, known.names = call, names
		return
	}
	c := &toolRun{Call: call, names: names, began: now, running: span{From: now}}
	if c.late() {
		c.began, c.running.From = call.Began, call.Began.Add(-noticeLag)
		// A call may be reported after the question that it raised.
		c.waiting = !a.asked.IsZero() && c.began.Before(a.asked.Add(askedTogether))
	}
	a.runs = append(a.runs, c)
}

// end notes that a call's tool has returned. For a command that the agent had left
// running, this comes after the end of its hooks.
func (a *activity) end(c *toolRun, end toolcall.End) {
	if c.waiting { // With no answer given, the question was another call's.
		c.resume(cmp.Or(a.answered, c.running.From))
	}
	c.end, c.running.To, c.hooks.From = end, end.At, end.At
}

func (a *activity) endHooks(c *toolRun, at time.Time) {
	if c.running.To.IsZero() {
		a.end(c, toolcall.End{At: at})
	}
	c.hooks.To = at
}

// ask records a question. No agent says which call it is about, so it is taken to block the last call and those
// that began with it.
func (a *activity) ask(now time.Time) {
	a.closeQuestion(now)
	a.asked = now
	for _, c := range a.runs {
		last := a.runs[len(a.runs)-1]
		if c.running.To.IsZero() && last.began.Sub(c.began) < askedTogether {
			if shown := now.Add(-reportLag); shown.After(c.running.From) {
				c.earlier = append(c.earlier, span{c.running.From, shown})
			}
			c.waiting = true
		}
	}
}

func (a *activity) closeQuestion(now time.Time) {
	for _, c := range a.runs {
		if c.waiting {
			c.resume(cmp.Or(a.answered, now.Add(-reportLag)))
		}
	}
	a.asked, a.answered = time.Time{}, time.Time{}
}

func (c *toolRun) resume(from time.Time) { c.waiting, c.running.From = false, from }

// close ends every call, since agents do not report the end of one that was interrupted.
func (a *activity) close(now time.Time) {
	a.closeQuestion(now)
	for _, c := range a.runs {
		c.unfinished = c.running.To.IsZero()
		if c.hooks.To.IsZero() {
			a.endHooks(c, now)
		}
	}
}

// busy reports whether any call, or its hooks, may still be running.
func (a *activity) busy() bool {
	return slices.ContainsFunc(a.runs, func(c *toolRun) bool { return c.hooks.To.IsZero() })
}

// attribute assigns each of one path's steps to the call that made it, if any did.
func (a *activity) attribute(steps []step) {
	for i := range steps {
		steps[i].by = a.callThatMade(steps[i])
	}
	// A late call that succeeded did write its file, even if berth heard of it long after.
	for _, c := range a.runs {
		if !c.late() || c.end.Failed || c.end.ID == "" || slices.ContainsFunc(steps, c.made) {
			continue
		}
		for i, st := range slices.Backward(steps) {
			if c.namesPath(st) && (span{c.running.From.Add(-longestLag), c.running.To}).mayContain(st) {
				steps[i].by = c
				break
			}
		}
	}
}

// callThatMade prefers a call that names the step's path, and then the latest.
func (a *activity) callThatMade(st step) *toolRun {
	for _, fits := range []func(*toolRun) bool{
		func(c *toolRun) bool { return c.namesPath(st) && c.made(st) },
		func(c *toolRun) bool { return c.made(st) },
		func(c *toolRun) bool { return st.copied() && c.hooksMade(st) },
	} {
		for _, c := range slices.Backward(a.runs) {
			if fits(c) {
				return c
			}
		}
	}
	return nil
}

package described

import (
	"cmp"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/reporting"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// frameLag is how long a half-drawn frame may look like something that it is not.
	frameLag = 150 * time.Millisecond
	// idleLag is how long the agent must look idle before a turn counts as over that a key or an error may have ended.
	idleLag = 700 * time.Millisecond
	// stallLag takes its place if nothing explains such an end, and no text may change meanwhile.
	stallLag = 10 * time.Second
	// startTimeout is how long an agent that looks idle may take to send its first hook.
	startTimeout = 30 * time.Second
)

// A view is what the screen shows. It is zero if the description has no rules.
type view struct {
	text string
	// state is "" for a screen that no rule knows.
	state  wire.State
	dialog shownDialog
}

func (h *hookDriver) readsScreen() bool {
	return h.description.State.Has(launchspec.FromScreen) || len(h.rules.dialogs) > 0
}

func (h *hookDriver) readView(s *screen.Screen) view {
	if !h.readsScreen() {
		return view{}
	}
	if h.box.start.given() {
		h.box.state(s) // The box must see a draft as it is typed.
	}
	v := view{text: h.rules.text(s), state: h.rules.state(s)}
	if v.state == wire.Blocked {
		v.dialog = h.rules.dialogIn(v.text)
	}
	return v
}

// watch follows the screen. It ignores what the previous launch has left there.
func (h *hookDriver) watch(left view) {
	for now := range agent.Watch(h.run.Life, h.run.Terminal, left, h.readView) {
		h.update(func() { h.view, h.drawn = now, time.Now() })
	}
}

// takeReport is [agent.Driver.StatusReport].
func (h *hookDriver) takeReport(payload string) {
	if report, ok := reporting.Parse(payload); ok && report.ID == "" {
		h.update(func() { h.report = report })
	}
}

// update makes a change to what the agent shows.
func (h *hookDriver) update(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	state, dialog := h.shown(), h.view.dialog
	change()
	if h.shown() != state || h.view.dialog != dialog {
		h.changed = time.Now()
	}
	if h.view.dialog != dialog {
		h.calls.subject = nil
	}
	if state == wire.Blocked && h.shown() != "" && h.shown() != wire.Blocked {
		h.calls.asking = false
	}
	h.review()
}

// The callers of the remaining methods must hold mu.

// shown returns the state that the agent shows, or "" if it shows none.
func (h *hookDriver) shown() wire.State {
	if h.view.state == wire.Blocked {
		return wire.Blocked
	}
	return cmp.Or(h.report.PaneState(), h.view.state)
}

// review works out the state from all that is known.
func (h *hookDriver) review() {
	if h.run.Life.Err() != nil || h.failed {
		return
	}
	shown := h.shown()
	busy := shown == wire.Working || shown == wire.Blocked
	if shown == wire.Working && !h.hooked && h.ready {
		h.beginTurn(h.box.typed())
	}
	if t := h.turn; t != nil {
		t.busy = t.busy || busy
		if !busy && h.isOver() {
			h.endTurn()
		}
	}
	switch {
	// A hook may come after its question has been answered, so it counts only at a screen that no rule knows.
	case shown == wire.Blocked, h.calls.asking && h.view.state == "":
		if h.isDrawn() && !h.answering {
			h.block()
		}
	case h.turn != nil:
		// An agent that looks idle after a question has been denied, and its turn is about to end.
		if h.state != wire.Blocked || shown == wire.Working || shown == "" && h.lasted(h.changed, frameLag) {
			h.tell(wire.Working)
		}
	case !h.ready:
		h.reviewStart()
	case shown == wire.Working: // It runs a command of its own, or has yet to show a prompt to the hook.
		if h.Pending() == nil && h.lasted(h.changed, frameLag) {
			h.tell(wire.Working)
		}
	case shown == wire.Idle, !h.description.State.Has(launchspec.FromScreen):
		h.tell(wire.Idle)
	case h.Pending() == nil && h.lasted(h.changed, idleLag): // Prompts wait at a screen that no rule knows.
		h.tell(wire.Starting)
	}
}

// isDrawn reports whether a question has had its time to show as a dialog that a rule knows.
func (h *hookDriver) isDrawn() bool {
	switch {
	case !h.readsScreen(), h.view.dialog.rule != nil:
		return true
	case h.calls.asking:
		return h.lasted(latest(h.changed, h.calls.askedAt), idleLag)
	default:
		return h.lasted(h.changed, idleLag)
	}
}

// reviewStart makes the agent idle for the first time.
func (h *hookDriver) reviewStart() {
	d := h.description
	looksIdle := h.shown() == wire.Idle && (h.view.state == "" || h.lasted(h.changed, frameLag))
	switch {
	case h.started && looksIdle, h.announced && h.shown() == "" && !d.State.Has(launchspec.FromScreen):
	case looksIdle && (d.Hooks.LateStart || !h.hooked):
		h.pane.HistoryLoaded() // No hook will tell before a prompt, and Prepare has found the conversation.
	case looksIdle && h.lasted(h.changed, startTimeout):
		h.hooked = false
	default:
		if h.state == wire.Blocked && h.lasted(h.changed, frameLag) {
			h.tell(wire.Starting)
		}
		return
	}
	h.ready = true
	h.noteSaved(false)
	h.tell(wire.Idle)
}

// quietSince returns since when the agent has seemed to wait for input in its turn, or zero.
func (h *hookDriver) quietSince() time.Time {
	switch t := h.turn; {
	case h.shown() == wire.Idle:
		return latest(h.changed, t.began)
	case h.shown() == "":
		return t.idleAt
	default:
		return time.Time{}
	}
}

// looksOver reports whether a prompt that comes now begins a new turn, and does not steer the open one.
func (h *hookDriver) looksOver() bool {
	t := h.turn
	return t.end.Outcome != "" || t.failure != "" || !t.idleAt.IsZero() || t.busy && h.shown() == wire.Idle
}

// isOver reports whether the turn of an agent that does not look busy has ended.
func (h *hookDriver) isOver() bool {
	t, since := h.turn, h.quietSince()
	keyPressed := h.run.Terminal.LastKey().After(t.began)
	switch {
	case t.end.Outcome != "":
		return true
	case since.IsZero():
		return false
	case t.failure != "", (keyPressed || !h.hooked) && (t.busy || !t.idleAt.IsZero()):
		return h.lasted(since, idleLag)
	default:
		return h.lasted(latest(since, h.drawn), stallLag)
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// lasted reports whether that much time has passed. If not, it schedules a review for when it will have.
func (h *hookDriver) lasted(since time.Time, span time.Duration) bool {
	left := span - time.Since(since)
	if left <= 0 {
		return true
	}
	if h.alarm != nil {
		h.alarm.Stop()
	}
	// One alarm serves all who wait, since each review asks again.
	h.alarm = time.AfterFunc(min(left, frameLag), func() { h.update(func() {}) })
	return false
}

func (h *hookDriver) tell(state wire.State) {
	if state != h.state {
		h.state, h.asked = state, ""
		h.pane.SetState(state)
	}
}

func (h *hookDriver) block() {
	if h.awaitsRequest(h.view.dialog) && (h.state == wire.Blocked || !h.lasted(h.changed, stallLag)) {
		return
	}
	asked := h.question(h.view.dialog)
	if h.state == wire.Blocked && asked.Fingerprint() == h.asked {
		return
	}
	h.state, h.asked = wire.Blocked, asked.Fingerprint()
	h.pane.Block(agent.Blocked{Text: summary(asked), Choice: !asked.CanAllow()})
}

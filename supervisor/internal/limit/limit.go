// Package limit carries out a profile's on_limit: it waits for a usage limit to reset, or hands the
// conversation to the next profile, and then prompts the agent to go on.
//
// All that it knows of a pane is in [records.Limit]. Each step starts from that and writes to it, so
// a supervisor that takes over goes on where the last one ended.
package limit

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/view"
)

// clockCheck is the longest that a timer runs. Timers stand still while a laptop sleeps, and a limit does not.
const clockCheck = 15 * time.Second

// A Keeper looks after the panes that are at a limit.
type Keeper struct {
	*launch.Launcher
	// Handoff is that of [move.Mover], and Notify tells the person of an event.
	Handoff func(context.Context, access.Caller, records.Record, api.Handoff) (api.Launched, error)
	Notify  func(records.Record, api.EventType)
	// Now is the wall clock.
	Now func() time.Time

	// kept has the ids of the panes that have a goroutine.
	kept sync.Map
}

// Start goes on with what an earlier supervisor has left.
func (k *Keeper) Start() {
	for _, record := range k.Panes.Live() {
		k.keep(record.Pane)
	}
}

// OnReport looks after a pane that has hit a limit.
func (k *Keeper) OnReport(_, after records.Record) { k.keep(after.Pane) }

// keep takes a pane's steps in the background, until none is left.
func (k *Keeper) keep(pane string) {
	life := k.Monitor.Life
	if record, _ := k.Panes.Get(pane); record.Limit.Step == "" || life.Err() != nil {
		return
	}
	if _, busy := k.kept.LoadOrStore(pane, true); busy {
		return
	}
	go func() {
		defer k.keep(pane) // That takes the next step.
		defer k.kept.Delete(pane)
		record, _ := k.Panes.Get(pane)
		ctx, cancel := context.WithTimeout(life, k.step(life, record))
		defer cancel()
		_, _ = k.Panes.Await(ctx, pane, func(now records.Record) bool { // The time may be up instead.
			return now.Status.Seq != record.Status.Seq || now.Limit.Step != record.Limit.Step ||
				isReady(now) != isReady(record)
		})
	}()
}

// isReady is false while the pane's host is away, or a move is under way or to be recovered.
func isReady(r records.Record) bool { return !r.Unreachable && r.Moving == nil }

// step does what is due, and returns how long the next step can wait if the pane does not change.
func (k *Keeper) step(ctx context.Context, r records.Record) (pause time.Duration) {
	left := r.Limit.Until.Sub(k.Now().Round(0))
	switch step := r.Limit.Step; {
	case step == "":
	case !isReady(r):
		return clockCheck
	case step == api.LimitHit:
		k.decide(ctx, r)
	case left > 0:
		return min(left, clockCheck)
	case step == api.LimitRetrying:
		k.giveUp(ctx, r)
	case r.Status.AsksAtLimit(): // The dialog has followed the turn, and the settings have the answer.
		_, _ = k.Monitor.Sidecar(r.Pane).Interrupt(ctx) // If the dialog stays, this is tried again.
		return clockCheck
	case r.Status.State != sidecar.Idle || r.Status.Suspended: // The person may have a dialog open.
		return clockCheck
	case step == api.LimitWaiting:
		k.endWait(ctx, r)
	case step == api.LimitSwitching:
		k.tryNext(ctx, r)
	case step == api.LimitPrompting:
		k.prompt(ctx, r)
	}
	return 0
}

// advance writes a pane's next step, and reports false if the person or the agent has acted since it was as in r.
func (k *Keeper) advance(r *records.Record, next records.Limit) bool {
	now, ok := k.Panes.AdvanceLimit(*r, next)
	if ok {
		*r = now
	}
	return ok
}

// end leaves the pane to the person, and tells them.
func (k *Keeper) end(ctx context.Context, r records.Record, next records.Limit) {
	next.Step, next.Until, next.To = "", time.Time{}, ""
	if k.advance(&r, next) {
		k.tell(ctx, r)
	}
}

// tell says that a pane has stopped at its limit, unless its agent still works.
func (k *Keeper) tell(ctx context.Context, r records.Record) {
	switch r.Status.State {
	case sidecar.Working:
		return
	case sidecar.Blocked:
		k.Notify(r, api.EventBlocked)
	default:
		k.Notify(r, api.EventFailed)
	}
	k.announce(ctx, r)
}

// announce shows a pane's notes in its chat, and keeps an agent that waits from being stopped as idle.
func (k *Keeper) announce(ctx context.Context, r records.Record) {
	announcement := sidecar.Announcement{Lines: view.Limit(r).Lines(), KeepUntil: r.Limit.Until}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_ = k.Monitor.Sidecar(r.Pane).Announce(ctx, announcement) // An older sidecar has no such call.
}

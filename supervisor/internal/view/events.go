package view

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/monitor"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/records"
)

// eventBacklog is how far a listener may fall behind. Past it the stream ends, so
// that a gap is never silent.
const eventBacklog = 4 * panes.MostLive

// A change is what happened to a pane at one moment, before it is fitted to a caller.
type change struct {
	time   time.Time
	types  []api.EventType
	record records.Record
	// onlyID is set if the record has just an id, which the listener itself has named.
	onlyID bool
}

func changeNow(record records.Record, types ...api.EventType) change {
	return change{time: time.Now(), types: types, record: record}
}

// Events sends a caller the events that it has missed, then one for each live pane,
// and then the new ones as they come. Each call of send has the events of one change,
// but for one call with none, which marks the start of the new ones. Events returns
// when send reports false, the caller falls too far behind, or ctx ends.
func Events(
	ctx context.Context, m *monitor.Monitor, c access.Caller, heard protocol.Heard, send func([]api.Event) bool,
) {
	queue, overflowed := make(chan change, eventBacklog), false
	var begun []records.Record
	defer m.Panes.Listen(func(all []records.Record) {
		begun = slices.DeleteFunc(all, func(r records.Record) bool { return !hasBegun(r) })
	}, func(before, after records.Record) {
		types := eventTypes(before, after)
		if after.Pane == "" && !before.Live() {
			types, after = []api.EventType{api.EventRemoved}, before
		}
		// The last supervisor may have sent more than it had written down.
		last := heard.Panes[after.Pane]
		sent := last.SidecarPID == after.Launch.SidecarPID &&
			before.Status.Seq < after.Status.Seq && after.Status.Seq <= last.Seq
		if len(types) == 0 || sent || overflowed {
			return
		}
		if !wait.Offer(queue, changeNow(after, types...)) {
			overflowed = true
			close(queue)
		}
	})()

	tell := func(what change) bool {
		c = c.InCurrentTab(m.Panes)
		if ctx.Err() != nil || !c.Sees(what.record) && !what.onlyID || len(what.types) == 0 {
			return true
		}
		pane, events := Pane(m.Panes, c, what.record), []api.Event{}
		for _, kind := range what.types {
			events = append(events, api.Event{Time: what.time, Type: kind, Seq: what.record.Status.Seq, Pane: pane})
		}
		return send(events)
	}
	for _, what := range missed(ctx, m, heard, begun) {
		tell(what)
	}
	for _, record := range begun {
		if record.Live() {
			tell(changeNow(record, api.EventPresent))
		}
	}
	for listens := send(nil); listens; {
		select {
		case what, ok := <-queue:
			listens = ok && tell(what)
		case <-ctx.Done():
			return
		}
	}
}

// eventTypes names what differs between two records of a pane. A launch counts
// from when its program exists, so one that fails makes no event.
func eventTypes(before, after records.Record) (types []api.EventType) {
	was, is := before.Status, after.Status
	switch {
	case after.Pane == "", after.Live() && is.Seq == 0, before.Live() && was.Seq == 0 && !after.Live():
		return nil
	case is.PID != was.PID && is.PID != 0 && after.Live():
		return []api.EventType{api.EventLaunched}
	}
	add := func(kind api.EventType, happened bool) {
		if happened {
			types = append(types, kind)
		}
	}
	add(api.EventConversation, is.Conversation.ID != was.Conversation.ID)
	add(api.EventPrompted, is.Prompt != was.Prompt && is.Prompt != "")
	add(api.EventAttached, is.Clients > was.Clients)
	add(api.EventDetached, is.Clients < was.Clients)
	add(api.EventState,
		is.State != was.State || is.Question != was.Question || is.Asked != was.Asked ||
			(is.Retrying == nil) != (was.Retrying == nil))
	add(api.EventUnreachable, after.Unreachable && !before.Unreachable)
	add(api.EventReachable, before.Unreachable && !after.Unreachable)
	add(api.EventRenamed, after.Name != before.Name)
	add(api.EventMoved, after.Tab != before.Tab || after.InWindow() && after.Shown.Slot != before.Shown.Slot)
	add(api.EventUnseen, after.Unseen != before.Unseen && is.Seq == was.Seq)
	add(api.EventLimit, after.Limit.Step != before.Limit.Step && is.Seq == was.Seq)
	add(api.EventQueue, !before.Queue.LooksLike(after.Queue))
	add(api.EventGit, !after.Git.Same(before.Git))
	return types
}

// missed returns what has happened since a listener last heard from an earlier
// supervisor. A supervisor keeps no history, so it comes from the sidecars.
func missed(ctx context.Context, m *monitor.Monitor, heard protocol.Heard, all []records.Record) []change {
	if heard.Time.IsZero() {
		return nil
	}
	byPane := make([][]change, len(all))
	var replays sync.WaitGroup
	for i, record := range all {
		last, known := heard.Panes[record.Pane]
		if record.Live() {
			replays.Go(func() { byPane[i] = replay(ctx, m, record, last) })
		} else if known || record.Used.After(heard.Time) { // Its earlier statuses have ended with its sidecar.
			byPane[i] = []change{changeNow(record, api.EventState)}
		}
	}
	replays.Wait()
	changes := slices.Concat(byPane...)
	for pane := range heard.Panes {
		if _, ok := m.Panes.Get(pane); !ok {
			gone := records.Record{Pane: pane, Status: sidecar.Status{State: sidecar.Exited}}
			changes = append(changes,
				change{time.Now(), []api.EventType{api.EventState, api.EventRemoved}, gone, true})
		}
	}
	return changes
}

// replay returns a live pane's changes after the last one that was heard.
func replay(ctx context.Context, m *monitor.Monitor, record records.Record, last protocol.HeardOf) (changes []change) {
	if last.SidecarPID != record.Launch.SidecarPID {
		last.Seq = 0 // Each sidecar counts from 1.
	}
	statuses, before := m.Statuses(ctx, record, last.Seq), record
	before.Status = statuses[0]
	if last.Seq == 0 { // The replay opens with the launch.
		before.Status.PID = 0
		statuses = statuses[max(slices.IndexFunc(statuses, func(s sidecar.Status) bool { return s.PID != 0 }), 0):]
	}
	for _, status := range statuses {
		record.Status = status
		changes = append(changes, changeNow(record, eventTypes(before, record)...))
		before = record
	}
	return changes
}

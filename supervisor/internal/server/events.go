package server

import (
	"bytes"
	"encoding/json"
	"net/http"
	"time"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/records"
)

// eventBacklog is how far a listener may fall behind. Past it the stream ends,
// so that a gap is never silent.
const eventBacklog = 4 * mostPanes

// A happening is an event before it is fitted to whoever hears it.
type happening struct {
	time   time.Time
	kinds  []api.EventType
	record records.Record
}

// isOnlyAnID is true of the news that a pane which the listener has named is gone.
func (h happening) isOnlyAnID() bool { return h.record.Dir == "" && h.record.Created.IsZero() }

func (s *server) events(w http.ResponseWriter, request *http.Request, c caller, _ records.Record) error {
	var heard protocol.Heard
	if after := request.URL.Query().Get("after"); after != "" && json.Unmarshal([]byte(after), &heard) != nil {
		return api.Errorf(api.Invalid, "after is unreadable")
	}
	queue, overflowed := make(chan happening, eventBacklog), false
	var all []records.Record
	defer s.panes.listen(func() {
		all = s.panes.whereLocked(hasBegun)
	}, func(before, after records.Record) {
		kinds := changes(before, after)
		if after.Pane == "" && !before.Live() {
			kinds, after = []api.EventType{api.EventRemoved}, before
		}
		// The last supervisor may have told of more than it had written down.
		last := heard.Panes[after.Pane]
		told := last.SidecarPID == after.Launch.SidecarPID && before.Status.Seq < after.Status.Seq && after.Status.Seq <= last.Seq
		if len(kinds) == 0 || told || overflowed {
			return
		}
		select {
		case queue <- happening{time.Now(), kinds, after}:
		default:
			overflowed = true
			close(queue)
		}
	})()

	// The events of one change go in one write, so a listener has all or none.
	tell := func(h happening) {
		if now, ok := s.panes.get(c.Pane); ok { // The person may have moved it.
			c.Tab = now.Tab
		}
		if request.Context().Err() != nil || !c.sees(h.record) && !h.isOnlyAnID() {
			return
		}
		var lines bytes.Buffer
		for _, kind := range h.kinds {
			_ = json.NewEncoder(&lines).Encode(api.Event{Time: h.time, Type: kind, Seq: h.record.Status.Seq, Pane: s.view(c, h.record)})
		}
		_, _ = lines.WriteTo(w)
	}
	for _, h := range s.missed(request.Context(), heard, all) {
		tell(h)
	}
	for _, record := range all {
		if record.Live() {
			tell(happening{time.Now(), []api.EventType{api.EventPresent}, record})
		}
	}
	for stream := http.NewResponseController(w); stream.Flush() == nil; {
		select {
		case h, ok := <-queue:
			if !ok {
				return nil
			}
			tell(h)
		case <-request.Context().Done():
			return nil
		}
	}
	return nil
}

// changes names what differs between two records of a pane. A launch counts
// from when its program exists, so one that fails makes no event.
func changes(before, after records.Record) (kinds []api.EventType) {
	was, is := before.Status, after.Status
	switch {
	case after.Pane == "", after.Live() && is.Seq == 0, before.Live() && was.Seq == 0 && !after.Live():
		return nil
	case is.PID != was.PID && is.PID != 0 && after.Live():
		return []api.EventType{api.EventLaunched}
	}
	for _, change := range []struct {
		kind     api.EventType
		happened bool
	}{
		{api.EventConversation, is.Conversation.ID != was.Conversation.ID},
		{api.EventPrompted, is.Prompt != was.Prompt && is.Prompt != ""},
		{api.EventAttached, is.Clients > was.Clients},
		{api.EventDetached, is.Clients < was.Clients},
		{api.EventState, is.State != was.State || is.Question != was.Question || (is.Retrying == nil) != (was.Retrying == nil)},
		{api.EventUnreachable, after.Unreachable && !before.Unreachable},
		{api.EventReachable, before.Unreachable && !after.Unreachable},
		{api.EventRenamed, after.Name != before.Name},
		{api.EventMoved, after.Tab != before.Tab || after.Shown.Pane != before.Shown.Pane && after.Shown.Pane != ""},
		{api.EventUnseen, after.Unseen != before.Unseen && is.Seq == was.Seq},
	} {
		if change.happened {
			kinds = append(kinds, change.kind)
		}
	}
	return kinds
}

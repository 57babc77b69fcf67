package server

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

// eventBacklog is how far a listener may fall behind. Past it the stream ends,
// so that a gap is never silent.
const eventBacklog = 4 * mostPanes

func (s *server) events(w http.ResponseWriter, request *http.Request, c caller, _ records.Record) error {
	type change struct {
		time   time.Time
		kind   api.EventType
		record records.Record
	}
	queue, overflowed := make(chan change, eventBacklog), false
	tell := func(kind api.EventType, record records.Record) {
		if !overflowed {
			select {
			case queue <- change{time.Now(), kind, record}:
			default:
				overflowed = true
				close(queue)
			}
		}
	}
	defer s.panes.listen(func(all []records.Record) {
		for _, record := range all {
			if record.Live() && record.Status.Seq > 0 {
				tell(api.EventPresent, record)
			}
		}
	}, func(before, after records.Record) {
		if after.Pane == "" && !before.Live() {
			tell(api.EventRemoved, before)
		}
		for _, kind := range changes(before, after) {
			tell(kind, after)
		}
	})()

	encoder, stream := json.NewEncoder(w), http.NewResponseController(w)
	for stream.Flush() == nil {
		select {
		case change, ok := <-queue:
			if !ok {
				return nil
			}
			_ = encoder.Encode(api.Event{Time: change.time, Type: change.kind, Pane: s.view(c, change.record)})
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
		{api.EventAttached, is.Clients > was.Clients},
		{api.EventDetached, is.Clients < was.Clients},
		{api.EventState, is.State != was.State || is.Question != was.Question},
		{api.EventRenamed, after.Name != before.Name},
	} {
		if change.happened {
			kinds = append(kinds, change.kind)
		}
	}
	return kinds
}

package server

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/records"
)

// A supervisor keeps no history. What a client missed between two of them comes
// from the sidecars' journals.

// replayPatience is how long a frozen sidecar may hold up a replay.
const replayPatience = 2 * time.Second

// journal returns a live pane's statuses, from the numbered one to the record's.
func (s *server) journal(ctx context.Context, record records.Record, from uint64) (statuses []sidecar.Status) {
	if record.Live() && from < record.Status.Seq {
		ctx, cancel := context.WithTimeout(ctx, replayPatience)
		defer cancel()
		_ = s.sidecar(record.Pane).Watch(ctx, max(from, 1)-1, func(status sidecar.Status) {
			if status.Seq < record.Status.Seq {
				statuses = append(statuses, status)
			} else {
				cancel()
			}
		})
	}
	return append(statuses, record.Status)
}

// missed returns what has happened since a listener last heard, pane by pane.
func (s *server) missed(ctx context.Context, heard protocol.Heard, all []records.Record) []happening {
	if heard.Time.IsZero() {
		return nil
	}
	missed := make([][]happening, len(all))
	var replays sync.WaitGroup
	for i, record := range all {
		last, known := heard.Panes[record.Pane]
		switch {
		case record.Live():
			replays.Go(func() { missed[i] = s.replay(ctx, record, last) })
		case known || record.Used.After(heard.Time): // Its journal has ended with it.
			missed[i] = []happening{{time.Now(), []api.EventType{api.EventState}, record}}
		}
	}
	replays.Wait()
	for pane := range heard.Panes {
		if _, ok := s.panes.get(pane); !ok {
			gone := records.Record{Pane: pane, Status: sidecar.Status{State: sidecar.Exited}}
			missed = append(missed, []happening{{time.Now(), []api.EventType{api.EventState, api.EventRemoved}, gone}})
		}
	}
	return slices.Concat(missed...)
}

func (s *server) replay(ctx context.Context, record records.Record, last protocol.HeardOf) (missed []happening) {
	if last.SidecarPID != record.Launch.SidecarPID {
		last.Seq = 0 // Each sidecar counts from 1.
	}
	statuses, before := s.journal(ctx, record, last.Seq), record
	if before.Status = statuses[0]; last.Seq == 0 {
		before.Status.PID = 0
		statuses = statuses[max(slices.IndexFunc(statuses, func(s sidecar.Status) bool { return s.PID != 0 }), 0):]
	}
	for _, status := range statuses {
		record.Status = status
		missed = append(missed, happening{time.Now(), changes(before, record), record})
		before = record
	}
	return missed
}

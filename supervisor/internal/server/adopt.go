package server

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

const (
	// adoptPatience is how long one frozen sidecar may hold up the start.
	adoptPatience = 500 * time.Millisecond
	// recordPatience is how long a record may take to catch up with one that has
	// answered, or has died: the clean-up after that waits for its processes.
	recordPatience = 10 * time.Second
)

// adopt dials the sidecar of every pane that was live, all at once, and returns
// when the records are up to date.
func (s *server) adopt() {
	ctx, cancel := context.WithTimeout(s.life, adoptPatience)
	defer cancel()
	patient, cancel := context.WithTimeout(s.life, recordPatience)
	defer cancel()
	s.releaseStrays(ctx)
	var adoptions sync.WaitGroup
	for _, record := range s.panes.live() {
		go s.follow(record.Pane)
		adoptions.Go(func() {
			status, err := s.sidecar(record.Pane).Status(ctx)
			if machine.NothingListens(err) && record.Host == "" {
				// After a reboot, restore must find every pane buried.
				_, _ = s.panes.awaitExit(patient, record.Pane)
				return
			}
			if err != nil {
				_, _ = s.panes.await(ctx, record.Pane, func(r records.Record) bool { return r.Unreachable })
				return
			}
			// The record may have this status already, less what is never stored.
			_, _ = s.panes.change(record.Pane, func(r *records.Record) {
				if r.Status.Seq == status.Seq {
					r.Status = r.Status.WithUnstored(status)
				}
			})
			_, _ = s.panes.await(patient, record.Pane, func(r records.Record) bool { return r.Status.Seq >= status.Seq || r.Unreachable })
		})
	}
	// A launch that was cut short before its record may have left a sidecar.
	for _, record := range s.panes.where(func(r *records.Record) bool { return !r.Live() && r.Host == "" }) {
		_, _ = s.sidecar(record.Pane).Stop(ctx)
	}
	adoptions.Wait()
	// Every turn is taken before the first recovery asks for another's.
	for _, record := range s.panes.where(unfinished) {
		if record.Host != "" {
			go s.recoverHosted(s.link(record.Host), record.Pane)
		} else {
			finish := s.recovery(record.Pane)
			defer func() { go finish() }()
		}
	}
}

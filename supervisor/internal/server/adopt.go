package server

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

const (
	// adoptPatience is how long one frozen sidecar may hold up the start.
	adoptPatience = 500 * time.Millisecond
	redialPause   = 50 * time.Millisecond
	// keepExited is how long an exited pane stays resumable by its id.
	keepExited = 30 * 24 * time.Hour
	// keepScreens is how many exited panes keep their last screen. Screens may
	// show secrets, so they are kept in memory only.
	keepScreens = 32
)

func (s *server) sidecar(pane string) sidecar.Client {
	return sidecar.Client{Socket: s.home.PaneSocket(pane)}
}

// adopt dials the sidecar of every pane that was live, all at once, and returns
// when the records are up to date.
func (s *server) adopt() {
	ctx, cancel := context.WithTimeout(s.life, adoptPatience)
	defer cancel()
	var adoptions sync.WaitGroup
	for _, record := range s.panes.live() {
		go s.follow(record.Pane)
		adoptions.Go(func() {
			status, err := s.sidecar(record.Pane).Status(ctx)
			if err != nil {
				status.Seq = ^uint64(0) // Only its exit will do.
			}
			_, _ = s.panes.caughtUp(ctx, record.Pane, status)
		})
	}
	adoptions.Wait()
	for _, record := range s.panes.all() {
		if record.Moving != nil {
			s.recoverMove(record.Pane)
		}
	}
}

// follow applies a sidecar's reports until its program has exited. A sidecar
// is dead only when nothing listens on its socket; a pid proves nothing.
func (s *server) follow(pane string) {
	for {
		record, _ := s.panes.get(pane)
		// This outlasts s.life, so that a move in progress can finish during a shutdown.
		err := s.sidecar(pane).Watch(context.Background(), record.Status.Seq, func(status sidecar.Status) { s.apply(pane, status) })
		switch {
		case err == nil:
			return
		case errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, fs.ErrNotExist):
			s.bury(pane)
			return
		}
		time.Sleep(redialPause)
	}
}

// bury ends a pane whose sidecar ended unseen.
func (s *server) bury(pane string) {
	record, _ := s.panes.get(pane)
	status, saved := sidecar.Bury(s.home, pane, record.Launch.Mark)
	if status.State != sidecar.Exited {
		s.log.Warn("pane.sidecar_lost", "pane", pane)
		conversation := record.Status.Conversation
		if saved && status.Seq >= record.Status.Seq {
			conversation = status.Conversation
		}
		status = sidecar.Status{State: sidecar.Exited, Since: time.Now(), Conversation: conversation}
	}
	s.apply(pane, status)
}

func (s *server) apply(pane string, status sidecar.Status) {
	_, _ = s.panes.update(pane, func(record *records.Record) {
		if status.Clients > record.Status.Clients {
			record.Used = time.Now()
		}
		// A conversation that changes under a running agent was left from inside it.
		if was := record.Status; was.Conversation.Saved && was.Conversation.ID != status.Conversation.ID && was.PID != 0 && was.PID == status.PID {
			record.Lineage = record.Lineage.With("left", was.Conversation, record.Dir)
			record.Lineage.Undone = nil
		}
		if record.Status = status; !record.Live() {
			record.Launch.TokenHash = ""
		}
	})
	if status.State != sidecar.Exited {
		return
	}
	if status.ExitCode != nil {
		s.log.Info("pane.exited", "pane", pane, "exit_code", *status.ExitCode)
	}
	shown := slices.DeleteFunc(s.panes.all(), func(r records.Record) bool { return r.Status.LastScreen == nil })
	if len(shown) > keepScreens {
		oldest := slices.MinFunc(shown, func(a, b records.Record) int { return a.Status.Since.Compare(b.Status.Since) })
		_, _ = s.panes.update(oldest.Pane, func(record *records.Record) { record.Status.LastScreen = nil })
	}
}

// prune removes, now and once a day, long-exited panes and unused copies of berth.
func (s *server) prune() {
	for {
		inUse := []string{s.binary}
		for _, record := range s.panes.all() {
			if record.Live() {
				inUse = append(inUse, record.Launch.Binary)
			} else if time.Since(record.Status.Since) > keepExited && len(record.Worktrees) == 0 {
				_, _ = s.remove(s.life, caller{}, record, api.Origin{})
			}
		}
		if err := s.home.PruneBuilds(inUse); err != nil {
			s.log.Warn("supervisor.prune_failed", "error", err)
		}
		select {
		case <-time.After(24 * time.Hour):
		case <-s.life.Done():
			return
		}
	}
}

package server

import (
	"context"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

const redialPause = 50 * time.Millisecond

func (s *server) sidecar(pane string) sidecar.Client {
	return sidecar.Client{Socket: s.home.PaneSocket(pane)}
}

// follow applies a sidecar's reports until its program has exited.
func (s *server) follow(pane string) {
	if record, _ := s.panes.get(pane); record.Host != "" {
		s.followHosted(s.link(record.Host), pane)
		return
	}
	for {
		record, _ := s.panes.get(pane)
		// This outlasts s.life, so that a move in progress can finish during a shutdown.
		err := s.sidecar(pane).Watch(context.Background(), record.Status.Seq, func(status sidecar.Status) { s.apply(pane, status) })
		if err == nil {
			return
		}
		if machine.NothingListens(err) {
			if fate, ok := s.inquire(s.link(""), pane); !ok || !fate.Runs {
				s.bury(pane, fate)
				return
			}
		}
		time.Sleep(redialPause)
	}
}

// bury ends a pane whose sidecar ended unseen.
func (s *server) bury(pane string, fate machine.Fate) {
	record, _ := s.panes.get(pane)
	status := fate.Status
	if status.State != sidecar.Exited {
		s.log.Warn("pane.sidecar_lost", "pane", pane)
		last := record.Status
		if fate.Known && status.Seq >= last.Seq {
			last = status
		}
		status = sidecar.Status{State: sidecar.Exited, Since: time.Now(), Conversation: last.Conversation, LastTurn: last.LastTurn, Cut: true}
		status.Dir, status.Warning = last.Dir, fate.Status.Warning
		if last.InTurn || last.State == sidecar.Working { // An older sidecar has only the state.
			status.Outcome = sidecar.Cut
		}
	}
	s.apply(pane, status)
}

func (s *server) apply(pane string, status sidecar.Status) {
	_, _ = s.panes.update(pane, func(record *records.Record) {
		kind := news(record.Status, status)
		if status.Clients > record.Status.Clients {
			record.Used = time.Now()
		}
		// A conversation that changes under a running agent was left from inside it.
		if was := record.Status; was.Conversation.Saved && was.Conversation.ID != status.Conversation.ID && was.PID != 0 && was.PID == status.PID {
			record.Lineage = record.Lineage.With("left", was.Conversation, record.Dir)
			record.Lineage.Undone = nil
		}
		if status.Rested.IsZero() && status.Conversation.ID == "" { // Its sidecar has launched nothing yet.
			status.Conversation, status.LastTurn = record.Status.Conversation, record.Status.LastTurn
		}
		record.Unseen = unseen(*record, status)
		if record.Status = status; !record.Live() {
			record.Launch.TokenHash, record.Unreachable = "", false
		}
		if kind != "" {
			go s.notify(*record, kind)
		}
	})
	if status.State != sidecar.Exited {
		return
	}
	if status.ExitCode != nil {
		s.log.Info("pane.exited", "pane", pane, "exit_code", *status.ExitCode)
	}
	s.trimExited()
}

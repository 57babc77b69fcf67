package server

import (
	"errors"
	"os"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

var errHalfMade = errors.New("the supervisor ended in the middle of a move")

// recoverMove deals with a move that the last supervisor did not see through.
// If the next agent has started, the move stands; otherwise all is put back. It
// takes the pane's turn at once, and does the rest in the background.
func (s *server) recoverMove(pane string) {
	record, release, err := s.panes.take(s.life, pane)
	if err != nil {
		return
	}
	m := &move{server: s, ctx: s.life, record: record, moving: true, release: release}
	go func() {
		defer m.done()
		intent := *record.Moving
		if record.Live() && record.Status.PID == intent.PID {
			// The agent may be on its way out. If it was never asked, it is left alone.
			m.record, _ = s.panes.await(m.ctx, pane, func(r records.Record) bool { return r.Status.PID == 0 || r.Status.State != sidecar.Starting })
		}
		if status := m.record.Status; status.Conversation.ID != intent.Conversation || m.record.Live() && status.PID != 0 {
			return
		}
		s.log.Warn("pane.move_recovered", "pane", pane, "outcome", m.putBack(intent))
	}()
}

func (m *move) putBack(intent records.Move) (err error) {
	m.halted = m.record.Live()
	m.record, err = m.panes.update(m.record.Pane, func(r *records.Record) { r.Dir, r.Lane, r.Lineage = intent.Dir, intent.Lane, intent.Lineage })
	if err != nil {
		return err
	}
	// An exited pane has no environment left, and needs only git.
	given := api.Origin{Environ: launchspec.Environ{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + os.TempDir()}}
	if m.from, err = m.originFor(m.ctx, caller{}, m.record, given); err != nil {
		return err
	}
	cause := errHalfMade
	if past, err := m.past(); err == nil {
		past.Discard(intent.Made)
		if intent.Files != "" {
			cause = errors.Join(cause, m.restoreFiles(past, intent.Files))
		}
	}
	return m.back(cause)
}

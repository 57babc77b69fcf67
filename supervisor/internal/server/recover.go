package server

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/records"
)

// A launch or a move is made at the moment that its program starts. Recovery
// finds out whether that came, and then does the rest, or takes back what was
// done. Each step can be done twice, since recovery can be cut short too.

var errHalfMade = errors.New("the supervisor ended in the middle of a move")

// unfinished reports whether a pane, whose turn nobody has, was left in the
// middle of a launch or a move.
func unfinished(r *records.Record) bool {
	return r.Moving != nil || r.Opening || r.Live() && r.Status.PID == 0
}

// recovery takes a pane's turn, and returns what recovers it and gives that back.
func (s *server) recovery(pane string) (finish func()) {
	record, release, err := s.panes.take(s.life, pane)
	if err != nil {
		return func() {}
	}
	if !unfinished(&record) {
		return release
	}
	// In a shutdown it is cut short as by a crash, with the intent still there.
	m := &move{server: s, ctx: context.WithoutCancel(s.life), record: record, moving: record.Moving != nil, release: release}
	return func() {
		defer m.done()
		if outcome := m.recover(); outcome != nil {
			s.log.Warn("pane.move_recovered", "pane", pane, "outcome", outcome)
		}
	}
}

// recover returns what came of taking something back, or nil if nothing was.
func (m *move) recover() (err error) {
	if m.cut = !m.settle(); m.cut {
		return nil
	}
	// A sidecar that waits for a spec ends, unless it was halted and is to be put back.
	status := m.record.Status
	vacant := m.record.Live() && status.PID == 0 && (status.Rested.IsZero() || !m.moving)
	if vacant {
		if m.record, err = m.stopSidecar(m.ctx, m.record); err != nil {
			m.cut = hosts.IsUnreachable(err)
			return err
		}
	}
	if m.record.Opening {
		// A plain command whose sidecar has died may have run, and nothing tells.
		nothingRan := m.record.IsAgent() && status.Conversation.ID == "" || vacant || m.record.Launch.Mark == ""
		if !m.record.Live() && nothingRan {
			cause := m.dropWorktree(firstWorktreeID(m.record), errors.New("the pane was never opened"))
			if m.cut {
				return cause
			}
			return errors.Join(cause, m.panes.remove(m.record.Pane))
		}
		m.record, _ = m.panes.update(m.record.Pane, func(r *records.Record) { r.Opening = false })
	}
	if !m.moving {
		return nil
	}

	intent := *m.record.Moving
	m.halted = m.record.Live() && status.PID == 0
	heir, inherited := m.heir(intent)
	switch {
	case intent.Beside && inherited:
		m.noteFork(heir)
	case intent.Beside:
		return m.takeBack(intent)
	case inherited && (m.halted || !m.record.Live()):
		m.leaveFor(api.Launched{Pane: m.view(caller{}, heir)})
	case m.halted, !m.record.Live() && status.Conversation.ID == intent.Conversation:
		return m.takeBack(intent)
	case intent.Worktree != "" && m.record.Live() && status.PID == intent.PID:
		return m.takeBack(intent) // The worktree was being made, and the agent has run on.
	}
	return nil
}

// dropWorktree takes back the worktree of a launch that never came about. No
// environment is left of that launch.
func (m *move) dropWorktree(id string, cause error) error {
	link := m.link(m.record.Host)
	err := m.discardWorktree(site{link: link}, m.record.Pane, id, cause)
	m.cut = m.cut || hosts.IsUnreachable(err) && link.Dropped(m.ctx)
	return err
}

// settle waits until the sidecar has done all that the last supervisor asked of
// it, and the record says so. It reports false if the sidecar is out of reach.
func (m *move) settle() bool {
	if !m.record.Live() {
		return true
	}
	status, err := m.sidecar(m.record.Pane).Settle(m.ctx)
	_, older := errors.AsType[*sidecar.Error](err)
	if err != nil && !older {
		record, exited := m.exited(m.ctx, m.record.Pane, err)
		m.record = record
		return exited
	}
	m.record, _ = m.panes.await(m.ctx, m.record.Pane, func(r records.Record) bool {
		// An older sidecar shows only that an agent is on its way in or out.
		return r.Status.Seq >= status.Seq && (!older || r.Status.PID == 0 || r.Status.State != sidecar.Starting)
	})
	return true
}

// heir returns the pane that a move was to launch, if that has come about.
func (m *move) heir(intent records.Move) (records.Record, bool) {
	m.recovery(intent.To)()
	heir, ok := m.panes.get(intent.To)
	return heir, ok && (intent.New || heir.IsAgent() && heir.Status.Conversation.ID == intent.Conversation)
}

// takeBack puts the record, the files and the program back as they were.
func (m *move) takeBack(intent records.Move) (err error) {
	m.record, err = m.panes.update(m.record.Pane, func(r *records.Record) {
		r.Dir, r.Lane, r.Lineage = intent.Dir, intent.Lane, intent.Lineage
		if intent.Worktree != "" {
			r.Worktrees = intent.Worktrees
		}
		if was := intent.Was; was != nil {
			r.Profile, r.Command, r.Args, r.Name, r.Worktrees = was.Profile, was.Command, was.Args, was.Name, was.Worktrees
			r.Launch.Kind, r.Launch.Lane, r.Launch.Settings = was.Launch.Kind, was.Launch.Lane, was.Launch.Settings
		}
	})
	if err != nil {
		return err
	}
	// An exited pane has no environment left, and needs only git.
	path := "/usr/local/bin:/usr/bin:/bin"
	if intent.Git != "" {
		path = filepath.Dir(intent.Git) + ":" + path
	}
	given := api.Origin{Environ: launchspec.Environ{"PATH=" + path, "HOME=" + os.TempDir()}}
	if m.record.Host != "" {
		given.Environ, _, err = m.localTo(m.ctx, m.record)
	}
	if err == nil {
		m.from, err = m.originFor(m.ctx, caller{}, m.record, given)
	}
	if errors.Is(err, sidecar.ErrGone) && m.record.Host == "" { // It has just died too.
		m.record, _ = m.panes.awaitExit(m.ctx, m.record.Pane)
		m.halted = false
		m.from, err = m.originFor(m.ctx, caller{}, m.record, given)
	}
	if err != nil {
		m.cut = hosts.IsUnreachable(m.unlessCut(m.ctx, m.record, err))
		return err
	}
	cause := errHalfMade
	if past, err := m.pastOf(m.ctx, m.record, m.record.Dir, m.from); err == nil {
		past.Discard(intent.Made)
		if intent.Files != "" {
			cause = errors.Join(cause, past.RollBack(m.ctx, intent.Files, m.record.Pane))
		}
	}
	if intent.Worktree != "" {
		cause = m.dropWorktree(intent.Worktree, cause)
	}
	return m.back(cause)
}

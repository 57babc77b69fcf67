package server

import (
	"slices"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

const (
	// keepExited is how long an exited pane stays resumable by its id.
	keepExited = 30 * 24 * time.Hour
	// keepSpent is how many are kept that have no conversation and no worktree.
	keepSpent = 200
	// keepScreens is how many exited panes keep their last screen. Screens may
	// show secrets, so they are kept in memory only.
	keepScreens = 32
)

// trimExited drops the oldest screen and the oldest spent panes past their limits.
func (s *server) trimExited() {
	shown := s.panes.where(func(r *records.Record) bool { return r.Status.LastScreen != nil })
	if len(shown) > keepScreens {
		oldest := slices.MinFunc(shown, func(a, b records.Record) int { return a.Status.Since.Compare(b.Status.Since) })
		_, _ = s.panes.update(oldest.Pane, func(record *records.Record) { record.Status.LastScreen = nil })
	}
	if spent := s.panes.where(isSpent); len(spent) > keepSpent {
		slices.SortFunc(spent, func(a, b records.Record) int { return b.Status.Since.Compare(a.Status.Since) })
		for _, record := range spent[keepSpent:] {
			go func() { _, _ = s.remove(s.life, caller{}, record, api.Remove{}) }()
		}
	}
}

// isSpent reports whether a pane has ended with nothing to go on with.
func isSpent(r *records.Record) bool {
	return r.Status.ExitCode != nil && !r.Status.Cut && !r.Status.Conversation.Saved && len(r.Lineage.Branches)+len(r.Worktrees) == 0 && !r.Salvaged()
}

// prune removes, now and once a day, long-exited panes, the files that were kept of
// removed ones, and unused copies of berth.
// A pane that waits for restore stays, however long the machine was off.
func (s *server) prune() {
	for {
		inUse := append(s.relayBuilds(), s.binary)
		for _, record := range s.panes.all() {
			if record.Live() {
				inUse = append(inUse, record.Launch.Binary)
			} else if time.Since(record.Status.Since) > keepExited && !record.Status.Cut && len(record.Worktrees) == 0 {
				_, _ = s.remove(s.life, caller{}, record, api.Remove{})
			}
		}
		s.panes.store.PruneFolders()
		if err := sidecar.PruneRemoved(s.home); err != nil {
			s.log.Warn("supervisor.prune_failed", "error", err)
		}
		if s.panes.knowsAll() {
			if err := s.home.PruneBuilds(inUse); err != nil {
				s.log.Warn("supervisor.prune_failed", "error", err)
			}
		}
		select {
		case <-time.After(24 * time.Hour):
		case <-s.life.Done():
			return
		}
	}
}

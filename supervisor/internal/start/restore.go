package start

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/view"
)

// Restore launches again the panes that a shutdown or a crash has ended. Then it lays
// out all those that a window showed last, and that no terminal shows now.
func (s *Starter) Restore(ctx context.Context, c access.Caller, request api.Restore) ([]api.Restored, error) {
	if c.IsGuest() {
		return nil, api.Errorf(api.Denied,
			"panes are restored from the machine that supervises them, not from the host %s", c.Host)
	}
	from, err := s.OriginOf(ctx, c, request.Origin)
	if err != nil {
		return nil, err
	}
	s.restoring.Lock()
	defer s.restoring.Unlock()
	s.Layouts.Refresh(ctx, s.Panes.All()...)
	restored := []api.Restored{}
	var unshown []records.Record
	for _, record := range s.Panes.All() {
		result := api.Restored{Launched: api.Launched{Existing: true}}
		restorable := record.Status.Restorable && !record.Live()
		if restorable {
			result = s.restorePane(ctx, from, record, request.Commands)
		}
		result.ID = record.Pane
		record, _ = s.Panes.Get(record.Pane)
		lostWindow := record.Live() && record.HasPlace() && record.Status.Clients == 0
		if lostWindow {
			unshown = append(unshown, record)
		}
		if restorable || lostWindow {
			restored = append(restored, result)
		}
	}
	for _, l := range s.Layouts.All {
		err = errors.Join(err, l.Restore(ctx, request.Origin, unshown))
	}
	for i, result := range restored {
		record, _ := s.Panes.Get(result.ID)
		restored[i].Pane = view.Pane(s.Panes, c, record)
		wasUnshown := slices.ContainsFunc(unshown, func(r records.Record) bool { return r.Pane == record.Pane })
		if err != nil && wasUnshown && !record.InWindow() {
			restored[i].Error = fmt.Sprintf("it runs, but is not laid out: %v", err)
		}
	}
	return restored, nil
}

// restorePane launches a pane again, unless it is a plain command and those were not asked for.
// For a salvaged record, the launch fails and says what to do.
func (s *Starter) restorePane(
	ctx context.Context, from launch.Origin, record records.Record, commands bool,
) api.Restored {
	if !commands && !record.Salvaged() && view.RestoreCommand(record) != "" {
		skipped := fmt.Sprintf(`%s is a plain command, and is not run again unasked; `+
			`"berth resume %s" or --commands runs it`,
			record.Label(), record.Pane)
		return api.Restored{Launched: api.Launched{Warnings: []string{skipped}}, Skipped: true}
	}
	launched, err := s.revive(ctx, launch.Restore, from, record, api.Resume{})
	if err != nil {
		return api.Restored{Launched: launched, Error: err.Error()}
	}
	if launched.Existing && launched.ID != record.Pane {
		launched.Warnings = []string{"its conversation runs in " + launched.ID + " by now"}
		_, _ = s.Panes.Dismiss(record.Pane)
	}
	return api.Restored{Launched: launched}
}

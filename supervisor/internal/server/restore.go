package server

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// restore launches again the panes that a shutdown or a crash has cut, and then
// lays out all that tmux showed last and no terminal shows now.
func (s *server) restore(ctx context.Context, c caller, request api.Restore) ([]api.Restored, error) {
	if c.Host != "" {
		return nil, api.Errorf(api.Denied, "panes are restored from the machine that supervises them, not from the host %s", c.Host)
	}
	from, err := s.originOf(ctx, c, request.Origin)
	if err != nil {
		return nil, err
	}
	s.restoring.Lock()
	defer s.restoring.Unlock()
	s.refresh(ctx, s.panes.all()...)
	restored := []api.Restored{}
	var lost []records.Record
	for _, record := range s.panes.all() {
		result := api.Restored{Launched: api.Launched{Pane: api.Pane{ID: record.Pane}, Existing: true}}
		cut := record.Status.Cut && !record.Live()
		if cut {
			result = s.bringBack(ctx, from, record, request.Commands)
			record, _ = s.panes.get(record.Pane)
		}
		unseated := record.Live() && record.Tmux.Socket != "" && record.Status.Clients == 0
		if unseated {
			lost = append(lost, record)
		}
		if cut || unseated {
			restored = append(restored, result)
		}
	}
	err = s.layOut(ctx, lost, request.Origin)
	for i, result := range restored {
		record, _ := s.panes.get(result.ID)
		restored[i].Pane = s.view(c, record)
		if err != nil && record.Shown.Pane == "" && slices.ContainsFunc(lost, func(r records.Record) bool { return r.Pane == record.Pane }) {
			restored[i].Error = fmt.Sprintf("it runs, but is not laid out: %v", err)
		}
	}
	return restored, nil
}

// bringBack launches a pane that was cut. A shell is harmless to start again; any
// other plain program may not be. Of a damaged record, revive says what to do.
func (s *server) bringBack(ctx context.Context, from origin, record records.Record, commands bool) (result api.Restored) {
	var err error
	if commands || record.Salvaged() || restoreCommand(record) == "" {
		result.Launched, err = s.revive(ctx, "restore", from, record, api.Resume{})
	} else {
		result.Skipped = true
		result.Warnings = []string{fmt.Sprintf(`%s is a plain command, and is not run again unasked; "berth resume %s" or --commands runs it`, label(record), record.Pane)}
	}
	switch {
	case err != nil:
		result.Error = err.Error()
	case result.Existing && result.ID != record.Pane:
		result.Warnings = []string{"its conversation runs in " + result.ID + " by now"}
		_, _ = s.panes.update(record.Pane, func(r *records.Record) { r.Status.Cut = false })
	}
	result.ID = record.Pane
	return result
}

// restoreCommand returns the command that brings a pane back, if a bare restore does not.
func restoreCommand(record records.Record) string {
	switch {
	case record.Salvaged():
		return "berth resume " + record.Pane + " --profile NAME"
	case record.IsAgent(), record.Profile == settings.Shell && len(record.Args) == 0:
		return ""
	default:
		return "berth restore --commands"
	}
}

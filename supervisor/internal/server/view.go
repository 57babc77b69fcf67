package server

import (
	"cmp"
	"context"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

// view returns a record as the caller sees it.
func (s *server) view(c caller, record records.Record) api.Pane {
	return view(c, record, focused(s.panes.where(func(r *records.Record) bool { return r.Tab == record.Tab && r.Live() })))
}

func view(c caller, record records.Record, focus map[string]string) api.Pane {
	status := record.Status
	pane := api.Pane{
		ID: record.Pane, Tab: record.Tab, Name: record.Name, Profile: record.Profile, Command: record.Command, Lane: cmp.Or(record.Launch.Lane, launchspec.LaneTerminal),
		State: status.State, Since: status.Since, Conversation: status.Conversation.ID, Dir: record.Dir,
		Host: record.Host, Unreachable: record.Unreachable,
		ExitCode: status.ExitCode, Attached: status.Clients > 0, Suspended: status.Suspended,
		Active: focus[record.Tab] == record.Pane, Own: record.Pane == c.Pane,
		Tools: record.Launch.Tools && !status.Unserved, Grant: record.Launch.Grant, OpenedBy: record.OpenedBy, Created: record.Created,
	}
	pane.Unseen = record.Unseen && record.Selected.Before(status.Since)
	pane.Restorable, pane.Stopped, pane.Choice = status.Cut, status.Stopped, status.Choice
	pane.Outcome, pane.Failure, pane.Retrying = status.Outcome, status.Failure.WithoutMessage(), status.Retrying.WithoutMessage()
	if status.Cut {
		pane.Restore = restoreCommand(record)
	}
	if isForeign(record) {
		pane.Foreign, pane.Active = true, record.Shown.Active
	}
	if pane.Attached || pane.Foreign {
		pane.TmuxPane, pane.TabName = record.Shown.Pane, record.Shown.WindowName
	}
	if record.Live() {
		pane.PID, pane.SidecarPID = status.PID, record.Launch.SidecarPID
	}
	if c.reaches(record) {
		pane.Question, pane.Prompt, pane.Warning = status.Question, status.Prompt, status.Warning
		pane.Failure, pane.Retrying = status.Failure, status.Retrying
		if status.State == sidecar.Starting {
			pane.Warning = cmp.Or(pane.Warning, status.Untested)
		}
	}
	return pane
}

func (s *server) list(ctx context.Context, c caller, _ none) ([]api.Pane, error) {
	s.refresh(ctx, s.panes.where(inTmux)...)
	all := s.panes.all()
	focus := focused(all)
	panes := []api.Pane{}
	for _, record := range all {
		if c.sees(record) && (hasBegun(&record) || record.Unreachable) {
			panes = append(panes, view(c, record, focus))
		}
	}
	return panes, nil
}

// hasBegun is false of a pane that has no sidecar yet, or never had a program.
func hasBegun(r *records.Record) bool {
	return (r.Status.Seq > 0 || !r.Live()) && (!r.Opening || r.Status.PID != 0)
}

func (s *server) describe(_ context.Context, c caller, target records.Record, _ none) (api.Pane, error) {
	return s.view(c, target), nil
}

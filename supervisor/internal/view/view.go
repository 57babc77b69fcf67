// Package view turns records into what a caller is told: panes and events.
package view

import (
	"cmp"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// Pane returns a record as the caller may see it.
func Pane(table *panes.Table, c access.Caller, record records.Record) api.Pane {
	tab := table.Where(func(r *records.Record) bool { return r.Tab == record.Tab && r.Live() })
	return describe(c, record, activePanes(tab))
}

// List returns all the panes that the caller may see, oldest first.
func List(table *panes.Table, c access.Caller) []api.Pane {
	all := table.All()
	active := activePanes(all)
	listed := []api.Pane{}
	for _, record := range all {
		if c.Sees(record) && (hasBegun(record) || record.Unreachable) {
			listed = append(listed, describe(c, record, active))
		}
	}
	return listed
}

// Standing is [api.Pane.Standing] of a record.
func Standing(record records.Record) string { return describe(access.Person, record, nil).Standing() }

// hasBegun is false of a pane that has no sidecar yet, or never had a program.
func hasBegun(r records.Record) bool {
	return (r.Status.Seq > 0 || !r.Live()) && (!r.Opening || r.Status.PID != 0)
}

func describe(c access.Caller, record records.Record, active map[string]string) api.Pane {
	status := record.Status
	pane := api.Pane{
		ID: record.Pane, Tab: record.Tab, Name: record.Name, Profile: record.Profile, Command: record.Command,
		Lane: cmp.Or(record.Launch.Lane, launchspec.LaneTerminal), Dir: record.Dir, Host: record.Host,
		Grant: record.Launch.Grant, OpenedBy: record.OpenedBy, Created: record.Created, Foreign: record.Foreign,

		State: status.State, Since: status.Since, Conversation: status.Conversation.ID, Choice: status.Choice,
		Outcome: status.Outcome, Failure: status.Failure.WithoutMessage(), Retrying: status.Retrying.WithoutMessage(),
		ExitCode: status.ExitCode, Restorable: status.Restorable, Stopped: status.Stopped, Suspended: status.Suspended,
		Unreachable: record.Unreachable, Attached: status.Clients > 0, Race: record.Race,
		SettingUp: status.SettingUp && record.Live(), SetUpFailed: status.SettingUp && !record.Live(),
		TaskPending: status.TaskPending && record.Live(), Queued: len(record.Queue.Waiting()),

		Active: active[record.Tab] == record.Pane || record.Foreign && record.Shown.Active,
		Own:    record.Pane == c.Pane,
		Tools:  record.Launch.Tools && !status.ToolsRejected,
		Unseen: record.Unseen && record.Selected.Before(status.Since),
	}
	if status.Restorable {
		pane.Restore = RestoreCommand(record)
	}
	if pane.Attached || pane.Foreign {
		pane.TmuxPane, pane.TabName = record.Shown.Slot, record.Shown.WindowName
	}
	if record.Live() {
		pane.PID, pane.SidecarPID = status.PID, record.Launch.SidecarPID
	}
	if record.Queue.Paused != "" {
		pane.QueuePaused = "the reason is beyond this pane's grant"
	}
	if c.Reaches(record) { // These may quote a secret.
		pane.Question, pane.Prompt, pane.Warning = status.Question, status.Prompt, status.Warning
		pane.Failure, pane.Retrying, pane.Git = status.Failure, status.Retrying, gitOf(c, record)
		pane.Limit, pane.LastAnswer, pane.Asked = Limit(record), status.LastAnswer, status.Asked
		pane.QueuePaused = record.Queue.Paused
		if status.TaskRefused != "" && status.Prompt == "" {
			pane.TaskRefused = true
			pane.Warning = cmp.Or(pane.Warning, "its task was not sent: "+status.TaskRefused)
		}
		if status.State == sidecar.Starting {
			pane.Warning = cmp.Or(pane.Warning, status.Unfollowed, status.Untested)
		}
	}
	return pane
}

// gitOf leaves out the conflicts for a caller who may not know of every pane.
func gitOf(c access.Caller, record records.Record) *api.Git {
	if record.Git == nil || c.Sees(records.Record{}) {
		return record.Git
	}
	git := *record.Git
	git.Conflicts = nil
	return &git
}

// activePanes returns each tab's active pane: its window's, or else the one last
// selected, or else the first.
func activePanes(all []records.Record) map[string]string {
	active, selected := map[string]string{}, map[string]time.Time{}
	for _, record := range all {
		if record.Live() && (active[record.Tab] == "" || record.Selected.After(selected[record.Tab])) {
			active[record.Tab], selected[record.Tab] = record.Pane, record.Selected
		}
	}
	for _, record := range all {
		if record.InWindow() { // The window's active pane may be none of berth's.
			delete(active, record.Tab)
		}
	}
	for _, record := range all {
		if record.Shown.Active {
			active[record.Tab] = record.Pane
		}
	}
	return active
}

// RestoreCommand returns the command that brings a pane back, or "" if "berth restore"
// does. An agent or a shell is harmless to start again; another program may not be.
func RestoreCommand(record records.Record) string {
	switch {
	case record.Salvaged():
		return "berth resume " + record.Pane + " --profile NAME"
	case record.IsAgent(), record.Profile == settings.Shell && len(record.Args) == 0:
		return ""
	default:
		return "berth restore --commands"
	}
}

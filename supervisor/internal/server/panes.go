package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

// find returns the pane with that id or name. A name that no live pane has
// means the pane that had it last.
func (s *server) find(c caller, name string) (records.Record, error) {
	if name == api.OwnPane || name == "" {
		if c.isPerson() {
			return records.Record{}, api.Errorf(api.Invalid, "name a pane: %s", s.choices())
		}
		name = c.Pane
	}
	named := slices.DeleteFunc(s.panes.all(), func(r records.Record) bool { return r.Pane != name && r.Name != name })
	if len(named) == 0 {
		return records.Record{}, api.Errorf(api.NotFound, "there is no pane %q: %s", name, s.choices())
	}
	return latest(named), nil
}

// latest prefers a live pane, and then the one last used.
func latest(panes []records.Record) records.Record {
	return slices.MaxFunc(panes, func(a, b records.Record) int {
		switch {
		case a.Live() == b.Live():
			return a.Used.Compare(b.Used)
		case a.Live():
			return 1
		default:
			return -1
		}
	})
}

func (s *server) choices() string {
	var labels []string
	for _, record := range s.panes.live() {
		labels = append(labels, fmt.Sprintf("%s (%s)", record.Pane, label(record)))
	}
	if len(labels) == 0 {
		return `none is running; "berth ls --all" lists the exited ones`
	}
	return "the running ones are " + strings.Join(labels, ", ")
}

func label(record records.Record) string {
	for _, word := range []string{record.Name, record.Profile} {
		if word != "" {
			return word
		}
	}
	return record.Command
}

// view returns a record as the caller sees it.
func (s *server) view(c caller, record records.Record) api.Pane {
	return view(c, record, focused(s.panes.live()))
}

func view(c caller, record records.Record, focus map[string]string) api.Pane {
	status := record.Status
	pane := api.Pane{
		ID: record.Pane, Tab: record.Tab, Name: record.Name, Profile: record.Profile, Command: record.Command, Lane: cmp.Or(record.Launch.Lane, launchspec.LaneTerminal),
		State: status.State, Since: status.Since, Conversation: status.Conversation.ID, Dir: record.Dir,
		ExitCode: status.ExitCode, Attached: status.Clients > 0, Suspended: status.Suspended,
		Active: focus[record.Tab] == record.Pane, Own: record.Pane == c.Pane,
		Tools: record.Launch.Tools, Grant: record.Launch.Grant, OpenedBy: record.OpenedBy, Created: record.Created,
	}
	if record.Live() {
		pane.PID, pane.SidecarPID = status.PID, record.Launch.SidecarPID
	}
	if c.reaches(record) {
		pane.Question = status.Question
	}
	return pane
}

func (s *server) list(_ context.Context, c caller, _ none) ([]api.Pane, error) {
	all := s.panes.all()
	focus := focused(all)
	panes := []api.Pane{}
	for _, record := range all {
		if record.Status.Seq > 0 || !record.Live() { // Any other has no sidecar yet.
			panes = append(panes, view(c, record, focus))
		}
	}
	return panes, nil
}

func (s *server) describe(_ context.Context, c caller, target records.Record, _ none) (api.Pane, error) {
	return s.view(c, target), nil
}

func (s *server) stopPane(ctx context.Context, c caller, target records.Record, _ none) (api.Pane, error) {
	target, done, err := s.panes.take(ctx, target.Pane)
	if err != nil {
		return api.Pane{}, err
	}
	defer done()
	if target.Live() {
		// If the sidecar is gone, follow is about to say so.
		if _, err := s.sidecar(target.Pane).Stop(ctx); err != nil && !errors.Is(err, sidecar.ErrGone) {
			return api.Pane{}, err
		}
	}
	target, err = s.panes.await(ctx, target.Pane, func(records.Record) bool { return false })
	return s.view(c, target), err
}

// live returns the client for a pane's sidecar, and waits for a pane that is
// being launched.
func (s *server) live(ctx context.Context, pane string) (sidecar.Client, error) {
	record, err := s.panes.await(ctx, pane, func(r records.Record) bool { return r.Status.Seq > 0 })
	if err == nil && !record.Live() {
		err = exitedError{record}
	}
	return s.sidecar(pane), err
}

type exitedError struct{ record records.Record }

func (e exitedError) Error() string {
	if to := e.record.Lineage.HandedTo; to != "" {
		return "its conversation was handed to " + to
	}
	return fmt.Sprintf(`it has exited; "berth resume %s" runs it again`, e.record.Pane)
}

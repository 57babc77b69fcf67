package server

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

// find returns the pane with that id or name. A name that no live pane has
// means the pane that had it last.
func (s *server) find(c caller, name string) (records.Record, error) {
	if name == api.OwnPane || name == "" {
		if c.isPerson() {
			return records.Record{}, api.Errorf(api.Invalid, "name a pane: %s", s.choices(c))
		}
		name = c.Pane
	}
	named := s.panes.where(func(r *records.Record) bool { return r.Pane == name || r.Name == name })
	if len(named) == 0 {
		if err := s.panes.unread[name]; err != nil {
			return records.Record{}, err
		}
		return records.Record{}, api.Errorf(api.NotFound, "there is no pane %q: %s", name, s.choices(c))
	}
	return latest(named), nil
}

// locate finds a pane, by tmux's id too, and asks tmux where it and the caller are now.
func (s *server) locate(ctx context.Context, c caller, name string) (records.Record, error) {
	target, err := s.find(c, name)
	if err == nil {
		s.refresh(ctx, target, c.Record)
		return s.find(c, target.Pane)
	}
	if strings.HasPrefix(name, "%") {
		if _, panes := s.tmuxPanes(ctx, c); panes[name].Pane != "" {
			return panes[name], nil
		}
	}
	return target, err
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

func (s *server) choices(c caller) string {
	const mostChoices = 10
	var labels []string
	for _, record := range s.panes.live() {
		if c.sees(record) {
			labels = append(labels, fmt.Sprintf("%s (%s)", record.Pane, label(record)))
		}
	}
	if len(labels) == 0 {
		return `none is running; "berth ls --all" lists the exited ones`
	}
	if more := len(labels) - mostChoices; more > 0 {
		labels = append(labels[:mostChoices], fmt.Sprintf("and %d more", more))
	}
	return "the running ones are " + strings.Join(labels, ", ") + `; "berth ls --all" lists every pane`
}

func label(record records.Record) string {
	for _, word := range []string{record.Name, record.Profile} {
		if word != "" {
			return word
		}
	}
	return record.Command
}

// live returns the client for a pane's sidecar, and waits for a pane that is
// being launched.
func (s *server) live(ctx context.Context, pane string) (sidecar.Client, error) {
	record, err := s.panes.await(ctx, pane, func(r records.Record) bool { return r.Status.Seq > 0 || r.Unreachable })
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
	if fault := e.record.Status.Fault; fault != "" {
		return fmt.Sprintf(`it has exited: %s; then "berth resume %s" runs it again`, fault, e.record.Pane)
	}
	return fmt.Sprintf(`it has exited; "berth resume %s" runs it again`, e.record.Pane)
}

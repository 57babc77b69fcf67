package server

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

// This file is the built-in layout, in which a terminal shows one pane at a
// time and a tab is no more than the panes that name it.

const longestName = 64

// focused returns each tab's active pane: the one last selected, or else the first.
func focused(all []records.Record) map[string]string {
	focus, selected := map[string]string{}, map[string]time.Time{}
	for _, record := range all {
		if record.Live() && (focus[record.Tab] == "" || record.Selected.After(selected[record.Tab])) {
			focus[record.Tab], selected[record.Tab] = record.Pane, record.Selected
		}
	}
	return focus
}

// selectPane also brings the pane to a terminal, if none shows it: the one that
// shows the caller, or else the pane's tab, or else the one last attached.
func (s *server) selectPane(ctx context.Context, c caller, target records.Record, _ none) (api.Pane, error) {
	if _, err := s.live(ctx, target.Pane); err != nil {
		return api.Pane{}, err
	}
	shown := slices.DeleteFunc(s.panes.live(), func(r records.Record) bool { return r.Status.Clients == len(r.Status.ShownIn) })
	if target.Status.Clients == 0 && len(shown) > 0 {
		from := latest(shown)
		for _, record := range shown {
			if record.Pane == c.Pane || record.Tab == target.Tab && from.Pane != c.Pane {
				from = record
			}
		}
		if err := s.sidecar(from.Pane).Switch(ctx, target.Pane, false); err != nil {
			return api.Pane{}, err
		}
	}
	target, err := s.panes.update(target.Pane, func(r *records.Record) { r.Selected = time.Now() })
	return s.view(c, target), err
}

func (s *server) rename(_ context.Context, c caller, target records.Record, request api.Rename) (api.Pane, error) {
	if err := checkName(request.Name, target.Pane, s.panes.live()); err != nil {
		return api.Pane{}, err
	}
	target, err := s.panes.update(target.Pane, func(r *records.Record) { r.Name = request.Name })
	return s.view(c, target), err
}

// checkName makes sure that the name can stand for that pane in a command.
func checkName(name, pane string, others []records.Record) error {
	switch {
	case name == "":
		return nil
	case utf8.RuneCountInString(name) > longestName:
		return api.Errorf(api.Invalid, "a name has at most %d characters", longestName)
	case strings.ContainsFunc(name, unicode.IsControl):
		return api.Errorf(api.Invalid, "the name %q has a control character", name)
	case records.IsID(name), name == api.NewPane, name[0] == '-':
		return api.Errorf(api.Invalid, "the name %q would be taken for an id, a flag or a new pane", name)
	}
	for _, other := range others {
		if other.Name == name && other.Pane != pane && other.Live() {
			return api.Errorf(api.Failed, "pane %s already has the name %q", other.Pane, name)
		}
	}
	return nil
}

func (s *server) resize(ctx context.Context, c caller, target records.Record, size sidecar.Size) (api.Pane, error) {
	if min(size.Cols, size.Rows) < 1 || max(size.Cols, size.Rows) > sidecar.LargestSide {
		return api.Pane{}, api.Errorf(api.Invalid, "columns and rows must be between 1 and %d", sidecar.LargestSide)
	}
	client, err := s.live(ctx, target.Pane)
	if err == nil {
		err = client.Resize(ctx, size)
	}
	return s.view(c, target), err
}

package server

import (
	"context"
	"slices"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

// A layout is the way that one pane is shown, as it stands during one call.
type layout interface {
	// open makes room near this pane for another, which need not run yet.
	open(ctx context.Context, pane string, at opening) (room, error)
	// focus gives the focus to this pane, or to one that no terminal shows.
	focus(ctx context.Context, c caller, target records.Record) error
	resize(ctx context.Context, size sidecar.Size) error
	rename(ctx context.Context, name string) error
	// close takes away what showed the pane, once its program has ended.
	close(ctx context.Context) error
}

// An opening says where a new pane goes.
type opening struct {
	// tab asks for a new tab, with that name, and not for a split.
	tab       bool
	name      string
	direction api.Direction
}

// A room is where a pane is about to be shown. The zero value is nowhere.
type room struct {
	place records.TmuxPlace
	size  sidecar.Size
	// giveUp takes the room away again.
	giveUp func()
}

func (s *server) layoutOf(ctx context.Context, record records.Record) (layout, error) {
	if record.Shown.Pane == "" {
		return builtinLayout{s, record.Pane}, nil
	}
	return s.tmuxLayoutOf(ctx, record)
}

// focused returns each tab's active pane: tmux's, or else the one last selected,
// or else the first.
func focused(all []records.Record) map[string]string {
	focus, selected := map[string]string{}, map[string]time.Time{}
	for _, record := range all {
		if record.Live() && (focus[record.Tab] == "" || record.Selected.After(selected[record.Tab])) {
			focus[record.Tab], selected[record.Tab] = record.Pane, record.Selected
		}
	}
	for _, record := range all {
		if record.Shown.Pane != "" {
			delete(focus, record.Tab)
		}
	}
	for _, record := range all {
		if record.Shown.Active {
			focus[record.Tab] = record.Pane
		}
	}
	return focus
}

// selectPane also brings the pane to a terminal, if none shows it.
func (s *server) selectPane(ctx context.Context, c caller, target records.Record, _ none) (api.Pane, error) {
	if _, err := s.live(ctx, target.Pane); err != nil {
		return api.Pane{}, err
	}
	shown, err := s.layoutOf(ctx, s.showing(c, target))
	if err == nil {
		err = shown.focus(ctx, c, target)
	}
	if err != nil {
		return api.Pane{}, err
	}
	target, err = s.panes.update(target.Pane, func(r *records.Record) { r.Selected = time.Now() })
	return s.view(c, target), err
}

// showing returns the pane whose terminal is to show the target: the target
// itself, or else the caller, one of the target's tab, or the one last attached.
func (s *server) showing(c caller, target records.Record) records.Record {
	shown := slices.DeleteFunc(s.panes.live(), func(r records.Record) bool { return r.Status.Clients == len(r.Status.ShownIn) })
	if target.Status.Clients > 0 || len(shown) == 0 {
		return target
	}
	from := latest(shown)
	for _, record := range shown {
		if record.Pane == c.Pane || record.Tab == target.Tab && from.Pane != c.Pane {
			from = record
		}
	}
	return from
}

func (s *server) rename(ctx context.Context, c caller, target records.Record, request api.Rename) (api.Pane, error) {
	if request.Name == "" {
		return api.Pane{}, api.Errorf(api.Invalid, "the name is empty")
	}
	if !isForeign(target) { // A move writes the record that it began with, and a handoff passes the name on.
		locked, done, err := s.panes.take(ctx, target.Pane)
		if err != nil {
			return api.Pane{}, err
		}
		defer done()
		target = locked
	}
	s.naming.Lock()
	defer s.naming.Unlock()
	if err := checkName(request.Name, target.Pane, s.panes.live()); err != nil {
		return api.Pane{}, err
	}
	shown, err := s.layoutOf(ctx, target)
	if err == nil {
		err = shown.rename(ctx, request.Name)
	}
	if err == nil && !isForeign(target) {
		target, err = s.panes.update(target.Pane, func(r *records.Record) { r.Name = request.Name })
	}
	return s.view(c, target), err
}

func (s *server) resize(ctx context.Context, c caller, target records.Record, size sidecar.Size) (api.Pane, error) {
	if min(size.Cols, size.Rows) < 1 || max(size.Cols, size.Rows) > sidecar.LargestSide {
		return api.Pane{}, api.Errorf(api.Invalid, "columns and rows must be between 1 and %d", sidecar.LargestSide)
	}
	shown, err := s.layoutOf(ctx, target)
	if err == nil {
		err = shown.resize(ctx, size)
	}
	return s.view(c, target), err
}

// launchNear launches a new pane in the layout of another. The room is made
// first, so that nothing is run for which there is none.
func (s *server) launchNear(l launch) (api.Launched, error) {
	ctx := context.WithoutCancel(s.life)
	near, err := s.layoutOf(ctx, l.near)
	if err != nil {
		return api.Launched{}, err
	}
	made, err := near.open(ctx, l.record.Pane, l.opening)
	if err != nil {
		return api.Launched{}, err
	}
	if made.giveUp == nil {
		return s.launch(l)
	}
	l.record.Tmux, l.from.Size, l.from.Attach = made.place, made.size, true
	launched, err := s.launch(l)
	if err != nil {
		made.giveUp()
		return launched, err
	}
	record, err := s.awaitViewer(ctx, l.record.Pane)
	if launched.Pane = s.view(l.from.caller, record); err != nil {
		launched.Warnings = append(launched.Warnings, err.Error())
	}
	return launched, nil
}

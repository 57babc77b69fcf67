package tmuxlayout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/tmux"
)

// Restore uses the server that the command runs under, or outside tmux each pane's own socket.
func (l *Layout) Restore(ctx context.Context, from api.Origin, unshown []records.Record) (err error) {
	unshown = slices.DeleteFunc(slices.Clone(unshown), func(r records.Record) bool { return r.Place.Socket == "" })
	slices.SortStableFunc(unshown, func(a, b records.Record) int {
		x, y := a.Place, b.Place
		return cmp.Or(cmp.Compare(x.Session, y.Session), x.WindowIndex-y.WindowIndex,
			cmp.Compare(a.Tab, b.Tab), x.PaneIndex-y.PaneIndex)
	})
	socket := func(r records.Record) string { return cmp.Or(from.Seat.Socket, r.Place.Socket) }
	for _, group := range groupBy(unshown, socket) {
		err = errors.Join(err, l.restoreOn(ctx, l.serverAt(socket(group[0])), group, from))
	}
	return err
}

// restoreOn lays panes out on one server, which it starts if it does not run.
func (l *Layout) restoreOn(ctx context.Context, on *server, unshown []records.Record, from api.Origin) error {
	if on == nil {
		return errors.New("tmux is not on PATH")
	}
	if _, err := l.survey(ctx, on); err != nil && !errors.Is(err, tmux.ErrFrozen) {
		// An upgrade may have removed the tmux program that ran before.
		if found, err := tmux.Find(sidecar.Seat{Socket: on.Socket}, from.Environ); err == nil {
			on = l.addServer(found)
		}
		session, err := on.Start(ctx, launchspec.EnvPolicy{}.Scrub(sidecar.Kinds(), from.Environ, nil).Env)
		if err != nil {
			return err
		}
		defer func() { _ = on.Do(context.WithoutCancel(ctx), tmux.Command{"kill-session", "-t", session}) }()
	}
	here := from.Seat.Pane
	if unshown[0].Place.Session != unshown[len(unshown)-1].Place.Session {
		here = "" // Several sessions are not merged into the caller's.
	}
	var err error
	for _, tab := range groupBy(unshown, func(r records.Record) string { return r.Tab }) {
		err = errors.Join(err, l.restoreTab(ctx, on, tab, here))
	}
	return err
}

// restoreTab puts a tab's panes into its window, if that still shows any of the tab.
// Otherwise they get a new window: in the session of the same name, or else in that
// of the tmux pane here, or else in a new session.
func (l *Layout) restoreTab(ctx context.Context, on *server, tab []records.Record, here string) error {
	survey, err := l.survey(ctx, on)
	if err != nil {
		return err
	}
	was := tab[0].Place
	window := tmux.Verbatim(was.WindowName)
	command := tmux.NewSession(was.Session, window, tab[0].Dir)
	if pane, ok := survey.Pane(here); ok {
		command = tmux.NewWindow(pane.Session, window)
	}
	for _, pane := range survey.Panes {
		if tmux.GivenName(pane.SessionName) == tmux.GivenName(was.Session) { // tmux may have been upgraded since.
			command = tmux.NewWindow(pane.Session, window)
		}
	}
	for _, other := range l.table.Live() {
		pane, ok := survey.Pane(other.Shown.Slot)
		if ok && shows(other) && other.Tab == tab[0].Tab && other.Place.Socket == on.Socket {
			command = tmux.Split(pane, false)
		}
	}
	var opened tmux.Opened
	for _, record := range tab {
		opened, err = on.Open(ctx, command, l.viewer(record.Pane))
		if err != nil {
			return fmt.Errorf("%s: %w", record.Pane, err)
		}
		command = tmux.Split(tmux.Pane{ID: opened.Pane}, false)
		_ = on.Do(ctx, tmux.Command{"select-layout", "-t", opened.Pane, "tiled"}) // It only makes room for the next.
	}
	// This fails if the window has more panes than it had, and it then stays tiled.
	_ = on.Do(ctx, tmux.Command{"select-layout", "-t", opened.Pane, was.Geometry})
	for _, record := range tab {
		if _, err := l.table.AwaitWindow(ctx, record.Pane, name); err != nil {
			return fmt.Errorf("%s: %w", record.Pane, err)
		}
	}
	return nil
}

// groupBy keeps the order of the groups, and the order within each.
func groupBy(all []records.Record, key func(records.Record) string) (groups [][]records.Record) {
	for _, record := range all {
		i := slices.IndexFunc(groups, func(group []records.Record) bool { return key(group[0]) == key(record) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], record)
	}
	return groups
}

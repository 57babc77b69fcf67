package server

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

// layOut shows those panes in tmux again: on the caller's server, or outside
// tmux on each pane's own socket.
func (s *server) layOut(ctx context.Context, lost []records.Record, given api.Origin) (err error) {
	slices.SortStableFunc(lost, func(a, b records.Record) int {
		x, y := a.Tmux, b.Tmux
		return cmp.Or(cmp.Compare(x.Session, y.Session), x.WindowIndex-y.WindowIndex, cmp.Compare(a.Tab, b.Tab), x.PaneIndex-y.PaneIndex)
	})
	socket := func(r records.Record) string { return cmp.Or(given.Seat.Socket, r.Tmux.Socket) }
	for _, panes := range groupBy(lost, socket) {
		err = errors.Join(err, s.restoreOn(ctx, s.tmuxes.get(socket(panes[0])), panes, given))
	}
	return err
}

func (s *server) restoreOn(ctx context.Context, server *tmuxServer, lost []records.Record, given api.Origin) error {
	if server == nil {
		return errors.New("tmux is not on PATH")
	}
	if _, err := s.survey(ctx, server); err != nil && !errors.Is(err, tmux.ErrFrozen) {
		// The tmux that ran before may have been upgraded away since.
		if found, err := tmux.Find(sidecar.Seat{Socket: server.Socket}, given.Environ); err == nil {
			s.tmuxes.add(found)
			server = s.tmuxes.get(found.Socket)
		}
		session, err := server.Start(ctx, launchspec.EnvPolicy{}.Scrub(given.Environ, nil).Env)
		if err != nil {
			return err
		}
		defer func() { _, _ = server.Run(s.life, tmux.Command{"kill-session", "-t", session}) }()
	}
	here := given.Seat.Pane
	if lost[0].Tmux.Session != lost[len(lost)-1].Tmux.Session {
		here = "" // Several sessions are not merged into the caller's.
	}
	var err error
	for _, tab := range groupBy(lost, func(r records.Record) string { return r.Tab }) {
		err = errors.Join(err, s.restoreTab(ctx, server, tab, here))
	}
	return err
}

// restoreTab puts a tab's panes into its window, if that still shows any of it.
// Otherwise they get a new one: in the session of the same name, or else in that
// of the tmux pane here, or else in a new one.
func (s *server) restoreTab(ctx context.Context, server *tmuxServer, tab []records.Record, here string) error {
	survey, err := s.survey(ctx, server)
	if err != nil {
		return err
	}
	was := tab[0].Tmux
	name := tmux.Verbatim(was.WindowName)
	command := tmux.NewSession(was.Session, name, tab[0].Dir)
	if pane, ok := survey.Pane(here); ok {
		command = tmux.NewWindow(pane.Session, name)
	}
	for _, pane := range survey.Panes {
		if pane.SessionName == was.Session {
			command = tmux.NewWindow(pane.Session, name)
		}
	}
	for _, other := range s.panes.live() {
		if pane, ok := survey.Pane(other.Shown.Pane); ok && other.Tab == tab[0].Tab && other.Tmux.Socket == server.Socket {
			command = tmux.Split(pane, false)
		}
	}
	var opened tmux.Opened
	for _, record := range tab {
		if opened, err = server.Open(ctx, command, s.viewer(record.Pane)); err != nil {
			return fmt.Errorf("%s: %w", record.Pane, err)
		}
		command = tmux.Split(tmux.Pane{ID: opened.Pane}, false)
		_, _ = server.Run(ctx, tmux.Command{"select-layout", "-t", opened.Pane, "tiled"}) // It only makes room for the next.
	}
	// If the window has more panes than it had, it stays tiled.
	_, _ = server.Run(ctx, tmux.Command{"select-layout", "-t", opened.Pane, was.Layout})
	for _, record := range tab {
		if _, err := s.awaitViewer(ctx, record.Pane); err != nil {
			return fmt.Errorf("%s: %w", record.Pane, err)
		}
	}
	return nil
}

// groupBy keeps the order of the groups, and within each.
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

package server

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/tmux"
)

// A pane is bound to the tmux pane in which a terminal is attached to it. The
// sidecar reports where its terminals sit, and tmux is asked for all the rest at
// each call, so there is nothing to keep in step.

// tmuxes is the servers that the person's commands have come from. No other is
// spoken to, whatever a sidecar reports.
type tmuxes struct {
	mu    sync.Mutex
	known map[string]*tmuxServer
}

type tmuxServer struct {
	tmux.Server
	// turn holds a token during a survey, so that an older one is never applied last.
	turn chan struct{}
}

func (t *tmuxes) add(server tmux.Server) {
	t.mu.Lock()
	defer t.mu.Unlock()
	turn := make(chan struct{}, 1)
	if known := t.known[server.Socket]; known != nil {
		turn = known.turn
	} else if t.known == nil {
		t.known = map[string]*tmuxServer{}
	}
	t.known[server.Socket] = &tmuxServer{server, turn}
}

func (t *tmuxes) get(socket string) *tmuxServer {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.known[socket]
}

func (t *tmuxes) all() []*tmuxServer {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.known))
}

// meet notes the tmux server that a command runs under, if that is on this machine.
func (s *server) meet(c caller, given api.Origin) {
	if given.Seat.Socket != "" && !c.IsAgent() && c.Host == "" {
		if server, err := tmux.Find(given.Seat, given.Environ); err == nil {
			s.tmuxes.add(server)
		}
	}
}

// seatsOf returns where a pane's terminals sit, the one last attached first. One
// that runs inside another pane sits wherever that one does.
func seatsOf(record records.Record, live []records.Record, depth int) []sidecar.Seat {
	seats := slices.Clone(record.Status.Seats)
	if depth == 0 || len(record.Status.ShownIn) == 0 {
		return seats
	}
	for _, outer := range live {
		if slices.Contains(record.Status.ShownIn, outer.Pane) {
			for _, seat := range seatsOf(outer, live, depth-1) {
				seat.Suspended = seat.Suspended || record.Status.Suspended
				seats = append(seats, seat)
			}
		}
	}
	return seats
}

// seated returns the tmux pane that a seat is, if it is one.
func seated(survey tmux.Survey, seat sidecar.Seat) (tmux.Pane, bool) {
	pane, ok := survey.Pane(seat.Pane)
	return pane, ok && survey.PID == seat.Server && seat.Is(pane.TTY)
}

// inTmux reports whether a pane's terminal sits in tmux, or did until now.
func inTmux(r *records.Record) bool { return r.Shown.Pane != "" || len(r.Status.Seats) > 0 }

// refresh surveys, all at once, the servers that show those panes or did until now.
func (s *server) refresh(ctx context.Context, panes ...records.Record) {
	sockets, live := map[string]bool{}, s.panes.where(func(r *records.Record) bool { return r.Live() && r.Status.Clients > 0 })
	for _, record := range panes {
		if record.Shown.Pane != "" {
			sockets[record.Tmux.Socket] = true
		}
		for _, seat := range seatsOf(record, live, deepest) {
			sockets[seat.Socket] = true
		}
	}
	var surveys sync.WaitGroup
	for socket := range sockets {
		if server := s.tmuxes.get(socket); server != nil {
			surveys.Go(func() { _, _ = s.survey(ctx, server) }) // Whoever needs the server meets the fault again.
		}
	}
	surveys.Wait()
}

// survey asks a server how it stands, binds the panes accordingly, and brings
// its options up to date.
func (s *server) survey(ctx context.Context, server *tmuxServer) (tmux.Survey, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, tmux.Patience, tmux.ErrFrozen)
	defer cancel()
	select {
	case server.turn <- struct{}{}:
		defer func() { <-server.turn }()
	case <-ctx.Done():
		return tmux.Survey{}, context.Cause(ctx)
	}
	// In this order, tmux has every seat that the records name.
	all := s.panes.all()
	survey, err := server.Survey(ctx)
	if errors.Is(err, tmux.ErrFrozen) || ctx.Err() != nil {
		return survey, context.Cause(ctx)
	}
	marks := map[string]tmux.Marks{}
	for _, record := range all {
		var seats []sidecar.Seat
		if record.Live() {
			seats = seatsOf(record, all, deepest)
		}
		s.bind(server.Server, survey, record, seats)
		for _, seat := range seats {
			if pane, ok := seated(survey, seat); ok && record.IsAgent() && !seat.Suspended {
				marks[pane.ID] = tmux.Marks{
					Pane: record.Pane, Name: label(record), Lane: string(record.Launch.Lane), OtherLane: string(otherLane(record.Launch)),
					State: string(record.Status.State), Status: view(caller{}, record, nil).Standing(),
				}
			}
		}
	}
	if commands := survey.Mark(string(s.home), marks); len(commands) > 0 {
		_, _ = server.Run(ctx, commands...) // A pane may have closed since; the next survey makes up for it.
	}
	return survey, err
}

// bind gives a pane the place of its first seat, if that is on this server.
func (s *server) bind(server tmux.Server, survey tmux.Survey, record records.Record, seats []sidecar.Seat) {
	place, shown, tab := record.Tmux, records.TmuxView{}, record.Tab
	elsewhere := place.Socket != server.Socket
	for i, seat := range seats {
		pane, ok := seated(survey, seat)
		if !ok {
			continue
		}
		if shown.Pane == "" && (!elsewhere || i == 0 || record.Shown.Pane == "") {
			place, elsewhere = placeOf(server, survey, pane), false
			shown = viewOf(pane)
			shown.Dedicated = i < len(record.Status.Seats) && s.openedFor(pane, record)
		}
		shown.Watched = shown.Watched || !seat.Suspended && survey.Watched(pane)
	}
	if elsewhere || place == record.Tmux && shown == record.Shown && (!shown.Watched || !record.Unseen) {
		return
	}
	if !sameWindow(place, record.Tmux) {
		tab = s.tabFor(survey, place, tab)
	}
	apply := s.panes.update
	if place == record.Tmux {
		apply = s.panes.change // The rest is not worth a write.
	}
	_, _ = apply(record.Pane, func(r *records.Record) {
		r.Tmux, r.Shown, r.Tab, r.Unseen = place, shown, tab, r.Unseen && !shown.Watched
	})
}

func placeOf(server tmux.Server, survey tmux.Survey, pane tmux.Pane) records.TmuxPlace {
	place := records.TmuxPlace{
		Socket: server.Socket, Program: server.Program, Server: survey.PID, Started: survey.Started, Window: pane.Window,
		Session: pane.SessionName, WindowIndex: pane.WindowIndex, Layout: pane.Layout, PaneIndex: pane.Index,
	}
	if !pane.Automatic {
		place.WindowName = pane.WindowName
	}
	return place
}

func viewOf(pane tmux.Pane) records.TmuxView {
	return records.TmuxView{Pane: pane.ID, WindowName: pane.WindowName, Active: pane.Active}
}

func sameServer(a, b records.TmuxPlace) bool {
	return a.Socket == b.Socket && a.Server == b.Server && a.Started == b.Started
}

func sameWindow(a, b records.TmuxPlace) bool { return sameServer(a, b) && a.Window == b.Window }

// tabOf returns the tab that stands for a window, or "" if none does yet.
func tabOf(window records.TmuxPlace, all []records.Record) string {
	if i := slices.IndexFunc(all, func(r records.Record) bool { return sameWindow(r.Tmux, window) }); i >= 0 {
		return all[i].Tab
	}
	return ""
}

// tabFor returns the tab of a pane that comes into a window. A window without
// one takes the pane's own, unless that stands for another that is still open.
func (s *server) tabFor(survey tmux.Survey, window records.TmuxPlace, own string) string {
	all := s.panes.all()
	if tab := tabOf(window, all); tab != "" {
		return tab
	}
	if slices.ContainsFunc(all, func(r records.Record) bool {
		if sameServer(r.Tmux, window) {
			return r.Tab == own && len(survey.Window(r.Tmux.Window)) > 0
		}
		return r.Tab == own && r.Shown.Pane != ""
	}) {
		return s.panes.newTab()
	}
	return own
}

// arrive puts a pane that is about to be launched into the window of the terminal
// that will show it, so that its program starts with the right tab.
func (s *server) arrive(ctx context.Context, from origin, record *records.Record) {
	server := s.tmuxes.get(from.Seat.Socket)
	if server == nil || !from.Attach {
		return
	}
	survey, _ := s.survey(ctx, server)
	if pane, ok := seated(survey, from.Seat); ok {
		record.Tmux = placeOf(server.Server, survey, pane)
		record.Tab = s.tabFor(survey, record.Tmux, record.Tab)
	}
}

// mirror surveys at the start, and whenever something changes that tmux shows.
func (s *server) mirror() {
	due := make(chan struct{}, 1)
	look := func() {
		select {
		case due <- struct{}{}:
		default:
		}
	}
	defer s.panes.listen(look, func(before, after records.Record) {
		was, is := before.Status, after.Status
		if was.State != is.State || was.PID != is.PID || was.Suspended != is.Suspended || before.Name != after.Name ||
			(was.Retrying == nil) != (is.Retrying == nil) || !slices.Equal(was.Seats, is.Seats) || !slices.Equal(was.ShownIn, is.ShownIn) {
			look()
		}
	})()
	for {
		select {
		case <-due:
			s.refresh(s.life, s.panes.where(inTmux)...)
		case <-s.life.Done():
			return
		}
	}
}

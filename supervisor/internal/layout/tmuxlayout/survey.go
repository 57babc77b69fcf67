package tmuxlayout

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"sync"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/tmux"
	"github.com/berth/berth/supervisor/internal/view"
)

// This file keeps the records in step with tmux, and tmux's options in step with the records.

// Run surveys at the start, and whenever something changes that tmux shows, until ctx ends.
func (l *Layout) Run(ctx context.Context) {
	due := make(chan struct{}, 1)
	schedule := func() {
		wait.Offer(due, struct{}{})
	}
	defer l.table.Listen(func([]records.Record) { schedule() }, func(before, after records.Record) {
		was, is := before.Status, after.Status
		if was.State != is.State || was.PID != is.PID || was.Suspended != is.Suspended || before.Name != after.Name ||
			(was.Retrying == nil) != (is.Retrying == nil) ||
			!slices.Equal(was.Seats, is.Seats) || !slices.Equal(was.ShownIn, is.ShownIn) {
			schedule()
		}
	})()
	for wait.For(ctx, due) == nil {
		seated := l.table.Where(func(r *records.Record) bool { return shows(*r) || len(r.Status.Seats) > 0 })
		l.Refresh(ctx, seated...)
	}
}

// Refresh surveys, all at once, the servers that show those panes or did until now.
func (l *Layout) Refresh(ctx context.Context, of ...records.Record) {
	attached := l.table.Where(func(r *records.Record) bool { return r.Live() && r.Status.Clients > 0 })
	sockets := map[string]bool{}
	for _, record := range of {
		if shows(record) {
			sockets[record.Place.Socket] = true
		}
		for _, seat := range seatsOf(record, attached, panes.Deepest) {
			sockets[seat.Socket] = true
		}
	}
	var surveys sync.WaitGroup
	for socket := range sockets {
		if on := l.serverAt(socket); on != nil {
			surveys.Go(func() { _, _ = l.survey(ctx, on) }) // Whoever needs the server meets the fault again.
		}
	}
	surveys.Wait()
}

// Arrive makes sure that the pane's program starts with the right tab in its environment.
func (l *Layout) Arrive(ctx context.Context, from api.Origin, pane records.Record) records.Record {
	if on := l.serverAt(from.Seat.Socket); on != nil {
		survey, _ := l.survey(ctx, on)
		if found, ok := paneAt(survey, from.Seat); ok {
			pane.Place = placeOf(on.Server, survey, found)
			pane.Tab = l.tabFor(survey, pane.Place, pane.Tab)
		}
	}
	return pane
}

// seatsOf returns a pane's seats, the one last attached first. A terminal that runs
// inside another pane has the seats of that pane.
func seatsOf(record records.Record, others []records.Record, depth int) []sidecar.Seat {
	seats := slices.Clone(record.Status.Seats)
	if depth == 0 || len(record.Status.ShownIn) == 0 {
		return seats
	}
	for _, outer := range others {
		if slices.Contains(record.Status.ShownIn, outer.Pane) {
			for _, seat := range seatsOf(outer, others, depth-1) {
				seat.Suspended = seat.Suspended || record.Status.Suspended
				seats = append(seats, seat)
			}
		}
	}
	return seats
}

// paneAt returns the tmux pane that a seat claims to be, if tmux bears that out.
func paneAt(survey tmux.Survey, seat sidecar.Seat) (tmux.Pane, bool) {
	pane, ok := survey.Pane(seat.Pane)
	return pane, ok && survey.PID == seat.Server && seat.Is(pane.TTY)
}

// survey asks a server for its panes, gives each record its place, and brings the
// server's @berth options up to date.
func (l *Layout) survey(ctx context.Context, on *server) (tmux.Survey, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, tmux.Timeout, tmux.ErrFrozen)
	defer cancel()
	if err := wait.Send(ctx, on.surveying, struct{}{}); err != nil {
		return tmux.Survey{}, err
	}
	defer func() { <-on.surveying }()
	// The records are read first, so that tmux has every seat that they name.
	all := l.table.All()
	survey, err := on.Survey(ctx)
	if errors.Is(err, tmux.ErrFrozen) || ctx.Err() != nil {
		return survey, context.Cause(ctx)
	}
	marks := map[string]tmux.Marks{}
	for _, record := range all {
		var seats []sidecar.Seat
		if record.Live() {
			seats = seatsOf(record, all, panes.Deepest)
		}
		l.bind(on.Server, survey, record, seats)
		for _, seat := range seats {
			if pane, ok := paneAt(survey, seat); ok && record.IsAgent() && !seat.Suspended {
				marks[pane.ID] = tmux.Marks{
					Pane: record.Pane, Name: record.Label(),
					State: string(record.Status.State), Status: view.Standing(record),
					Lane: string(record.Launch.Lane), OtherLane: string(otherLane(record.Launch)),
				}
			}
		}
	}
	if commands := survey.Mark(string(l.home), marks); len(commands) > 0 {
		_ = on.Do(ctx, commands...) // A pane may have closed since; the next survey makes up for it.
	}
	return survey, err
}

// otherLane returns the lane to which tmux's key for a handoff takes an agent.
func otherLane(current records.Launch) launchspec.Lane {
	switch kind, err := sidecar.Kinds().Named(current.Kind); {
	case current.Lane != launchspec.LaneTerminal:
		return launchspec.LaneTerminal
	case err == nil && slices.Contains(kind.Traits().Lanes, launchspec.LaneChat):
		return launchspec.LaneChat
	default:
		return launchspec.LaneACP
	}
}

// bind gives a pane the place of its first seat, if that is on this server.
func (l *Layout) bind(on tmux.Server, survey tmux.Survey, record records.Record, seats []sidecar.Seat) {
	place, shown, tab := record.Place, records.View{}, record.Tab
	elsewhere := place.Socket != on.Socket
	for i, seat := range seats {
		pane, ok := paneAt(survey, seat)
		if !ok {
			continue
		}
		if shown.Slot == "" && (!elsewhere || i == 0 || !shows(record)) {
			place, elsewhere = placeOf(on, survey, pane), false
			shown = viewOf(pane, i < len(record.Status.Seats) && l.wasOpenedFor(pane, record))
		}
		shown.Watched = shown.Watched || !seat.Suspended && survey.Watched(pane)
	}
	unchanged := place == record.Place && shown == record.Shown && (!shown.Watched || !record.Unseen)
	if elsewhere || unchanged || shown.Slot == "" && !shows(record) {
		return
	}
	if !sameWindow(place, record.Place) {
		tab = l.tabFor(survey, place, tab)
	}
	l.table.Show(record.Pane, tab, place, shown)
}

// viewerLine matches a viewer's command line, as tmux spells it.
var viewerLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(` ` + home.Internal + ` view .* (p\d+)$`)
})

// wasOpenedFor reports whether berth opened a tmux pane to show a pane, or another that has
// since passed its terminal on. It asks tmux, because a host's sidecar can claim any seat.
func (l *Layout) wasOpenedFor(pane tmux.Pane, record records.Record) bool {
	match := viewerLine().FindStringSubmatch(pane.Started)
	if match == nil {
		return false
	}
	first, _ := l.table.Get(match[1])
	return record.MaySpeakFor(first)
}

func placeOf(on tmux.Server, survey tmux.Survey, pane tmux.Pane) records.Place {
	place := records.Place{
		Socket: on.Socket, Program: on.Program, Server: survey.PID, Started: survey.Started, Window: pane.Window,
		Session: pane.SessionName, WindowIndex: pane.WindowIndex, Geometry: pane.Layout, PaneIndex: pane.Index,
	}
	if !pane.Automatic {
		place.WindowName = pane.WindowName
	}
	return place
}

func viewOf(pane tmux.Pane, dedicated bool) records.View {
	return records.View{
		Layout: name, Slot: pane.ID, WindowName: pane.WindowName, Active: pane.Active, Dedicated: dedicated,
	}
}

func sameServer(a, b records.Place) bool {
	return a.Socket == b.Socket && a.Server == b.Server && a.Started == b.Started
}

func sameWindow(a, b records.Place) bool { return sameServer(a, b) && a.Window == b.Window }

// tabOf returns the tab that stands for a window, or "" if none does yet.
func tabOf(window records.Place, all []records.Record) string {
	if i := slices.IndexFunc(all, func(r records.Record) bool { return sameWindow(r.Place, window) }); i >= 0 {
		return all[i].Tab
	}
	return ""
}

// tabFor returns the tab of a pane that comes into a window. A window without a tab
// takes the pane's own, unless that stands for another window which is still open.
func (l *Layout) tabFor(survey tmux.Survey, window records.Place, own string) string {
	all := l.table.All()
	if tab := tabOf(window, all); tab != "" {
		return tab
	}
	if slices.ContainsFunc(all, func(r records.Record) bool {
		if sameServer(r.Place, window) {
			return r.Tab == own && len(survey.Window(r.Place.Window)) > 0
		}
		return r.Tab == own && shows(r)
	}) {
		return l.table.NewTab()
	}
	return own
}

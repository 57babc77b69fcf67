// Package tmuxlayout shows panes in the person's own tmux, where a tab is a window.
//
// A tmux pane that berth opens runs only a viewer, which attaches to the pane. So the
// program gets nothing from tmux, and outlives it. A sidecar reports its seats, which are
// the tmux panes that its terminals are in. All else is asked of tmux at each call, so
// there is nothing to keep in step.
package tmuxlayout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/layout"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/tmux"
)

const name = "tmux"

// Layout is the tmux layout.
type Layout struct {
	table *panes.Table
	home  home.Home
	// binary is the copy of berth that a viewer runs.
	binary string

	mu sync.Mutex
	// servers has, by socket, those that the person's commands have come from. berth
	// speaks to no other, whatever a sidecar reports.
	servers map[string]*server
}

type server struct {
	tmux.Server
	// surveying holds a token during a survey, so that an older one is never applied last.
	surveying chan struct{}
}

// New returns the layout. It knows the servers that show a live pane, or showed one that is to be restored.
func New(table *panes.Table, h home.Home, binary string) *Layout {
	l := &Layout{table: table, home: h, binary: binary, servers: map[string]*server{}}
	for _, record := range table.All() {
		if record.Place.Socket != "" && (record.Live() || record.Status.Restorable) {
			l.addServer(tmux.Server{Socket: record.Place.Socket, Program: record.Place.Program})
		}
	}
	return l
}

func (l *Layout) addServer(found tmux.Server) *server {
	l.mu.Lock()
	defer l.mu.Unlock()
	added := &server{found, make(chan struct{}, 1)}
	if known := l.servers[found.Socket]; known != nil {
		added.surveying = known.surveying
	}
	l.servers[found.Socket] = added
	return added
}

func (l *Layout) serverAt(socket string) *server {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.servers[socket]
}

func (*Layout) Name() string { return name }

// shows reports whether tmux, and no other layout, is in charge of a pane.
func shows(pane records.Record) bool { return pane.Shown.Layout == name }

func (l *Layout) Meet(from api.Origin) {
	if from.Seat.Socket != "" {
		if found, err := tmux.Find(from.Seat, from.Environ); err == nil {
			l.addServer(found)
		}
	}
}

// A slot is the tmux pane that shows a pane, as a survey has just found it.
type slot struct {
	server *server
	survey tmux.Survey
	tmux.Pane
}

// onSlot acts on the tmux pane that shows a pane.
func (l *Layout) onSlot(ctx context.Context, pane records.Record, act func(slot) error) error {
	on := l.serverAt(pane.Place.Socket)
	survey, err := l.survey(ctx, on)
	if err != nil {
		return err
	}
	found, ok := survey.Pane(pane.Shown.Slot)
	if !ok || survey.PID != pane.Place.Server {
		return fmt.Errorf("the tmux pane %s has just closed", pane.Shown.Slot)
	}
	return act(slot{on, survey, found})
}

// viewer is the command line of a tmux pane that shows a pane.
func (l *Layout) viewer(pane string) []string {
	return []string{l.binary, home.Internal, "view", string(l.home), pane}
}

func (l *Layout) Open(ctx context.Context, near records.Record, pane string, how layout.Opening) (layout.Room, error) {
	var room layout.Room
	err := l.onSlot(ctx, near, func(s slot) error {
		// A cell is about half as wide as it is high, and text needs width.
		command := tmux.Split(s.Pane, how.Direction == api.SplitRight || how.Direction == "" && s.Cols > 3*s.Rows)
		if how.Tab {
			command = tmux.NewWindow(s.Session, tmux.Text(how.Name))
		}
		opened, err := s.server.Open(ctx, command, l.viewer(pane))
		if err == nil {
			room.Place, room.Size = near.Place, opened.Size
			room.Place.Window = opened.Window
			room.Close = func() { _ = s.server.Do(ctx, tmux.Kill(opened.Pane)) }
		}
		return err
	})
	return room, err
}

func (l *Layout) Focus(ctx context.Context, pane, target records.Record, byPerson bool) error {
	if target.Pane != pane.Pane {
		_, err := l.Open(ctx, pane, target.Pane, layout.Opening{Tab: target.Tab != pane.Tab, Name: target.Name})
		if err == nil {
			pane, err = l.table.AwaitWindow(ctx, target.Pane, name)
		}
		if err == nil && !shows(pane) {
			err = panes.ExitedError{Record: pane}
		}
		if err != nil {
			return err
		}
	}
	return l.onSlot(ctx, pane, func(s slot) error {
		// A person means the terminal that they sit at. An agent leaves that one alone if it can.
		err := s.server.Do(ctx, s.survey.Select(s.Pane, byPerson)...)
		if err == nil {
			_, err = l.survey(ctx, s.server)
		}
		return err
	})
}

func (l *Layout) Resize(ctx context.Context, pane records.Record, size sidecar.Size) error {
	return l.onSlot(ctx, pane, func(s slot) error { return s.server.Resize(ctx, s.Pane, size) })
}

func (l *Layout) Rename(ctx context.Context, pane records.Record, to string) error {
	return l.onSlot(ctx, pane, func(s slot) error { return s.server.Do(ctx, s.survey.Rename(s.Pane, to)...) })
}

// Close leaves a tmux pane alone in which the person started the program from their
// own shell: they are back at its prompt.
func (l *Layout) Close(ctx context.Context, pane records.Record) error {
	if !pane.Shown.Dedicated {
		return nil
	}
	return l.onSlot(ctx, pane, func(s slot) error { return s.server.Do(ctx, tmux.Kill(s.ID)) })
}

// Copy does for an agent what it would do itself if it saw tmux. By default tmux takes no text
// for the clipboard from a program's output, and that still holds for any other program.
func (l *Layout) Copy(ctx context.Context, pane records.Record, text []byte) error {
	if !slices.ContainsFunc(l.table.Live(), func(r records.Record) bool {
		return r.IsAgent() && shows(r) && sameServer(r.Place, pane.Place) && r.Shown.Slot == pane.Shown.Slot
	}) {
		return errors.New("no agent is shown there in tmux")
	}
	return l.serverAt(pane.Place.Socket).Copy(ctx, text)
}

func (l *Layout) Capture(ctx context.Context, pane records.Record, request api.Capture) (string, error) {
	return l.serverAt(pane.Place.Socket).Capture(ctx, pane.Shown.Slot, max(request.Scrollback, 0), request.ANSI)
}

func (l *Layout) Type(ctx context.Context, pane records.Record, request api.Send) error {
	return l.onSlot(ctx, pane, func(s slot) error {
		return s.server.Type(ctx, s.Pane, sidecar.Keystrokes(request.Text, request.Keys, s.AppCursor))
	})
}

// Announce uses the server that shows the pane. For a pane that no window shows, it uses every server.
func (l *Layout) Announce(ctx context.Context, about records.Record, line string) {
	l.mu.Lock()
	servers := slices.Collect(maps.Values(l.servers))
	l.mu.Unlock()
	for _, on := range servers {
		if !shows(about) || about.Place.Socket == on.Socket {
			survey, _ := l.survey(ctx, on)
			for _, command := range survey.Announce(line) {
				_ = on.Do(ctx, command) // The terminal may have gone since.
			}
		}
	}
}

func (l *Layout) Slots(ctx context.Context, caller string) (slots []layout.Slot) {
	shown := l.table.Where(func(r *records.Record) bool { return r.Live() && shows(*r) })
	if len(shown) == 0 {
		return nil
	}
	from := panes.Latest(shown)
	if i := slices.IndexFunc(shown, func(r records.Record) bool { return r.Pane == caller }); i >= 0 {
		from = shown[i]
	}
	on := l.serverAt(from.Place.Socket)
	survey, _ := l.survey(ctx, on)
	all, own := l.table.All(), map[string]records.Record{}
	for _, record := range all {
		for _, seat := range record.Status.Seats {
			if _, ok := paneAt(survey, seat); ok && record.Live() && !seat.Suspended {
				own[seat.Pane] = record
			}
		}
	}
	for _, pane := range survey.Panes {
		record, isOwn := own[pane.ID]
		if !isOwn {
			record = records.Record{Foreign: true, Pane: pane.ID, Command: pane.Command, Dir: pane.Dir}
			record.Place, record.Shown = placeOf(on.Server, survey, pane), viewOf(pane, true)
			record.Tab = cmp.Or(tabOf(record.Place, all), pane.Window)
			record.Status = sidecar.Status{State: sidecar.Running, PID: pane.PID}
		}
		slots = append(slots, layout.Slot{ID: pane.ID, Record: record})
	}
	return slots
}

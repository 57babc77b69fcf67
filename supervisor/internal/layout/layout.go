// Package layout is the interface to what shows panes. Each layout is a package
// below this one, and one line in server.Serve.
package layout

import (
	"context"
	"slices"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
)

// A Layout shows panes to the person. A program never runs under it: a window of
// a layout holds a terminal that is attached to the pane.
//
// A layout takes charge of a pane by calling [panes.Table.Show] with its own name in
// the view, usually from Refresh. The methods from Open to Type are then called for that
// pane. A new layout can embed builtin.Layout, and replace the methods that it needs.
type Layout interface {
	// Name is what the layout puts in [records.View].
	Name() string
	// Run is for work in the background. It is started with the supervisor, and its context ends with that.
	Run(context.Context)
	// Meet is told of each command that launches something from this machine, and is not an agent's.
	Meet(api.Origin)
	// Refresh brings the views of those panes up to date. For a list it gets the panes that are attached or
	// already in a window, and for any other call the target and the caller. To hear of every change, use
	// [panes.Table.Listen] in Run.
	Refresh(ctx context.Context, of ...records.Record)
	// Arrive returns the record of a pane that is about to be launched, with the tab and
	// the place that it has if the origin's terminal is in one of the layout's windows.
	Arrive(context.Context, api.Origin, records.Record) records.Record
	// Slots lists the parts of the windows that belong with a caller's pane, or else of those last used.
	Slots(ctx context.Context, caller string) []Slot
	// Announce shows the person a line of news about any pane, unless the setting notify.tmux is off.
	Announce(ctx context.Context, about records.Record, line string)
	// Restore shows again those of the panes that it showed last. No terminal shows them now.
	Restore(context.Context, api.Origin, []records.Record) error

	// Open makes room near a pane for another, which does not run yet.
	Open(ctx context.Context, near records.Record, pane string, how Opening) (Room, error)
	// Focus gives the focus to a pane. If the target is another pane, no terminal shows that, and
	// the layout shows it beside or in place of this one. byPerson is unset for an agent's call.
	Focus(ctx context.Context, pane, target records.Record, byPerson bool) error
	Resize(context.Context, records.Record, sidecar.Size) error
	Rename(ctx context.Context, pane records.Record, name string) error
	// Close takes away what showed a pane that was stopped. It is not called when a program ends by itself.
	Close(context.Context, records.Record) error
	// Copy puts text that a pane's agent has copied on the person's clipboard.
	Copy(ctx context.Context, pane records.Record, text []byte) error
	// Capture and Type act on a foreign pane, which has no sidecar.
	Capture(context.Context, records.Record, api.Capture) (string, error)
	Type(context.Context, records.Record, api.Send) error
}

// An Opening says where a new pane goes.
type Opening struct {
	// Tab asks for a new tab with that name, and not for a split in that direction.
	Tab       bool
	Name      string
	Direction api.Direction
}

// A Room is a slot in which a terminal is about to attach to a new pane. It is the
// zero value if the layout opened none.
type Room struct {
	Place records.Place
	Size  sidecar.Size
	// Close takes the slot away again.
	Close func()
}

// A Slot is a part of a window. If it shows none of berth's panes, its record is a
// foreign one, which is made up for the length of one call.
type Slot struct {
	ID     string
	Record records.Record
}

// A Set is all the layouts of a supervisor.
type Set struct {
	Panes *panes.Table
	// All has the built-in layout first.
	All []Layout
}

// Of returns the layout that is in charge of a pane.
func (s Set) Of(pane records.Record) Layout {
	return s.All[max(slices.IndexFunc(s.All, func(l Layout) bool { return l.Name() == pane.Shown.Layout }), 0)]
}

// Refresh is [Layout.Refresh] in every layout.
func (s Set) Refresh(ctx context.Context, of ...records.Record) {
	for _, l := range s.All {
		l.Refresh(ctx, of...)
	}
}

// Arrive is [Layout.Arrive] in every layout, if the origin's terminal is about to show the pane.
func (s Set) Arrive(ctx context.Context, from api.Origin, pane records.Record) records.Record {
	if from.Attach {
		for _, l := range s.All {
			pane = l.Arrive(ctx, from, pane)
		}
	}
	return pane
}

// Slots is [Layout.Slots] of every layout.
func (s Set) Slots(ctx context.Context, c access.Caller) (slots []Slot) {
	for _, l := range s.All {
		slots = append(slots, l.Slots(ctx, c.Pane)...)
	}
	return slots
}

// Locate finds a pane by its id, its name or its slot's id, and asks the layouts
// where it and the caller are now.
func (s Set) Locate(ctx context.Context, c access.Caller, name string) (records.Record, error) {
	target, err := c.Find(s.Panes, name)
	if err == nil {
		s.Refresh(ctx, target, c.Record)
		return c.Find(s.Panes, target.Pane)
	}
	if api.CodeOf(err) == api.NotFound {
		for _, slot := range s.Slots(ctx, c) {
			if slot.ID == name {
				return slot.Record, nil
			}
		}
	}
	return target, err
}

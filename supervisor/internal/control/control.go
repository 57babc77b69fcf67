// Package control has the commands that look at a pane or act on its program, and
// launch nothing. Where a command works on a foreign pane too, its layout stands in for the sidecar.
package control

import (
	"context"
	"slices"
	"sync"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/layout"
	"github.com/berth/berth/supervisor/internal/monitor"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/view"
)

// A Controller carries out those commands.
type Controller struct {
	Panes   *panes.Table
	Monitor *monitor.Monitor
	Layouts layout.Set
	// naming keeps two renames from giving out one name.
	naming sync.Mutex
}

// List returns every pane that the caller may see.
func (s *Controller) List(ctx context.Context, c access.Caller, _ struct{}) ([]api.Pane, error) {
	s.Layouts.Refresh(ctx, s.Panes.Where(func(r *records.Record) bool {
		return r.InWindow() || r.Status.Clients > 0
	})...)
	return view.List(s.Panes, c), nil
}

// ListLayout returns the live panes, and after them the foreign ones.
func (s *Controller) ListLayout(ctx context.Context, c access.Caller, _ struct{}) ([]api.Pane, error) {
	listed, err := s.List(ctx, c, struct{}{})
	listed = slices.DeleteFunc(listed, func(p api.Pane) bool { return p.State == sidecar.Exited })
	for _, slot := range s.Layouts.Slots(ctx, c) {
		if slot.Record.Foreign && c.Sees(slot.Record) {
			listed = append(listed, view.Pane(s.Panes, c, slot.Record))
		}
	}
	return listed, err
}

// Describe returns one pane.
func (s *Controller) Describe(_ context.Context, c access.Caller, pane records.Record, _ struct{}) (api.Pane, error) {
	return view.Pane(s.Panes, c, pane), nil
}

// Stop ends a pane's program, and closes what showed it.
func (s *Controller) Stop(ctx context.Context, c access.Caller, pane records.Record, _ struct{}) (api.Stopped, error) {
	if pane.Foreign {
		pane.Status.State = sidecar.Exited
		return api.Stopped{Pane: view.Pane(s.Panes, c, pane)}, s.Layouts.Of(pane).Close(ctx, pane)
	}
	pane, unlock, err := s.Panes.Lock(ctx, pane.Pane)
	if err != nil {
		return api.Stopped{}, err
	}
	defer unlock()
	shown := pane
	var swept sidecar.Swept
	if pane.Live() {
		pane, swept, err = s.Monitor.Stop(ctx, pane)
	} else if pane.Status.Restorable {
		pane, err = s.Panes.Dismiss(pane.Pane)
	}
	// The pane is stopped whatever the state of its layout, and its slot may have closed by itself.
	_ = s.Layouts.Of(shown).Close(context.WithoutCancel(ctx), shown)
	return api.Stopped{Pane: view.Pane(s.Panes, c, pane), Swept: swept}, err
}

// Select gives a pane the focus, and brings it to a terminal if none shows it.
func (s *Controller) Select(ctx context.Context, c access.Caller, pane records.Record, _ struct{}) (api.Pane, error) {
	if pane.Foreign {
		pane.Shown.Active = true
		return view.Pane(s.Panes, c, pane), s.Layouts.Of(pane).Focus(ctx, pane, pane, false)
	}
	if _, err := s.Monitor.Running(ctx, pane.Pane); err != nil {
		return api.Pane{}, err
	}
	shown := s.terminalFor(c, pane)
	if err := s.Layouts.Of(shown).Focus(ctx, shown, pane, !c.IsAgent()); err != nil {
		return api.Pane{}, err
	}
	pane, err := s.Panes.Select(pane.Pane)
	return view.Pane(s.Panes, c, pane), err
}

// terminalFor returns the pane whose terminal is to show the target: the target itself,
// or else the caller, or one in the target's tab, or the one last attached.
func (s *Controller) terminalFor(c access.Caller, target records.Record) records.Record {
	shown := s.Panes.Where(func(r *records.Record) bool {
		return r.Live() && r.Status.Clients != len(r.Status.ShownIn)
	})
	if target.Status.Clients > 0 || len(shown) == 0 {
		return target
	}
	chosen := panes.Latest(shown)
	for _, record := range shown {
		if record.Pane == c.Pane || record.Tab == target.Tab && chosen.Pane != c.Pane {
			chosen = record
		}
	}
	return chosen
}

// Rename gives a pane a name, in its layout too.
func (s *Controller) Rename(
	ctx context.Context, c access.Caller, pane records.Record, to protocol.Named,
) (api.Pane, error) {
	if to.Name == "" {
		return api.Pane{}, api.Errorf(api.Invalid, "the name is empty")
	}
	if !pane.Foreign { // A move writes the record that it began with, and a handoff passes the name on.
		locked, unlock, err := s.Panes.Lock(ctx, pane.Pane)
		if err != nil {
			return api.Pane{}, err
		}
		defer unlock()
		pane = locked
	}
	s.naming.Lock()
	defer s.naming.Unlock()
	err := s.Panes.CheckName(to.Name, pane.Pane)
	if err == nil {
		err = s.Layouts.Of(pane).Rename(ctx, pane, to.Name)
	}
	if err == nil && !pane.Foreign {
		pane, err = s.Panes.Rename(pane.Pane, to.Name)
	}
	return view.Pane(s.Panes, c, pane), err
}

// Resize sets a pane's size.
func (s *Controller) Resize(
	ctx context.Context, c access.Caller, pane records.Record, size sidecar.Size,
) (api.Pane, error) {
	if min(size.Cols, size.Rows) < 1 || max(size.Cols, size.Rows) > sidecar.LargestSide {
		return api.Pane{}, api.Errorf(api.Invalid, "columns and rows must be between 1 and %d", sidecar.LargestSide)
	}
	err := s.Layouts.Of(pane).Resize(ctx, pane, size)
	return view.Pane(s.Panes, c, pane), err
}

// Copy passes on text that a pane's agent has put on the clipboard.
func (s *Controller) Copy(
	ctx context.Context, _ access.Caller, pane records.Record, copied protocol.Copy,
) (struct{}, error) {
	return struct{}{}, s.Layouts.Of(pane).Copy(ctx, pane, copied.Text)
}

// Package builtin is the layout of a plain terminal. A terminal shows one pane at
// a time, and a tab is no more than the panes that name it.
package builtin

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/layout"
	"github.com/berth/berth/supervisor/internal/monitor"
	"github.com/berth/berth/supervisor/internal/records"
)

// Layout is in charge of each pane that no other layout shows.
type Layout struct{ Monitor *monitor.Monitor }

var (
	errNoWindow = errors.New("no window shows it")
	errNoAgent  = errors.New("no agent is shown there in a window")
)

// Focus switches the terminal that shows the pane over to the target.
func (l Layout) Focus(ctx context.Context, pane, target records.Record, _ bool) error {
	if target.Pane == pane.Pane {
		return nil
	}
	// The terminal could not tell this from a request of the host's own, and would not follow.
	if !pane.MaySpeakFor(target) {
		return fmt.Errorf(`the terminal shows %s, and cannot leave the host %s by itself; "berth attach %s" shows it`,
			pane.Pane, pane.Host, target.Pane)
	}
	return l.Monitor.Sidecar(pane.Pane).Switch(ctx, target.Pane, false)
}

func (l Layout) Resize(ctx context.Context, pane records.Record, size sidecar.Size) error {
	client, err := l.Monitor.Running(ctx, pane.Pane)
	if err != nil {
		return err
	}
	return client.Resize(ctx, size)
}

func (Layout) Arrive(_ context.Context, _ api.Origin, pane records.Record) records.Record {
	return pane
}

func (Layout) Open(context.Context, records.Record, string, layout.Opening) (layout.Room, error) {
	return layout.Room{}, nil
}

func (Layout) Name() string                                                { return "" }
func (Layout) Run(context.Context)                                         {}
func (Layout) Meet(api.Origin)                                             {}
func (Layout) Refresh(context.Context, ...records.Record)                  {}
func (Layout) Slots(context.Context, string) []layout.Slot                 { return nil }
func (Layout) Announce(context.Context, records.Record, string)            {}
func (Layout) Restore(context.Context, api.Origin, []records.Record) error { return nil }
func (Layout) Rename(context.Context, records.Record, string) error        { return nil }
func (Layout) Close(context.Context, records.Record) error                 { return nil }
func (Layout) Copy(context.Context, records.Record, []byte) error          { return errNoAgent }
func (Layout) Type(context.Context, records.Record, api.Send) error        { return errNoWindow }

func (Layout) Capture(context.Context, records.Record, api.Capture) (string, error) {
	return "", errNoWindow
}

package top

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/supervisor/api"
)

// A fetched is something about the selected pane that takes a call to learn.
type fetched[Value any] struct {
	// read gets the last value too, so that it can keep the layout of a text that has not changed.
	read func(ctx context.Context, pane api.Pane, last Value) (Value, error)
	// interval, if set, is how often it is read while no event says that it has changed.
	interval time.Duration

	value Value
	err   error
	// ready is unset until the value or the error is that of the pane as it is now.
	ready bool

	// of is the pane as it was when the last call began. stop is set while that is under way.
	of         api.Pane
	connection int
	stop       context.CancelFunc
	due        time.Time
}

// follow keeps the value fresh. If it is not wanted, it is dropped.
func (f *fetched[Value]) follow(m *model, pane api.Pane, wanted bool) tea.Cmd {
	changed := !sameState(pane, f.of) || pane.Conversation != f.of.Conversation || m.connection != f.connection
	switch {
	case !wanted:
		f.forget()
		return nil
	case changed:
		f.forget()
	case f.stop != nil, f.interval == 0, m.clock().Before(f.due):
		return nil
	}
	return f.refresh(m, pane)
}

// refresh reads the value again. The last one stays until then.
func (f *fetched[Value]) refresh(m *model, pane api.Pane) tea.Cmd {
	if f.stop != nil {
		f.stop()
	}
	ctx, stop := context.WithCancel(m.ctx)
	read, last := f.read, f.value
	f.of, f.connection, f.stop = pane, m.connection, stop
	return func() tea.Msg {
		value, err := read(ctx, pane, last)
		return then(func() {
			if ctx.Err() == nil {
				stop()
				f.value, f.err, f.ready, f.stop, f.due = value, err, true, nil, m.clock().Add(f.interval)
			}
		})
	}
}

func (f *fetched[Value]) forget() {
	if f.stop != nil {
		f.stop()
	}
	*f = fetched[Value]{read: f.read, interval: f.interval}
}

// has reports whether there is a value to show.
func (f *fetched[Value]) has() bool { return f.ready && f.err == nil }

package monitor

import (
	"context"
	"errors"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
)

// This file helps with calls to a sidecar, whose socket closes before its record says why.

const (
	// exitTimeout is how long a sidecar that failed a call has to be seen exiting.
	exitTimeout = time.Second
	// historyTimeout is how long a frozen sidecar may hold up a request for its earlier statuses.
	historyTimeout = 2 * time.Second
)

// Sidecar returns the client for a pane's sidecar.
func (m *Monitor) Sidecar(pane string) sidecar.Client {
	return sidecar.Client{Socket: m.Home.PaneSocket(pane)}
}

// Running is [Monitor.Sidecar], but waits for a pane that is being launched, and refuses one that has exited.
func (m *Monitor) Running(ctx context.Context, pane string) (sidecar.Client, error) {
	record, err := m.Panes.Await(ctx, pane, func(r records.Record) bool { return r.Status.Seq > 0 || r.Unreachable })
	if err == nil && !record.Live() {
		err = panes.ExitedError{Record: record}
	}
	return m.Sidecar(pane), err
}

// FailedByExit reports whether a call to a sidecar failed because its pane
// exited, and returns the pane's record.
func (m *Monitor) FailedByExit(ctx context.Context, pane string, failure error) (records.Record, bool) {
	if failure == nil {
		return records.Record{}, false
	}
	timeout := exitTimeout
	if record, _ := m.Panes.Get(pane); m.Machines(record.Host).ProvesDeath(failure) {
		timeout = catchUpTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	record, err := m.Panes.Await(ctx, pane, isUnreachable)
	return record, err == nil && !record.Live()
}

// Explain is [machine.Machine.Explain] on the pane's machine.
func (m *Monitor) Explain(ctx context.Context, pane records.Record, err error) error {
	return m.Machines(pane.Host).Explain(ctx, pane, err)
}

// AwaitReconnection reports whether a call failed because the link to its pane
// dropped, and the link has since come back.
func (m *Monitor) AwaitReconnection(ctx context.Context, pane records.Record, err error) bool {
	if !hosts.IsUnreachable(m.Explain(ctx, pane, err)) {
		return false
	}
	time.Sleep(redialPause) // Follow may not have marked the pane yet, and never does after a brief drop.
	_, err = m.Panes.Await(ctx, pane.Pane, func(r records.Record) bool { return !r.Unreachable })
	return err == nil
}

// Stop ends a pane's program. It returns the record once that has exited, and
// says what became of the pane's processes.
func (m *Monitor) Stop(ctx context.Context, pane records.Record) (records.Record, sidecar.Swept, error) {
	stopped, err := m.Sidecar(pane.Pane).Stop(ctx)
	err = m.Explain(ctx, pane, err)
	if err != nil && !errors.Is(err, sidecar.ErrGone) { // If the sidecar is gone, Follow is about to say so.
		return pane, sidecar.Swept{}, err
	}
	pane, err = m.Panes.AwaitExit(ctx, pane.Pane)
	return pane, stopped.Swept, err
}

// Statuses returns a live pane's statuses, from the numbered one to the record's own.
func (m *Monitor) Statuses(ctx context.Context, record records.Record, from uint64) (statuses []sidecar.Status) {
	if record.Live() && from < record.Status.Seq {
		ctx, cancel := context.WithTimeout(ctx, historyTimeout)
		defer cancel()
		_ = m.Sidecar(record.Pane).Watch(ctx, max(from, 1)-1, func(status sidecar.Status) {
			if status.Seq < record.Status.Seq {
				statuses = append(statuses, status)
			} else {
				cancel()
			}
		})
	}
	return append(statuses, record.Status)
}

// HelperEnviron is [machine.Machine.HelperEnviron], without the token and the mark
// of any pane that the launcher itself ran in.
func (m *Monitor) HelperEnviron(ctx context.Context, pane records.Record) (_ launchspec.Environ, dir string, _ error) {
	environ, dir, err := m.Machines(pane.Host).HelperEnviron(ctx, pane)
	return sidecar.WithoutPane(environ), dir, err
}

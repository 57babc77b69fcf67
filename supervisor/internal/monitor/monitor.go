// Package monitor follows the sidecars. It copies their reports into the pane
// table, notices one that has died, and adopts those of an earlier supervisor.
package monitor

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
)

const (
	// redialPause spaces the attempts to reach a sidecar. A socket gives no event when it starts to listen.
	redialPause = 50 * time.Millisecond
	// recheckInterval is how often a wait for a host looks whether its pane was forgotten.
	recheckInterval = time.Minute
	// adoptTimeout is how long a frozen sidecar may hold up the supervisor's start.
	adoptTimeout = 500 * time.Millisecond
	// catchUpTimeout is how long a record may lag behind a sidecar that has answered or died.
	// The clean-up after a death waits for the pane's processes.
	catchUpTimeout = 10 * time.Second
)

// A Monitor follows the sidecars of one state folder.
type Monitor struct {
	// Life ends when the supervisor stops.
	Life     context.Context
	Home     home.Home
	Panes    *panes.Table
	Machines func(host string) machine.Machine
	Log      hclog.Logger
	// AfterReport is called after each report has been applied. The functions must not block.
	AfterReport []func(before, after records.Record)
}

// Follow applies a sidecar's reports until its program has exited. It goes on during
// a shutdown, so that a move in progress can finish.
func (m *Monitor) Follow(pane string) {
	ctx := context.Background()
	// After a disconnection, a pane is reachable only once the reports up to this one are applied.
	var missed uint64
	for ; ; time.Sleep(redialPause) {
		record, ok := m.Panes.Get(pane)
		if !ok {
			return
		}
		on := m.Machines(record.Host)
		m.Panes.SetUnreachable(pane, record.Unreachable && record.Status.Seq < missed)
		err := m.Sidecar(pane).Watch(ctx, record.Status.Seq, func(status sidecar.Status) {
			m.apply(on, pane, status)
			if status.Seq >= missed {
				m.Panes.SetUnreachable(pane, false)
			}
		})
		if err == nil {
			return
		}
		fate, ok := m.AwaitFate(pane)
		if ok && !fate.Runs {
			m.apply(on, pane, m.lastStatus(pane, fate))
			return
		}
		missed = fate.Status.Seq
		if ok && machine.NothingListens(err) {
			on.Forward(ctx, pane)
		}
	}
}

func (m *Monitor) apply(on machine.Machine, pane string, status sidecar.Status) {
	if status.State == sidecar.Exited {
		on.Release(context.Background(), pane)
	}
	before, after := m.Panes.Report(pane, status)
	if status.State == sidecar.Exited && status.ExitCode != nil {
		m.Log.Info("pane.exited", "pane", pane, "exit_code", *status.ExitCode)
	}
	for _, tell := range m.AfterReport {
		tell(before, after)
	}
}

// AwaitFate asks a pane's machine what became of its sidecar, for as long as the
// machine takes to answer. It reports false if the pane is removed meanwhile.
func (m *Monitor) AwaitFate(pane string) (machine.Fate, bool) {
	for ; ; time.Sleep(redialPause) {
		record, ok := m.Panes.Get(pane)
		if !ok {
			return machine.Fate{}, false
		}
		on := m.Machines(record.Host)
		ctx, cancel := context.WithTimeout(context.Background(), recheckInterval)
		fate, err := machine.CheckSidecar.Call(ctx, on, machine.LastLaunchOf(record))
		if err == nil {
			cancel()
			return fate, true
		}
		m.Panes.SetUnreachable(pane, true)
		on.AwaitConnection(ctx)
		cancel()
	}
}

// lastStatus returns the status with which a dead sidecar's pane ends: the one
// that it saved as it exited, or else one that is made up for a crash.
func (m *Monitor) lastStatus(pane string, fate machine.Fate) sidecar.Status {
	if fate.Status.State == sidecar.Exited {
		return fate.Status
	}
	m.Log.Warn("pane.sidecar_lost", "pane", pane)
	record, _ := m.Panes.Get(pane)
	last := record.Status
	if fate.Known && fate.Status.Seq >= last.Seq {
		last = fate.Status
	}
	status := sidecar.Status{
		State: sidecar.Exited, Since: time.Now(), Restorable: true, Warning: fate.Status.Warning,
		Conversation: last.Conversation, LastTurn: last.LastTurn, Dir: last.Dir,
		SettingUp: last.SettingUp, TaskPending: last.TaskPending,
	}
	if last.InTurn || last.State == sidecar.Working { // A sidecar of the previous release reports only the state.
		status.Outcome = sidecar.Unfinished
	}
	return status
}

// Adopt dials the sidecars of all the panes that were live, and returns when their
// records are up to date.
func (m *Monitor) Adopt() {
	short, cancel := context.WithTimeout(m.Life, adoptTimeout)
	defer cancel()
	long, cancel := context.WithTimeout(m.Life, catchUpTimeout)
	defer cancel()
	for pane, host := range machine.Forwarded(m.Home) {
		record, ok := m.Panes.Get(pane)
		if !ok || !record.Live() && record.Moving == nil {
			m.Machines(host).Release(short, pane) // The last supervisor had no time to.
		} else if record.Salvaged() {
			m.Panes.SetHost(pane, host)
		}
	}
	var adoptions sync.WaitGroup
	for _, record := range m.Panes.All() {
		if record.Live() {
			go m.Follow(record.Pane)
			adoptions.Go(func() { m.catchUp(short, long, record) })
		} else { // A launch that died before it wrote its record may have left a sidecar.
			adoptions.Go(func() { _, _ = m.Sidecar(record.Pane).Stop(short) })
		}
	}
	adoptions.Wait()
}

// catchUp waits until Follow has brought a record up to date. short bounds the
// wait for a sidecar that says nothing, and long the wait for one that is known to be alive or dead.
func (m *Monitor) catchUp(short, long context.Context, record records.Record) {
	status, err := m.Sidecar(record.Pane).Status(short)
	switch {
	case err == nil:
		m.Panes.CompleteStatus(record.Pane, status)
		_, _ = m.Panes.Await(long, record.Pane, func(r records.Record) bool {
			return r.Status.Seq >= status.Seq || r.Unreachable
		})
	case machine.NothingListens(err) && m.Machines(record.Host).ProvesDeath(err):
		_, _ = m.Panes.AwaitExit(long, record.Pane) // After a reboot, restore must find every pane exited.
	default:
		_, _ = m.Panes.Await(short, record.Pane, isUnreachable)
	}
}

func isUnreachable(r records.Record) bool { return r.Unreachable }

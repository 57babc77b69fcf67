package machine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// spareDelay keeps the start of the next spare sidecar out of the way of the launch that took the last.
const spareDelay = 25 * time.Millisecond

// Local is the machine that the supervisor runs on. It keeps one spare sidecar
// started, so that a launch need not wait for one.
type Local struct {
	// life ends when the supervisor stops.
	life   context.Context
	home   home.Home
	binary string

	mu    sync.Mutex
	spare *sidecar.Spare
}

// NewLocal returns this machine. binary is the copy of berth that its sidecars run.
func NewLocal(life context.Context, h home.Home, binary string) *Local {
	return &Local{life: life, home: h, binary: binary}
}

// PrepareSpare starts a spare sidecar in the background, unless there is one.
func (m *Local) PrepareSpare() {
	time.AfterFunc(spareDelay, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.spare != nil || m.life.Err() != nil {
			return
		}
		// If this fails, a launch meets the same fault, and reports it.
		if spare, err := sidecar.NewSpare(m.home, m.binary); err == nil {
			m.spare = spare
		}
	})
}

func (m *Local) Spawn(_ context.Context, _ Launcher, pane string) (int, error) {
	defer m.PrepareSpare()
	if pid, ok := m.assignSpare(pane); ok {
		return pid, nil
	}
	return sidecar.Spawn(m.home, m.binary, pane)
}

// assignSpare gives the spare to a pane. It does not wait for one that is still starting.
func (m *Local) assignSpare(pane string) (pid int, ok bool) {
	if !m.mu.TryLock() {
		return 0, false
	}
	defer m.mu.Unlock()
	if m.spare == nil {
		return 0, false
	}
	pid, err := m.spare.Assign(pane)
	m.spare = nil
	return pid, err == nil
}

func (m *Local) Do(_ context.Context, call hosts.Call) error { return call.Run(m.home) }

func (m *Local) Enter(_ context.Context, from Launcher) (Machine, hosts.Facts, error) {
	return m, hosts.Facts{Home: m.home, Binary: m.binary, Dir: from.Dir, Environ: from.Environ, Umask: from.Umask}, nil
}

func (m *Local) HelperEnviron(ctx context.Context, pane records.Record) (launchspec.Environ, string, error) {
	kept, err := sidecar.Client{Socket: m.home.PaneSocket(pane.Pane)}.Environment(ctx)
	return kept.Environ, pane.Dir, err
}

func (m *Local) OpenPast(_ context.Context, owner sidecar.PastOwner) (Past, error) {
	return sidecar.OpenPast(m.home, owner)
}

func (m *Local) Bury(_ context.Context, last LastLaunch) { sidecar.Bury(m.home, last.Pane, last.Mark) }

func (*Local) Inherit(_ context.Context, from Launcher, _ records.Record) (Launcher, error) {
	return from, nil
}

func (*Local) Host() string                                   { return "" }
func (*Local) Connect(context.Context, Launcher) error        { return nil }
func (*Local) Upgrade(context.Context, Launcher) error        { return nil }
func (*Local) Connected(context.Context) bool                 { return true }
func (*Local) AwaitConnection(context.Context)                {}
func (*Local) Recipe(mcp settings.MCP) (settings.MCP, string) { return mcp, "resolved" }
func (*Local) MaySee(settings.Profile) bool                   { return true }
func (*Local) Forward(context.Context, string)                {}
func (*Local) Release(context.Context, string)                {}
func (*Local) ProvesDeath(err error) bool                     { return errors.Is(err, sidecar.ErrGone) }

func (*Local) Explain(_ context.Context, _ records.Record, err error) error { return err }

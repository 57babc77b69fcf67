package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// A remote is a host, which its relay leads to. binary is the supervisor's copy of berth.
type remote struct {
	hosts.Link
	binary string
}

func (m remote) Host() string { return m.Name }

func (m remote) Connect(ctx context.Context, from Launcher) error {
	config, err := settings.Load(from.Settings)
	if err != nil {
		return err
	}
	host, err := config.Host(m.Name)
	if err != nil {
		return err
	}
	return m.Link.Connect(ctx, hosts.Target{Host: host, Environ: from.Environ, Build: m.binary},
		func(hosts.Progress) {})
}

func (m remote) Upgrade(ctx context.Context, from Launcher) error {
	state, err := m.State(ctx)
	if err != nil || len(state.Builds) == 0 || state.Builds[len(state.Builds)-1] == m.binary {
		return nil // If the link is down, the next call says so.
	}
	return m.Connect(ctx, from)
}

func (m remote) Enter(ctx context.Context, from Launcher) (Machine, hosts.Facts, error) {
	startsHere := from.host == m.Name
	if !startsHere {
		if err := m.Connect(ctx, from); err != nil {
			return m, hosts.Facts{}, err
		}
	}
	pinned, err := m.Pinned(ctx)
	if err != nil {
		return m, hosts.Facts{}, err
	}
	facts, err := hosts.Describe(ctx, pinned)
	if startsHere {
		facts.Environ, facts.Umask = from.onHost.Environ, from.onHost.Umask
	}
	return remote{pinned, m.binary}, facts, err
}

func (m remote) Connected(ctx context.Context) bool {
	_, err := hosts.Describe(ctx, m)
	return err == nil
}

func (m remote) Inherit(ctx context.Context, from Launcher, pane records.Record) (_ Launcher, err error) {
	from.host, from.onHost, from.Umask = m.Name, from.Origin, 0o022
	from.Environ, from.Dir, err = m.HelperEnviron(ctx, pane)
	return from, err
}

func (m remote) HelperEnviron(ctx context.Context, pane records.Record) (launchspec.Environ, string, error) {
	environ, err := m.Environ(ctx, pane.Pane)
	return environ, cmp.Or(environ.Get("HOME"), "/"), err
}

func (remote) Recipe(mcp settings.MCP) (settings.MCP, string) { return mcp.Fixed(), "fixed" }

func (m remote) MaySee(profile settings.Profile) bool { return profile.Host == m.Name }

func (m remote) OpenPast(ctx context.Context, owner sidecar.PastOwner) (Past, error) {
	_, err := sidecar.OpenPast(m.Home, owner) // This refuses an agent whose conversations berth cannot read.
	return &hostedPast{ctx, m, owner}, err
}

func (m remote) Spawn(ctx context.Context, from Launcher, pane string) (pid int, err error) {
	err = m.Link.Forward(ctx, pane, from.Environ)
	if err == nil {
		pid, err = spawn.Call(ctx, m, pane)
	}
	if err != nil {
		m.Release(ctx, pane)
	}
	return pid, err
}

func (m remote) Forward(ctx context.Context, pane string) {
	_ = m.Link.Forward(ctx, pane, nil) // If this fails, so does the next call to the sidecar.
}

func (m remote) Bury(ctx context.Context, last LastLaunch) { _, _ = CheckSidecar.Call(ctx, m, last) }

func (remote) ProvesDeath(error) bool { return false }

func (m remote) Explain(ctx context.Context, pane records.Record, err error) error {
	if !errors.Is(err, sidecar.ErrGone) {
		return err
	}
	switch found, linkErr := CheckSidecar.Call(ctx, m, LastLaunchOf(pane)); {
	case linkErr != nil && pane.Unreachable:
		return fmt.Errorf("%w; what runs there goes on, and berth keeps trying", linkErr)
	case linkErr != nil, found.Runs && found.Known:
		return hosts.Lost(m.Name)
	default:
		return err
	}
}

// Forwarded returns the host of each pane whose socket a relay forwards.
func Forwarded(h home.Home) map[string]string {
	hostOf := map[string]string{}
	for _, link := range hosts.Links(h) {
		for _, pane := range link.Panes() {
			hostOf[pane] = link.Name
		}
	}
	return hostOf
}

// RelayBuilds returns the copies of berth that the relays need.
func RelayBuilds(ctx context.Context, h home.Home) (builds []string) {
	for _, link := range hosts.Links(h) {
		state, _ := link.State(ctx) // A relay without a channel needs them too.
		builds = append(builds, state.Builds...)
	}
	return builds
}

package files

import (
	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/settings"
	"github.com/berth/berth/supervisor/internal/signin"
)

// A Dialer is how one caller reaches the targets that the settings declare.
type Dialer struct {
	// Machine returns the backend for a host's name in the settings, which is empty or "local" for this machine.
	Machine func(host string) Backend
	// Home, Environ and Dir are for signing in.
	Home    home.Home
	Environ launchspec.Environ
	Dir     string
	Bearers *Bearers
	Caller  string
}

// Target returns a declared target's backend and policy. It connects to nothing yet.
func (d Dialer) Target(config settings.Settings, declared *settings.Target) (Target, error) {
	target := Target{
		Name: declared.Name, Backend: d.Machine(declared.Host),
		Policy: Policy{Roots: declared.Roots, Writable: declared.Writable, MaxSize: config.Files.MaxSize},
	}
	if declared.URL != "" {
		source := signin.Source{
			Server: config.TargetServer(declared), Home: d.Home, Dir: d.Dir, Environ: sidecar.WithoutPane(d.Environ),
		}
		target.Backend = Remote{Source: source, Bearers: d.Bearers, Caller: d.Caller}
	}
	return target, declared.Check()
}

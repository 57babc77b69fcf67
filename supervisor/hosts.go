package supervisor

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/doctor"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/settings"
)

// A Host is one of the settings', as a command reaches it.
type Host struct {
	place  home.Place
	config settings.Settings
	target hosts.Target
	// Progress hears how many bytes of berth have been copied there.
	Progress func(sent, size int64)
}

// FindHost reads the settings of a host. Its command is run with that environment.
func FindHost(place home.Place, environ launchspec.Environ, name string) (Host, error) {
	config, err := settings.Load(place.Settings)
	if err != nil {
		return Host{}, err
	}
	host, err := config.Host(name)
	return Host{place, config, hosts.Target{Host: host, Environ: environ}, func(int64, int64) {}}, err
}

func (h Host) progress(p hosts.Progress) { h.Progress(p.Sent, p.Size) }

// Install copies this build to the host unless it is there, and returns its path.
func (h Host) Install(ctx context.Context) (string, error) {
	channel, err := hosts.Dial(ctx, h.place.Home, h.target, h.progress)
	if err != nil {
		return "", err
	}
	defer channel.Close()
	facts, err := hosts.Describe(ctx, channel)
	return facts.Binary, err
}

// InstallFrom is [Host.Install] with the binary of an archive, which [ImportArchive] keeps.
func (h Host) InstallFrom(ctx context.Context, archive, version string) (path string, err error) {
	if h.target.Binary != "" {
		return "", fmt.Errorf("hosts.%s.binary is set, and would be used instead of the archive; remove that setting",
			h.target.Name)
	}
	h.target.Imported, _, err = hosts.Import(h.place.Home, archive, version)
	if err != nil {
		return "", err
	}
	return h.Install(ctx)
}

// ImportArchive keeps the binary of a release archive for all hosts of its platform, and returns where. The archive
// must be of that version.
func ImportArchive(place home.Place, archive, version string) (path string, err error) {
	_, path, err = hosts.Import(place.Home, archive, version)
	return path, err
}

// IsSSHShim reports whether a host's command has started this process in place of ssh.
func IsSSHShim() bool { return hosts.IsShim() }

// RunSSHShim replaces such a process with the real ssh. It returns only if that fails.
func RunSSHShim() error { return hosts.Shim() }

// Check installs this build, and checks all that a launch there depends on.
func (h Host) Check(ctx context.Context) []Finding {
	return doctor.CheckHost(ctx, h.place, h.config, h.target, h.progress)
}

// WakeHosts gives an environment to each relay that has panes and no channel. A
// supervisor has none to give, after a reboot or once an ssh agent has changed.
func WakeHosts(ctx context.Context, place home.Place, environ launchspec.Environ) {
	// Only a relay that has to be started is waited for, and not for long.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	var waking sync.WaitGroup
	for _, link := range hosts.Links(place.Home) {
		if len(link.Panes()) == 0 {
			continue
		}
		link.UseSSHAgent(environ)
		waking.Go(func() {
			if _, err := link.State(ctx); err == nil {
				return
			}
			if host, err := FindHost(place, environ, link.Name); err == nil && !link.Nudge(ctx, host.target) {
				_ = host.Connect(ctx, false) // Its panes show as unreachable.
			}
		})
	}
	waking.Wait()
}

// Connect returns once the host's relay has a channel that answers. With
// fresh that is a new one, which has the host's environment as it is now.
func (h Host) Connect(ctx context.Context, fresh bool) error {
	link := hosts.Link{Home: h.place.Home, Name: h.target.Name}
	if fresh {
		link.HangUp(ctx)
	}
	err := link.Connect(ctx, h.target, h.progress)
	if err == nil {
		_, err = hosts.Describe(ctx, link)
	}
	return err
}

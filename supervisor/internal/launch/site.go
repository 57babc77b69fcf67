package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/joined"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// An Origin is who asks for a launch, and the environment and settings that it starts from.
type Origin struct {
	machine.Launcher
	Caller access.Caller
	// denied names the variables that the caller's pane did not get.
	denied []string
}

// OriginOf returns the origin of a call.
//
// The person's environment is their command's, and an agent's is the one that its pane
// was launched from. A command in a plain pane brings its own. The variables that were
// withheld from that pane are added, so that an agent started there can get its provider's key.
func (l *Launcher) OriginOf(ctx context.Context, c access.Caller, given api.Origin) (Origin, error) {
	l.meet(c, given)
	if c.IsGuest() { // Its tmux is not this machine's.
		given.Seat = sidecar.Seat{}
	}
	from := Origin{Launcher: machine.Launcher{Origin: given, Settings: c.Launch.Settings}, Caller: c}
	if c.IsPerson() && len(given.Environ) == 0 {
		return from, api.Errorf(api.Invalid,
			"the call has neither a pane's token nor an environment to start from; make it from inside a pane")
	}
	if c.IsPerson() {
		place, err := home.Find(given.Environ)
		from.Settings = place.Settings
		return from, err
	}
	kept, err := l.environmentOf(ctx, c.Record)
	if err != nil {
		return from, fmt.Errorf("cannot read the environment of pane %s: %w", c.Pane, err)
	}
	if c.IsAgent() || len(given.Environ) == 0 {
		from.Environ, from.Umask, from.denied = kept.Environ, kept.Umask, kept.Removed
	} else {
		from.Environ, from.denied = commandEnviron(given.Environ, kept)
	}
	from.Launcher, err = l.Monitor.Machines(c.Host).Inherit(ctx, from.Launcher, c.Record)
	return from, err
}

// environmentOf returns what a live pane was launched from.
func (l *Launcher) environmentOf(ctx context.Context, pane records.Record) (sidecar.Environment, error) {
	kept, err := l.Monitor.Sidecar(pane.Pane).Environment(ctx)
	if len(kept.Set) == 0 { // A sidecar of an older build takes the profile's variables for the launcher's.
		kept.Environ, kept.Set = kept.Environ.Without(pane.Launch.Set...), kept.Environ.Only(pane.Launch.Set...)
	}
	return kept, err
}

// commandEnviron returns the environment of a command in a plain pane, without what the pane's profile has set,
// and with the launcher's variables that the pane did not get. denied names those that were withheld from it.
func commandEnviron(own launchspec.Environ, pane sidecar.Environment) (_ launchspec.Environ, denied []string) {
	own = slices.DeleteFunc(slices.Clone(own), func(entry string) bool { return slices.Contains(pane.Set, entry) })
	missing := pane.Environ.Only(slices.Concat(pane.Removed, pane.Set.Names())...).Without(own.Names()...)
	return slices.Concat(own, missing), missing.Only(pane.Removed...).Names()
}

// liveOrigin returns the origin that a live pane was launched from, whoever asks.
func (l *Launcher) liveOrigin(
	ctx context.Context, c access.Caller, given api.Origin, pane records.Record,
) (Origin, error) {
	l.meet(c, given)
	kept, err := l.environmentOf(ctx, pane)
	if err != nil {
		return Origin{}, err
	}
	given.Environ, given.Umask = kept.Environ, kept.Umask
	on := l.Monitor.Machines(pane.Host)
	from, err := on.Inherit(ctx, machine.Launcher{Origin: given, Settings: pane.Launch.Settings}, pane)
	if err == nil {
		err = on.Upgrade(ctx, from)
	}
	return Origin{from, c, kept.Denied}, err
}

// meet tells the layouts of a command that the person may have typed on this machine.
func (l *Launcher) meet(c access.Caller, given api.Origin) {
	if !c.IsAgent() && !c.IsGuest() {
		for _, each := range l.Layouts.All {
			each.Meet(given)
		}
	}
}

// A Site is the machine that a launch is to run on, and what the launch starts from
// there. Its own folder and environment are that machine's. Those of From are for
// programs on the supervisor's machine.
type Site struct {
	machine.Machine
	hosts.Facts
	From Origin
}

// SiteOn connects to a machine for a launch from that origin.
func (l *Launcher) SiteOn(ctx context.Context, from Origin, host string) (Site, error) {
	on, facts, err := l.Monitor.Machines(host).Enter(ctx, from.Launcher)
	return Site{on, facts, from}, err
}

// SiteOf returns the site of a pane's next launch. A live pane is launched again
// from its own environment, whoever asks, and an exited one from the caller's.
func (l *Launcher) SiteOf(ctx context.Context, c access.Caller, given api.Origin, pane records.Record) (Site, error) {
	var from Origin
	var err error
	if pane.Live() {
		from, err = l.liveOrigin(ctx, c, given, pane)
	} else {
		from, err = l.OriginOf(ctx, c, given)
	}
	if err != nil {
		return Site{}, err
	}
	return l.SiteOn(ctx, from, pane.Host)
}

// ChooseSite returns the site of a new pane: on askedHost, or else on its profile's host, or else on
// the record's. If that is another machine than the record's, it moves the record there, into typedDir.
func (l *Launcher) ChooseSite(
	ctx context.Context, from Origin, pane *records.Record, askedHost, typedDir string,
) (Site, error) {
	config, err := settings.Load(from.Settings)
	if err == nil {
		err = from.Caller.MayUseProfile(config, pane.Profile)
	}
	if err != nil {
		return Site{}, err
	}
	if profile := config.Profiles[pane.Profile]; askedHost == "" && profile != nil {
		askedHost = profile.Host
	}
	host := machine.HostOf(cmp.Or(askedHost, pane.Host))
	if host == pane.Host {
		return l.SiteOn(ctx, from, host)
	}
	if err := from.Caller.MayOpenOn(host); err != nil {
		return Site{}, err
	}
	site, err := l.SiteOn(ctx, from, host)
	if err != nil {
		return site, err
	}
	if !filepath.IsAbs(typedDir) {
		site.Dir = site.StartDir()
	}
	pane.Host, pane.Dir = host, site.Folder(typedDir)
	if host != from.Caller.Host && !from.Caller.IsGuest() {
		pane.LaunchedIn = from.Dir // "berth resume" in this folder then finds the pane.
	}
	return site, nil
}

// CheckProfile refuses a new profile for a pane if it would take the pane to another machine.
func (o Origin) CheckProfile(pane records.Record, profile string) error {
	config, err := settings.Load(o.Settings)
	if p := config.Profiles[profile]; p != nil && p.Host != "" && machine.HostOf(p.Host) != pane.Host {
		return api.Errorf(api.Invalid, "the profile %s runs on %s, and the pane's conversation and files are on %s",
			profile, machine.Describe(p.Host), machine.Describe(pane.Host))
	}
	return cmp.Or(err, o.Caller.MayUseProfile(config, profile))
}

// KindOf returns the kind of a pane's last launch.
func (o Origin) KindOf(pane records.Record) launchspec.Kind {
	kind := sidecar.Kinds().Launched(pane.Launch.Kind)
	if _, described := kind.(launchspec.Described); !described { // No file of the person's can replace it.
		return kind
	}
	return settings.DefaultsBeside(cmp.Or(pane.Launch.Settings, o.Settings)).KindOrBare(kind.Name())
}

// StartDir returns the folder in which the machine's panes start unless they are given one.
func (s Site) StartDir() string {
	config, _ := settings.Load(s.From.Settings) // The launch reports a fault in them.
	if declared := config.Hosts[s.Host()]; declared != nil {
		return s.Folder(declared.Dir)
	}
	return s.Dir
}

// PastOf returns what a pane's agent has left in a folder of the site.
func (l *Launcher) PastOf(ctx context.Context, site Site, pane records.Record, dir string) (machine.Past, error) {
	if pane.Lineage.HandedTo != "" {
		return nil, panes.ExitedError{Record: pane}
	}
	if pane.Salvaged() {
		return nil, l.Panes.Store.Damage(pane.Pane)
	}
	if pane.Launch.Kind == (launchspec.Command{}).Name() && !pane.HasPast() {
		return nil, errors.New("it runs a plain program, which has no conversation, and has reported no turn")
	}
	past, err := joinedPast(ctx, site, pane, dir)
	if len(past.Earlier) == 0 {
		return past.Past, err
	}
	return past, err
}

func joinedPast(ctx context.Context, site Site, pane records.Record, dir string) (past joined.Past, err error) {
	environ := site.environOf(pane)
	state := launchspec.Kinds{site.From.KindOf(pane)}.StatePaths(environ)
	past.Earlier = pane.Lineage.Earlier
	past.Open = func(kind string) (machine.Past, error) {
		return site.OpenPast(ctx, sidecar.PastOwner{
			Kind: kind, Environ: environ, Dir: dir, Visited: pane.Visited, Earlier: pane.Lineage.Dirs(), State: state,
		})
	}
	past.Past, err = past.Open(pane.Launch.Kind)
	return past, err
}

// environOf returns the site's environment with the variables of a pane's profile, as far as the settings load.
func (s Site) environOf(pane records.Record) launchspec.Environ {
	config, _ := settings.Load(s.From.Settings)
	profile, _ := config.Profile(pane.Profile)
	return profile.Environ(s.Environ)
}

// TypedIn returns the folder in which the caller typed a request's paths, or "" if that is on another machine.
func (s Site) TypedIn(given api.Origin) string {
	if s.From.Caller.Host != s.Host() {
		return ""
	}
	return given.Dir
}

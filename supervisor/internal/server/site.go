package server

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// A site is the machine that a pane is on, and what a launch there starts from.
// Of an origin, only this part is ever a host's: the rest is for what runs here.
type site struct {
	link hosts.Link
	hosts.Facts
}

// link returns the way to a host, or with "" to this machine.
func (s *server) link(host string) hosts.Link { return hosts.Link{Home: s.home, Name: host} }

// toward returns the origin with its site on that host, or with "" here.
func (s *server) toward(ctx context.Context, from origin, host string) (origin, error) {
	there, link := from.site.link.Name == host, s.link(host)
	switch {
	case there && from.site.Binary != "":
		return from, nil
	case host == "":
		from.site = site{link, hosts.Facts{Home: s.home, Binary: s.binary, Dir: from.Dir, Environ: from.Environ, Umask: from.Umask}}
		return from, nil
	case !there:
		config, err := settings.Load(from.settings)
		if err == nil {
			_, err = hosts.Reach(ctx, s.home, config, host, from.Environ)
		}
		if err != nil {
			return from, err
		}
	}
	link, err := link.Pinned(ctx)
	if err != nil {
		return from, err
	}
	facts, err := hosts.Describe(ctx, link)
	if there {
		facts.Environ, facts.Umask = from.site.Environ, from.site.Umask
	}
	from.site = site{link, facts}
	return from, err
}

// inheritedOn takes an origin whose environment is that of a hosted pane. That
// becomes its site's, and never reaches a program on this machine.
func (s *server) inheritedOn(ctx context.Context, from origin, pane records.Record) (_ origin, err error) {
	if pane.Host == "" {
		return from, nil
	}
	from.site = site{s.link(pane.Host), hosts.Facts{Dir: from.Dir, Environ: from.Environ, Umask: from.Umask}}
	from.Environ, from.Dir, err = s.localTo(ctx, pane)
	from.Umask = 0o022
	return from, err
}

// localTo returns what a program on this machine gets, when it serves a pane.
func (s *server) localTo(ctx context.Context, pane records.Record) (_ launchspec.Environ, dir string, _ error) {
	if pane.Host == "" {
		kept, err := s.sidecar(pane.Pane).Environment(ctx)
		return kept.Environ, pane.Dir, err
	}
	environ, err := s.link(pane.Host).Environ(ctx, pane.Pane)
	return environ, cmp.Or(environ.Get("HOME"), "/"), err
}

// place puts a new pane on the host that was asked for, or its profile's. If
// that is not the one that the record has, the folder is dir, as it was typed.
func (s *server) place(ctx context.Context, from origin, record *records.Record, host, dir string) (origin, error) {
	config, err := settings.Load(from.settings)
	if err != nil {
		return from, err
	}
	if err := from.caller.mayRead(config, record.Profile); err != nil {
		return from, err
	}
	if profile := config.Profiles[record.Profile]; host == "" && profile != nil {
		host = profile.Host
	}
	if host = cmp.Or(host, record.Host); host == settings.Local {
		host = ""
	}
	if host == record.Host {
		return s.toward(ctx, from, host)
	}
	if err := from.caller.mayCross(host); err != nil {
		return from, err
	}
	if from, err = s.toward(ctx, from, host); err != nil {
		return from, err
	}
	if declared := config.Hosts[host]; declared != nil && !filepath.IsAbs(dir) {
		from.site.Dir = from.site.Folder(declared.Dir)
	}
	record.Host, record.Dir = host, from.site.Folder(dir)
	if host != "" && from.caller.Host == "" {
		record.LaunchedIn = from.Dir
	}
	return from, nil
}

// staysOn refuses a profile that would take a pane to another machine.
func staysOn(from origin, record records.Record, profile string) error {
	config, err := settings.Load(from.settings)
	if p := config.Profiles[profile]; p != nil && p.Host != "" && p.Host != cmp.Or(record.Host, settings.Local) {
		return api.Errorf(api.Invalid, "the profile %s runs on %s, and the pane's conversation and files are on %s", profile, machineName(p.Host), machineName(record.Host))
	}
	return cmp.Or(err, from.caller.mayRead(config, profile))
}

func machineName(host string) string {
	if host == "" || host == settings.Local {
		return "this machine"
	}
	return "the host " + host
}

package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/files"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/settings"
)

// targets checks all targets at once, since one that is down takes its time. No launch depends on a target,
// so a fault is only a warning.
func (c *checker) targets(ctx context.Context, config settings.Settings) {
	names := slices.Sorted(maps.Keys(config.Targets))
	each := make([]checker, len(names))
	var checks sync.WaitGroup
	for i, name := range names {
		each[i] = checker{place: c.place, environ: c.environ, dir: c.dir}
		checks.Go(func() { each[i].target(ctx, config, config.Targets[name]) })
	}
	checks.Wait()
	for _, one := range each {
		c.findings = append(c.findings, one.findings...)
	}
}

// target lists each of a target's roots, as "berth files ls" would.
func (c *checker) target(ctx context.Context, config settings.Settings, declared *settings.Target) {
	check, fix := "target "+declared.Name, fmt.Sprintf("correct [targets.%s]", declared.Name)
	var backend files.Backend = files.Local{}
	dialer := files.Dialer{
		Machine: func(string) files.Backend { return backend },
		Home:    c.place.Home, Environ: c.environ, Dir: c.dir, Bearers: new(files.Bearers),
	}
	if declared.Host != "" && declared.Host != settings.Local && declared.Check() == nil {
		host, err := config.Host(declared.Host)
		if err != nil {
			c.warn(check, err.Error(), fix)
			return
		}
		channel, err := hosts.Dial(ctx, c.place.Home, hosts.Target{Host: host, Environ: c.environ}, nil)
		if errors.Is(err, hosts.ErrNotInstalled) {
			c.ok(check, fmt.Sprintf(`%s answers; the roots can be checked once "berth host check %[1]s" `+
				`has copied berth there`, host.Name))
			return
		} else if err != nil {
			c.warn(check, err.Error(), fmt.Sprintf(`run "berth host check %s"`, host.Name))
			return
		}
		defer channel.Close()
		backend = files.Host(func(context.Context) (hosts.Endpoint, error) { return channel, nil })
	}
	target, err := dialer.Target(config, declared)
	if err != nil {
		c.warn(check, err.Error(), fix)
		return
	}
	where := "on " + cmp.Or(declared.Host, "this machine")
	address, _ := credential.ParseURL(declared.URL)
	if address != nil {
		where, fix = "at "+credential.Origin(address), "start its server, or "+fix
	}
	if roots, err := listRoots(ctx, target); err != nil {
		c.warn(check, err.Error(), fix)
	} else {
		c.ok(check, fmt.Sprintf("%q %s", roots, where))
	}
	if address != nil && address.Scheme != "https" && !credential.IsLoopback(address) {
		c.warn(check, "its bearer and its files cross the network in the clear", "use an https URL")
	}
}

// listRoots returns a target's roots, once each could be listed. A files server may have the only ones.
func listRoots(ctx context.Context, target files.Target) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	list := func(root string) (files.Result, error) {
		result, err := new(files.Broker).Do(ctx, "", target, files.Request{Op: files.List, Path: root, Limit: 1})
		if err != nil && ctx.Err() != nil {
			err = fmt.Errorf("it did not answer within %v", checkTimeout)
		}
		return result, err
	}
	roots := target.Policy.Roots
	if len(roots) == 0 {
		result, err := list("")
		return result.Listing.Roots, err
	}
	for _, root := range roots {
		if _, err := list(root); err != nil {
			return nil, fmt.Errorf("cannot list %s: %w", root, err)
		}
	}
	return roots, nil
}

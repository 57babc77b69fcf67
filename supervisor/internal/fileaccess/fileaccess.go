// Package fileaccess serves the calls on files. Each call checks the grant, reads the
// settings, chooses the target's backend and policy, goes through the broker, and is logged.
package fileaccess

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/files"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// A Gate is what the supervisor keeps between those calls.
type Gate struct {
	*launch.Launcher
	broker  files.Broker
	bearers files.Bearers
}

// List lists a folder.
func (g *Gate) List(ctx context.Context, c access.Caller, in api.FileList) (api.FileListing, error) {
	result, err := g.do(ctx, c, in.FileAt, files.Request{Op: files.List, Limit: in.Limit})
	return result.Listing, err
}

// Stat describes a file or a folder.
func (g *Gate) Stat(ctx context.Context, c access.Caller, at api.FileAt) (api.FileInfo, error) {
	result, err := g.do(ctx, c, at, files.Request{Op: files.Stat})
	return result.Info, err
}

// Read reads a file.
func (g *Gate) Read(ctx context.Context, c access.Caller, in api.FileRead) (api.FileContent, error) {
	request := files.Request{Op: files.Read, Path: in.Path, Line: in.Line, Offset: in.Offset, Limit: in.Limit}
	if in.At != "" {
		result, err := g.readVersion(ctx, c, in, request)
		return result.Content, g.audit(c, in.Target, request, result, err)
	}
	result, err := g.do(ctx, c, in.FileAt, request)
	return result.Content, err
}

// Search searches a file, or all below a folder.
func (g *Gate) Search(ctx context.Context, c access.Caller, in api.FileSearch) (api.FileMatches, error) {
	result, err := g.do(ctx, c, in.FileAt, files.Request{Op: files.Search, Pattern: in.Pattern, Limit: in.Limit})
	return result.Found, err
}

// Write stages a write.
func (g *Gate) Write(ctx context.Context, c access.Caller, in api.FileWrite) (api.StagedWrite, error) {
	result, err := g.do(ctx, c, in.FileAt,
		files.Request{Op: files.Write, Content: in.Content, Old: in.Old, DryRun: in.DryRun})
	return result.Staged, err
}

// Apply carries out a staged write.
func (g *Gate) Apply(ctx context.Context, c access.Caller, in api.FileApply) (api.FileInfo, error) {
	result, err := g.do(ctx, c, in.FileAt, files.Request{Op: files.Apply, ID: in.ID})
	return result.Info, err
}

// Targets lists the targets that the settings declare.
func (g *Gate) Targets(ctx context.Context, c access.Caller, given api.Origin) ([]api.FileTarget, error) {
	_, config, err := g.admit(ctx, c, given)
	if err != nil {
		files.Audit(g.Log.With("by", cmp.Or(c.Pane, "person")), files.Request{Op: files.List}, files.Result{}, err)
		return nil, fmt.Errorf("cannot list the targets: %w", err)
	}
	targets := []api.FileTarget{}
	for _, name := range slices.Sorted(maps.Keys(config.Targets)) {
		declared := config.Targets[name]
		address, _, _ := strings.Cut(declared.URL, "?")
		targets = append(targets, api.FileTarget{
			Name: name, Roots: append([]string{}, declared.Roots...), Writable: declared.Writable,
			Host: declared.Host, URL: address,
		})
	}
	return targets, nil
}

// Named returns the paths that the tool calls of a pane's agent have named.
func (g *Gate) Named(ctx context.Context, c access.Caller, at api.FileAt) ([]string, error) {
	target, from, err := g.target(ctx, c, at)
	if err != nil {
		return nil, g.audit(c, at.Target, files.Request{Op: files.List}, files.Result{}, err)
	}
	pane, _ := g.Panes.Get(target.Name)
	if !pane.IsAgent() {
		return []string{}, nil
	}
	site, err := g.SiteOn(ctx, from, pane.Host)
	if err != nil {
		return nil, err
	}
	past, err := g.PastOf(ctx, site, pane, pane.Dir)
	if err != nil {
		return nil, err
	}
	named, err := past.Named(pane.Status)
	return append([]string{}, named...), err
}

func (g *Gate) do(
	ctx context.Context, c access.Caller, at api.FileAt, request files.Request,
) (result files.Result, _ error) {
	request.Path = at.Path
	target, _, err := g.target(ctx, c, at)
	if err == nil && request.Op == files.Write && !target.Policy.Writable && c.IsPerson() {
		err = readOnly(target)
	}
	if err == nil {
		result, err = g.broker.Do(ctx, c.Pane, target, request)
	}
	return result, g.audit(c, cmp.Or(target.Name, at.Target), request, result, err)
}

// readOnly refuses the person's write with the way to allow it, in words that fit the browser's one row.
func readOnly(target files.Target) error {
	if target.Policy.Anywhere { // For the person, that is every pane and no declared target.
		return api.Errorf(api.Denied, "a pane is read-only; open the file yourself, or declare a writable target")
	}
	return api.Errorf(api.Denied, "the target is read-only; set writable = true in [targets.%s]", target.Name)
}

// audit logs a write or a refusal, and returns the error with what it concerns.
func (g *Gate) audit(c access.Caller, target string, request files.Request, result files.Result, err error) error {
	target = fmt.Sprintf("%.100s", target)
	files.Audit(g.Log.With("by", cmp.Or(c.Pane, "person"), "target", target), request, result, err)
	if err != nil {
		at := strings.TrimSuffix(fmt.Sprintf("%s:%.200s", target, request.Path), ":")
		return fmt.Errorf("cannot %s %s: %w", request.Op, cmp.Or(at, "files"), err)
	}
	return nil
}

// admit checks the grant and reads the settings.
func (g *Gate) admit(
	ctx context.Context, c access.Caller, given api.Origin,
) (launch.Origin, settings.Settings, error) {
	if err := c.Permit(g.Panes, access.Manage, records.Record{}); err != nil {
		return launch.Origin{}, settings.Settings{}, err
	}
	from, err := g.OriginOf(ctx, c, given)
	if err != nil {
		return from, settings.Settings{}, err
	}
	config, err := settings.Load(from.Settings)
	return from, config, err
}

// target checks the grant, and returns the target that a call names.
func (g *Gate) target(ctx context.Context, c access.Caller, at api.FileAt) (files.Target, launch.Origin, error) {
	from, config, err := g.admit(ctx, c, at.Origin)
	if err != nil {
		return files.Target{}, from, err
	}
	target, err := g.choose(c, from, config, at.Target)
	return target, from, err
}

// choose picks the backend and the policy. A declared target comes before a pane of that name.
func (g *Gate) choose(
	c access.Caller, from launch.Origin, config settings.Settings, name string,
) (files.Target, error) {
	on := func(host string) files.Backend {
		m := g.Monitor.Machines(machine.HostOf(host))
		return files.Host(func(ctx context.Context) (hosts.Endpoint, error) {
			return m, m.Connect(ctx, from.Launcher)
		})
	}
	if declared := config.Targets[name]; declared != nil {
		dialer := files.Dialer{
			Machine: on, Environ: from.Environ, Dir: cmp.Or(from.Dir, c.Dir), Bearers: &g.bearers, Caller: c.Pane,
			Home: g.Monitor.Home,
		}
		return dialer.Target(config, declared)
	}
	target := files.Target{Policy: files.Policy{MaxSize: config.Files.MaxSize}}
	pane, err := c.Find(g.Panes, name)
	if err != nil && len(config.Targets) > 0 {
		declared := slices.Sorted(maps.Keys(config.Targets))
		err = fmt.Errorf("%w; the declared targets are %s", err, strings.Join(declared, ", "))
	}
	if err == nil && pane.Salvaged() {
		err = api.Errorf(api.NotFound, "it offers no files, because its folder was lost with its record")
	}
	target.Name, target.Backend, target.Policy.Roots = pane.Pane, on(pane.Host), []string{pane.Dir}
	target.Policy.Anywhere = c.IsPerson() || config.Files.AgentsReadAnywhere
	return target, err
}

package server

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/files"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// A brokerage is what the supervisor keeps between calls on files.
type brokerage struct {
	broker  files.Broker
	bearers files.Bearers
}

func (s *server) listFiles(ctx context.Context, c caller, in api.FileList) (api.FileListing, error) {
	result, err := s.onFiles(ctx, c, in.FileAt, files.Request{Op: files.List, Limit: in.Limit})
	return result.Listing, err
}

func (s *server) statFile(ctx context.Context, c caller, at api.FileAt) (api.FileInfo, error) {
	result, err := s.onFiles(ctx, c, at, files.Request{Op: files.Stat})
	return result.Info, err
}

func (s *server) readFile(ctx context.Context, c caller, in api.FileRead) (api.FileContent, error) {
	result, err := s.onFiles(ctx, c, in.FileAt, files.Request{Op: files.Read, Line: in.Line, Offset: in.Offset, Limit: in.Limit})
	return result.Content, err
}

func (s *server) searchFiles(ctx context.Context, c caller, in api.FileSearch) (api.FileMatches, error) {
	result, err := s.onFiles(ctx, c, in.FileAt, files.Request{Op: files.Search, Pattern: in.Pattern, Limit: in.Limit})
	return result.Found, err
}

func (s *server) writeFile(ctx context.Context, c caller, in api.FileWrite) (api.StagedWrite, error) {
	result, err := s.onFiles(ctx, c, in.FileAt, files.Request{Op: files.Write, Content: in.Content, Old: in.Old})
	return result.Staged, err
}

func (s *server) applyFile(ctx context.Context, c caller, in api.FileApply) (api.FileInfo, error) {
	result, err := s.onFiles(ctx, c, in.FileAt, files.Request{Op: files.Apply, ID: in.ID})
	return result.Info, err
}

// onFiles is the way of every operation: grant, settings, target, broker, log.
func (s *server) onFiles(ctx context.Context, c caller, at api.FileAt, request files.Request) (result files.Result, err error) {
	request.Path = at.Path
	target, err := s.fileTarget(ctx, c, at)
	if err == nil {
		result, err = s.files.broker.Do(ctx, c.Pane, target, request)
	}
	return result, s.audit(c, cmp.Or(target.Name, at.Target), request, result, err)
}

func (s *server) audit(c caller, target string, request files.Request, result files.Result, err error) error {
	target = fmt.Sprintf("%.100s", target)
	files.Audit(s.log.With("by", cmp.Or(c.Pane, "person"), "target", target), request, result, err)
	if err != nil {
		at := strings.TrimSuffix(fmt.Sprintf("%s:%.200s", target, request.Path), ":")
		return fmt.Errorf("cannot %s %s: %w", request.Op, cmp.Or(at, "files"), err)
	}
	return nil
}

// fileSettings checks the grant and reads the settings, both at every call.
func (s *server) fileSettings(ctx context.Context, c caller, given api.Origin) (origin, settings.Settings, error) {
	if err := s.permit(c, managing, records.Record{}); err != nil {
		return origin{}, settings.Settings{}, err
	}
	from, err := s.originOf(ctx, c, given)
	if err != nil {
		return from, settings.Settings{}, err
	}
	config, err := settings.Load(from.settings)
	return from, config, err
}

// fileTarget chooses the backend and the policy. A declared target comes before
// a pane of that name.
func (s *server) fileTarget(ctx context.Context, c caller, at api.FileAt) (files.Target, error) {
	from, config, err := s.fileSettings(ctx, c, at.Origin)
	if err != nil {
		return files.Target{}, err
	}
	target := files.Target{Name: at.Target, Backend: files.Local{}, Policy: files.Policy{MaxSize: config.Files.MaxSize}}
	on := func(host string) files.Host {
		return func(ctx context.Context) (hosts.Link, error) {
			return hosts.Reach(ctx, s.home, config, host, from.Environ)
		}
	}
	if declared := config.Targets[at.Target]; declared != nil {
		target.Policy.Roots, target.Policy.Writable = declared.Roots, declared.Writable
		if declared.URL != "" {
			// Without the token and the mark of a pane that the launcher ran in.
			environ := launchspec.EnvPolicy{Mode: launchspec.EnvInherit}.Scrub(from.Environ, nil).Env
			token := credential.Command{Setting: "token_command", Argv: declared.TokenCommand, Environ: environ, Dir: cmp.Or(from.Dir, c.Dir)}
			target.Backend = files.Remote{URL: declared.URL, Token: token, Bearers: &s.files.bearers, Caller: c.Pane}
		}
		if declared.Host != "" && declared.Host != settings.Local {
			target.Backend = on(declared.Host)
		}
		return target, declared.Check()
	}
	pane, err := s.find(c, at.Target)
	if err != nil && len(config.Targets) > 0 {
		err = fmt.Errorf("%w; the declared targets are %s", err, strings.Join(slices.Sorted(maps.Keys(config.Targets)), ", "))
	}
	if err == nil && pane.Salvaged() {
		err = api.Errorf(api.NotFound, "it offers no files, because its folder was lost with its record")
	}
	if pane.Host != "" {
		target.Backend = on(pane.Host)
	}
	target.Name, target.Policy.Roots = pane.Pane, []string{pane.Dir}
	target.Policy.Anywhere = c.isPerson() || config.Files.AgentsReadAnywhere
	return target, err
}

func (s *server) fileTargets(ctx context.Context, c caller, given api.Origin) ([]api.FileTarget, error) {
	_, config, err := s.fileSettings(ctx, c, given)
	if err != nil {
		files.Audit(s.log.With("by", cmp.Or(c.Pane, "person")), files.Request{Op: files.List}, files.Result{}, err)
		return nil, fmt.Errorf("cannot list the targets: %w", err)
	}
	targets := []api.FileTarget{}
	for _, name := range slices.Sorted(maps.Keys(config.Targets)) {
		declared := config.Targets[name]
		address, _, _ := strings.Cut(declared.URL, "?")
		targets = append(targets, api.FileTarget{Name: name, Roots: append([]string{}, declared.Roots...), Writable: declared.Writable, Host: declared.Host, URL: address})
	}
	return targets, nil
}

func (s *server) namedFiles(ctx context.Context, c caller, at api.FileAt) ([]string, error) {
	target, err := s.fileTarget(ctx, c, at)
	if err != nil {
		return nil, s.audit(c, at.Target, files.Request{Op: files.List}, files.Result{}, err)
	}
	pane, _ := s.panes.get(target.Name)
	if !pane.IsAgent() {
		return []string{}, nil
	}
	link := s.link("")
	if reach, hosted := target.Backend.(files.Host); hosted {
		if link, err = reach(ctx); err != nil {
			return nil, err
		}
	}
	past, err := s.pastOf(ctx, pane, pane.Dir, origin{site: site{link: link}})
	if err != nil {
		return nil, err
	}
	named, err := past.Named(pane.Status)
	return append([]string{}, named...), err
}

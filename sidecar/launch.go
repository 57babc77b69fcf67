package sidecar

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agents"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/prepare"
	"github.com/berth/berth/sidecar/internal/trust"
)

// This file has what can be worked out about a launch without a sidecar.

// Kinds returns every kind of program that berth can launch. The default agent's is first.
func Kinds() launchspec.Kinds { return agents.Kinds() }

// WithoutPane returns an environment without the token and the mark of any pane that it came from.
func WithoutPane(environ launchspec.Environ) launchspec.Environ {
	return launchspec.EnvPolicy{Mode: launchspec.EnvInherit}.Scrub(Kinds(), environ, nil).Env
}

// KeptArgs returns the person's arguments as a relaunch of the pane takes them.
func KeptArgs(spec launchspec.Spec, h home.Home, paneID string) []string {
	return spec.Render(launchspec.Runtime{FilesDir: prepare.FilesDir(h, paneID)}).RelaunchArgs
}

// An ArgsCopy is the arguments that the pane From has kept, which the pane To is to get.
type ArgsCopy struct {
	From, To string
	Args     []string
}

// CopyArgs returns the arguments for the other pane, which gets its own copy of the
// files that hold the person's inline JSON.
func CopyArgs(_ context.Context, h home.Home, c ArgsCopy) (copied []string, _ error) {
	source, target := prepare.FilesDir(h, c.From)+"/", prepare.FilesDir(h, c.To)+"/"
	for _, arg := range c.Args {
		if flag, name, ok := strings.Cut(arg, source); ok {
			content, err := os.ReadFile(source + name)
			if err == nil {
				err = os.MkdirAll(filepath.Dir(target+name), 0o700)
			}
			if err == nil {
				err = os.WriteFile(target+name, content, launchspec.FileMode)
			}
			if err != nil {
				return nil, err
			}
			arg = flag + target + name
		}
		copied = append(copied, arg)
	}
	return copied, nil
}

// Render renders a spec as the sidecar of a pane would, without a token.
func Render(spec launchspec.Spec, h home.Home, binary, paneID string, environ launchspec.Environ) Rendered {
	site := prepare.Runtime(h, paneID, binary)
	site.Environ = environ
	return prepare.Render(h, spec, site)
}

// ConfigFiles returns the files from which an agent that runs in dir takes MCP
// servers of its own. They need not exist.
func ConfigFiles(kind launchspec.Kind, dir string, environ launchspec.Environ) []string {
	if cli := agents.Of(kind); cli != nil && cli.Config.ServerFiles != nil {
		return cli.Config.ServerFiles(dir, environ)
	}
	return nil
}

// BehindWrapper returns the agent's program and its environment if this command was called by a
// wrapper that berth has started in the agent's place. Otherwise the path is empty.
func BehindWrapper(name string, environ launchspec.Environ) (string, launchspec.Environ, error) {
	if Kinds().InsideAgent(environ) {
		return "", nil, nil
	}
	return job.BehindWrapper(name, environ, ".")
}

// TrustRequests returns all that a project asks of any of the programs, allowed or not, once for each of its files.
func TrustRequests(_ context.Context, h home.Home, programs []Program) (all []TrustRequest, _ error) {
	store := trust.Store{Home: h}
	if _, err := store.List(); err != nil {
		return nil, err
	}
	for _, p := range programs {
		spec, err := Kinds().Open(p.Spec)
		if err != nil {
			return nil, err
		}
		cli := agents.Of(spec.Kind())
		if cli == nil {
			continue
		}
		for _, request := range store.Needs(cli.Config.Variables, spec, p.Environ).Requests {
			i := slices.IndexFunc(all, func(r TrustRequest) bool { return r.File == request.File })
			if i < 0 {
				all = append(all, request)
				continue
			}
			variables := slices.Concat(all[i].Variables, request.Variables)
			all[i].Variables = slices.Compact(slices.Sorted(slices.Values(variables)))
			all[i].Allowed = all[i].Allowed && request.Allowed
		}
	}
	return all, nil
}

// Installed reports of each program whether it can be found.
func Installed(_ context.Context, _ home.Home, programs []Program) ([]bool, error) {
	found := make([]bool, len(programs))
	for i, p := range programs {
		spec, err := Kinds().Open(p.Spec)
		if err == nil {
			_, err = FindProgram(spec, p.Environ)
		}
		found[i] = err == nil
	}
	return found, nil
}

// ProjectCommands returns the request for the commands of dir's repository. It is allowed if there are none.
func ProjectCommands(_ context.Context, h home.Home, dir string) (TrustRequest, error) {
	_, request, err := trust.Store{Home: h}.Commands(dir)
	return request, err
}

// Untrusted returns [Rendered.Untrusted]. It is quick for a project that has no files for the agent.
func Untrusted(_ context.Context, h home.Home, p Program) ([]TrustRefusal, error) {
	spec, err := Kinds().Open(p.Spec)
	if err != nil {
		return nil, err
	}
	if cli := agents.Of(spec.Kind()); cli == nil ||
		!trust.HasProjectFiles(cli.Config.Variables, spec.Plan(), p.Environ) {
		return nil, nil
	}
	return Render(spec, h, "", "", p.Environ).Untrusted, nil
}

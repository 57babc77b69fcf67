package doctor

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/settings"
)

// An Agent is one that berth knows, as it is on this machine.
type Agent struct {
	sidecar.KnownAgent
	// File is set for an agent that the person has described.
	File      string `json:"file,omitempty"`
	Installed bool   `json:"installed"`
	Path      string `json:"path,omitempty"`
	// Version is empty if the program does not tell. VersionTested is set if it lies in the tested range.
	Version       string `json:"version,omitempty"`
	VersionTested bool   `json:"version_tested"`
}

// Agents lists the agents that berth ships with, and the person's own, as a launch from dir would find them.
// It also returns a warning for each description that does not load.
func Agents(
	ctx context.Context, h home.Home, config settings.Settings, environ launchspec.Environ, dir string,
) (all []Agent, warnings []string) {
	var drafts []plan.Draft
	for _, name := range config.KindNames() {
		kind, err := config.Kind(name)
		if err != nil {
			warnings = append(warnings, err.Error())
			continue
		}
		listed := Agent{KnownAgent: sidecar.Known(kind), File: config.OwnAgents[name].Path}
		if listed.Command == "" {
			continue
		}
		if listed.File != "" { // Whatever the file says, berth's tests have not run it.
			listed.Tested, listed.TestedVersions = false, sidecar.Versions{}
		}
		all, drafts = append(all, listed), append(drafts, usualDraft(config, kind, environ, dir))
	}
	var asking sync.WaitGroup
	for i, draft := range drafts {
		asking.Go(func() { all[i].find(ctx, h, draft) })
	}
	asking.Wait()
	return all, slices.Concat(config.Warnings, warnings)
}

// usualDraft drafts the profile that has the agent's name, or the agent's own command if that profile runs another.
func usualDraft(config settings.Settings, kind launchspec.Kind, environ launchspec.Environ, dir string) plan.Draft {
	draft, err := plan.New(config, plan.Request{Profile: kind.Name(), Dir: dir, Environ: environ, AsAgent: true})
	if err != nil || draft.Kind.Name() != kind.Name() {
		draft = plan.Draft{Kind: kind, Environ: environ}
		draft.Program = launchspec.Program{Command: kind.Traits().Command, Dir: dir, Env: config.Env}
	}
	return draft
}

// find looks for the agent's program, and asks it for its version.
func (a *Agent) find(ctx context.Context, h home.Home, draft plan.Draft) {
	path, err := sidecar.FindProgram(draft.Spec(), draft.Environ)
	if err != nil {
		return
	}
	a.Installed, a.Path = true, path
	if len(draft.ProfileArgs) > 0 && !strings.HasPrefix(draft.ProfileArgs[0], "-") &&
		!strings.HasSuffix(path, "/"+a.Command) {
		return // The program is one such as npx, whose version is not the agent's.
	}
	launch := sidecar.Render(draft.Spec(), h, "", "", draft.Environ)
	a.Version, _ = askVersion(ctx, path, draft.Dir, sidecar.MarkProgram(draft.Kind, path, launch.Env))
	a.VersionTested = a.Tested && a.Version != "" && a.TestedVersions.Compare(a.Version) == 0
}

// askVersion runs a program with --version.
func askVersion(ctx context.Context, path, dir string, environ launchspec.Environ) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	output, err := home.Command(ctx, environ, dir, path, "--version").Output()
	if err != nil {
		return "", err
	}
	return sidecar.VersionIn(string(output)), nil
}

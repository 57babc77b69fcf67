package described

import (
	"path/filepath"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/trust"
)

// variableReference matches the ways in which agents' files name a variable.
const variableReference = configfile.ShellVariable + `|\{env:([A-Za-z_]\w*)\}`

// config finds the variables that the agent's own configuration refers to.
func config(d *launchspec.Description) agent.Config {
	variables := trust.Variables{
		Folder: "." + d.Name,
		Needed: func(_ launchspec.Plan, environ launchspec.Environ, project []string) []string {
			texts := configfile.ReadAll(slices.Concat(launchspec.Paths(d.Env.Config, environ), project)...)
			outside := launchspec.Kinds{launchspec.Described{Description: d}}.OutsideAgents(environ)
			for _, additions := range []launchspec.Additions{d.Launch, d.Tools.Additions} {
				for name := range additions.JSON {
					texts = append(texts, []byte(outside.Get(name)))
				}
			}
			return configfile.Captures(variableReference, texts...)
		},
	}
	if len(d.Env.ProjectConfig) > 0 {
		variables.ProjectFiles = func(plan launchspec.Plan, environ launchspec.Environ) []string {
			dir := launchspec.WorkingFolder(launchspec.Described{Description: d}.Spec(plan))
			folders, _ := configfile.UpToCheckout(filepath.Clean(dir))
			own := launchspec.Paths(d.Env.Config, environ)
			return configfile.Without(configfile.Join(folders, d.Env.ProjectConfig...), own)
		}
	}
	return agent.Config{
		Variables: variables,
		HooksOff:  func(p launchspec.Plan, e launchspec.Environ) string { return hooksOff(d, p, e) },
		OwnHooks:  func(p launchspec.Plan, e launchspec.Environ) agent.OwnHooks { return ownHooks(d, p, e) },
	}
}

package described

import (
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
			return configfile.Captures(variableReference, configurations(d, environ, project)...)
		},
	}
	if len(d.Env.ProjectConfig) > 0 {
		variables.ProjectFiles = func(plan launchspec.Plan, environ launchspec.Environ) []string {
			return projectFiles(d, plan, environ)
		}
	}
	return agent.Config{
		Variables: variables,
		HooksOff:  func(p launchspec.Plan, e launchspec.Environ) string { return hooksOff(d, p, e) },
		OwnHooks:  func(p launchspec.Plan, e launchspec.Environ) agent.OwnHooks { return ownHooks(d, p, e) },
	}
}

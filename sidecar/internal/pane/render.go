package pane

import (
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/trust"
)

// Rendered is a launch, with what the project has asked for in vain.
type Rendered struct {
	launchspec.Launch
	Untrusted []trust.Refusal
}

// Render renders a spec at a site, with the variables that the agent's configuration needs.
func Render(h home.Home, spec launchspec.Spec, site launchspec.Site) Rendered {
	cli := AgentOf(spec.Kind())
	if cli == nil {
		return Rendered{Launch: spec.Render(site)}
	}
	needs := trust.Store{Home: h}.Needs(cli, spec, site.Environ)
	site.Needed = needs.Granted
	rendered := Rendered{Launch: spec.Render(site)}
	for _, request := range needs.Requests {
		if request.Allowed {
			continue
		}
		// Trust would not bring back what the settings drop, or the opening pane lacks.
		site.Needed = slices.Concat(needs.Granted, request.Variables)
		stillRemoved := spec.Render(site).Removed
		withheld := slices.DeleteFunc(slices.Clone(rendered.Removed), func(name string) bool {
			return slices.Contains(stillRemoved, name)
		})
		if len(withheld) > 0 {
			refusal := trust.Refusal{Request: request, Dir: launchspec.WorkingFolder(spec), Withheld: withheld}
			rendered.Untrusted = append(rendered.Untrusted, refusal)
		}
	}
	return rendered
}

package pane

import (
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/trust"
)

// Rendered is a launch, with what the project has asked for in vain.
type Rendered struct {
	launchspec.Launch
	Untrusted []trust.Refusal
	// SkipsProject is set if the agent is kept from loading the project's settings.
	SkipsProject bool
}

// Render renders a spec at a site, with the variables that the agent's configuration needs.
func Render(h home.Home, spec launchspec.Spec, site launchspec.Site) Rendered {
	cli := AgentOf(spec.Kind())
	if cli == nil {
		return Rendered{Launch: spec.Render(site)}
	}
	needs := trust.Store{Home: h}.Needs(cli, spec, site.Environ)
	site.Needed = needs.Granted
	site.SkipProject = !slices.ContainsFunc(needs.Requests, func(r trust.Request) bool { return r.Allowed }) && unvetted(cli, spec, site.Environ)
	rendered := Rendered{Launch: spec.Render(site), SkipsProject: site.SkipProject}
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

// skippedProject is the warning of a launch that [Rendered.SkipsProject].
const skippedProject = `Claude has not been told to trust this folder, and asks nothing in this lane, so it loads none of the ` +
	`project's settings, hooks, servers or CLAUDE.md; run "berth claude" there once, and trust the folder`

// unvetted reports whether an agent would load the settings of a project that nobody has agreed to trust.
func unvetted(cli agent.Agent, spec launchspec.Spec, environ launchspec.Environ) bool {
	unasking, ok := cli.(agent.Unasking)
	lane := spec.Plan().Lane
	return ok && (lane == launchspec.LaneChat || lane == launchspec.LaneACP) && !unasking.Vetted(spec, environ)
}

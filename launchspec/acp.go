package launchspec

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

// ACP is the kind of an agent that speaks the Agent Client Protocol. The zero
// value stands for any such agent; [Kinds] also has one for each that berth knows.
type ACP struct{ name string }

func (k ACP) connector() connector {
	if i := slices.IndexFunc(connectors, func(c connector) bool { return c.name == k.name }); i >= 0 {
		return connectors[i]
	}
	return connector{name: string(LaneACP)}
}

// Name implements [Kind].
func (k ACP) Name() string { return k.connector().name }

// IsAgent implements [Kind].
func (ACP) IsAgent() bool { return true }

// Traits implements [Kind].
func (k ACP) Traits() Traits {
	c := k.connector()
	return Traits{Command: c.command, Install: c.install, Lanes: []Lane{LaneACP}, Twin: k.twin()}
}

// twin returns the agent that names this connector as its own twin, or nil.
func (k ACP) twin() Kind {
	if i := slices.IndexFunc(agents, func(agent Kind) bool { return agent.Traits().Twin == k }); i >= 0 {
		return agents[i]
	}
	return nil
}

// Read implements [Kind]. Prompts and conversations travel in the protocol, so
// the arguments are all options.
func (ACP) Read(args []string) Invocation { return Invocation{HasOptions: len(args) > 0} }

// Needs implements [Kind].
func (k ACP) Needs(environ Environ) []string {
	c := k.connector()
	needs := slices.Concat(c.needs, networkVariables)
	if twin := k.twin(); twin != nil {
		needs = append(needs, twin.Needs(environ)...)
	}
	if c.anyProvider {
		needs = append(needs, providerVariables...)
	}
	return needs
}

// Spec implements [Kind].
func (k ACP) Spec(p Plan) Spec {
	return ACPLaunchSpec{k, p.Program, p.MCP, p.Approved, p.Pane, p.Conversation, p.Services}
}

func (k ACP) decode(data json.RawMessage) (Spec, error) {
	spec := ACPLaunchSpec{kind: k}
	err := json.Unmarshal(data, &spec)
	return spec, err
}

// An ACPLaunchSpec starts an agent in the ACP lane. Its fields mean what those
// of [ClaudeLaunchSpec] do.
type ACPLaunchSpec struct {
	kind ACP
	Program
	MCP          *MCPRecipe   `json:"mcp,omitempty"`
	Approved     []string     `json:"approved,omitempty"`
	Pane         *PaneContext `json:"pane,omitempty"`
	Conversation Conversation `json:"conversation,omitzero"`
	Services     []Service    `json:"services,omitempty"`
}

// Kind implements [Spec].
func (s ACPLaunchSpec) Kind() Kind { return s.kind }

// Plan implements [Spec].
func (s ACPLaunchSpec) Plan() Plan {
	return Plan{
		Program: s.Program, Lane: LaneACP, MCP: s.MCP, Approved: s.Approved, Pane: s.Pane, Conversation: s.Conversation, Services: s.Services,
	}
}

// A Session is what an ACP agent is given with each session that it opens.
type Session struct {
	Servers []SessionServer `json:"servers,omitempty"`
	// Meta is a JSON object of options that are particular to the agent.
	Meta json.RawMessage `json:"meta,omitempty"`
}

// A SessionServer is a stdio MCP server. Like a recipe it has no environment:
// some agents would put that on a command line.
type SessionServer struct {
	Name string   `json:"name"`
	Argv []string `json:"argv"`
}

// Render implements [Spec].
func (s ACPLaunchSpec) Render(site Site) Launch {
	own := s.kind.connector()
	launch := Launch{Argv: []string{s.Command}, Dir: s.Dir, Scrubbed: environment(s, site), Kept: s.Args}
	// A profile that goes through a wrapper, such as npx, says where this belongs.
	if own.switchOn != "" && !slices.Contains(s.ProfileArgs, own.switchOn) {
		launch.Argv = append(launch.Argv, own.switchOn)
	}
	launch.Argv = append(launch.Argv, s.AllArgs()...)

	for _, c := range connectors {
		// An API is as open under a profile of the plain kind as under its own.
		runs := func(word string) bool { return strings.HasPrefix(filepath.Base(word), c.command) }
		if c.password != "" && (c.name == own.name || slices.ContainsFunc(launch.Argv, runs)) {
			launch.Env = launch.Env.With(c.password, string(site.Password))
		}
	}

	serve := func(name string, recipe MCPRecipe) {
		launch.Session.Servers = append(launch.Session.Servers, SessionServer{name, slices.Concat(site.Enter, []string{recipe.Command}, recipe.Args)})
	}
	if s.MCP != nil {
		serve(ServerName, *s.MCP)
	}
	for _, service := range s.Services {
		serve(service.ServerName(), service.Shim)
	}
	if own.extend != nil && s.Pane != nil {
		own.extend(&launch, s, site)
	}
	return launch
}

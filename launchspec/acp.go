package launchspec

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

// ACP is the kind of an agent that speaks the Agent Client Protocol. The zero
// value stands for any such agent that berth does not know by name.
type ACP struct{ Connector *Connector }

// A Connector is a program that speaks ACP, and that berth knows by name.
type Connector struct {
	Name, Command string
	// ACPArgs has the arguments that make the command speak ACP, if it takes any.
	ACPArgs []string
	// Defaults has variables that it gets unless the person has set them.
	Defaults Environ
	// FromRegistry is set for an agent of the protocol's registry. There are too many to name in a list of choices.
	FromRegistry bool
	// Install, Twin and PasswordVariable mean what those of [Traits] do.
	Install          string
	Twin             Kind
	PasswordVariable string
	// StateFolder is where, in the home folder, an agent without a twin keeps its state.
	StateFolder string
	// Needs has globs for its own variables. With AnyProvider it also gets the keys
	// of the model providers, since the person may have chosen any of them.
	Needs       []string
	AnyProvider bool
	// Extend, if set, adds to a launch in a pane.
	Extend func(*Launch, ACPLaunchSpec, Runtime)
}

// providerVariables leaves out what opens more than a model, such as a cloud's
// credentials or GITHUB_TOKEN. Those take env.keep.
var providerVariables = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "OPENAI_API_KEY", "OPENAI_BASE_URL",
	"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "OPENROUTER_API_KEY",
	"OPENROUTER_BASE_URL", "DEEPSEEK_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY", "XAI_API_KEY",
}

func (k ACP) connector() *Connector { return cmp.Or(k.Connector, &Connector{Name: string(LaneACP)}) }
func (k ACP) Name() string          { return k.connector().Name }
func (ACP) IsAgent() bool           { return true }

// RegistryChoices stands for the agents of the protocol's registry in a list of choices.
const RegistryChoices = `the ACP agents that "berth agents" lists`

// FromRegistry reports whether a kind is one of the many agents of the protocol's registry.
func FromRegistry(kind Kind) bool {
	acp, ok := kind.(ACP)
	return ok && acp.Connector != nil && acp.Connector.FromRegistry
}

func (k ACP) Traits() Traits {
	c := k.connector()
	traits := Traits{
		Command: c.Command, Install: c.Install, Lanes: []Lane{LaneACP}, Twin: c.Twin,
		PasswordVariable: c.PasswordVariable,
	}
	if c.StateFolder != "" {
		traits.StatePaths = func(e Environ) []string { return pathsIn(e.Get("HOME"), c.StateFolder) }
	}
	return traits
}

// ParseArgs implements [Kind]. Prompts and conversations travel in the protocol, so
// the arguments are all options.
func (ACP) ParseArgs(args []string) Invocation { return Invocation{HasOptions: len(args) > 0} }

func (k ACP) Needs(environ Environ) []string {
	c := k.connector()
	needs := slices.Concat(c.Needs, networkVariables)
	if c.Twin != nil {
		needs = append(needs, c.Twin.Needs(environ)...)
	}
	if c.AnyProvider {
		needs = append(needs, providerVariables...)
	}
	return needs
}

// Argv returns the command line that makes a program speak ACP.
func (k ACP) Argv(p Program) []string {
	ours := k.connector().ACPArgs
	// A profile that goes through a wrapper, such as npx, says where these belong.
	if containsInOrder(p.ProfileArgs, ours) {
		ours = nil
	}
	return slices.Concat([]string{p.Command}, ours, p.AllArgs())
}

func (k ACP) Spec(p Plan) Spec {
	return ACPLaunchSpec{k, p.Program, p.MCP, p.Approved, p.Pane, p.Conversation, p.Services}
}

// An ACPLaunchSpec starts an agent in the ACP lane. Its fields mean what those of [Plan] do.
type ACPLaunchSpec struct {
	kind ACP
	Program
	MCP          *MCPRecipe   `json:"mcp,omitempty"`
	Approved     []string     `json:"approved,omitempty"`
	Pane         *PaneContext `json:"pane,omitempty"`
	Conversation Conversation `json:"conversation,omitzero"`
	Services     []Service    `json:"services,omitempty"`
}

func (s ACPLaunchSpec) Kind() Kind { return s.kind }

func (s ACPLaunchSpec) Plan() Plan {
	return Plan{s.Program, LaneACP, s.MCP, s.Approved, s.Pane, s.Conversation, s.Services}
}

// A Session is what an ACP agent is given with each session that it opens.
type Session struct {
	Servers []SessionServer `json:"servers,omitempty"`
	// ConfiguredAgent, if set, is the name of an agent that takes the same servers from the launch's
	// configuration. One that introduces itself by this name is not given them again.
	ConfiguredAgent string `json:"configured_agent,omitempty"`
	// Meta is a JSON object of options that are particular to the agent.
	Meta json.RawMessage `json:"meta,omitempty"`
}

// A SessionServer is a stdio MCP server. Like a recipe it has no environment:
// some agents would put that on a command line.
type SessionServer struct {
	Name string   `json:"name"`
	Argv []string `json:"argv"`
}

func (s ACPLaunchSpec) Render(rt Runtime) Launch {
	own := s.kind.connector()
	launch := Launch{Argv: s.kind.Argv(s.Program), Dir: s.Dir, Scrubbed: Environment(s, rt), RelaunchArgs: s.Args}
	for _, name := range own.Defaults.Names() {
		if rt.Environ.Get(name) == "" {
			launch.Env = launch.Env.With(name, own.Defaults.Get(name))
		}
	}

	for _, kind := range slices.Concat(rt.Kinds, Kinds{s.kind}) {
		// A profile of the generic kind may run a known connector, whose API must be locked all the same.
		traits := kind.Traits()
		runs := func(word string) bool { return strings.HasPrefix(filepath.Base(word), traits.Command) }
		if traits.PasswordVariable != "" && (kind == s.Kind() || slices.ContainsFunc(launch.Argv, runs)) {
			launch.Env = launch.Env.With(traits.PasswordVariable, string(rt.Password))
		}
	}
	for name, recipe := range s.Plan().Servers() {
		argv := slices.Concat(rt.Enter, []string{recipe.Command}, recipe.Args)
		launch.Session.Servers = append(launch.Session.Servers, SessionServer{name, argv})
	}
	if own.Extend != nil && s.Pane != nil {
		own.Extend(&launch, s, rt)
	}
	return launch
}

// containsInOrder reports whether args has all the wanted words in their order. Others may stand between them.
func containsInOrder(args, wanted []string) bool {
	for _, arg := range args {
		if len(wanted) > 0 && arg == wanted[0] {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}

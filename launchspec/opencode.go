package launchspec

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// OpenCode is the kind of OpenCode.
type OpenCode struct{}

func init() { agents = append(agents, OpenCode{}) }

// Name implements [Kind].
func (OpenCode) Name() string { return "opencode" }

// IsAgent implements [Kind].
func (OpenCode) IsAgent() bool { return true }

// Traits implements [Kind].
func (OpenCode) Traits() Traits {
	return Traits{Command: "opencode", Install: "npm install -g opencode-ai", Lanes: []Lane{LaneTerminal}, Twin: ACP{"opencode-acp"}}
}

// Read implements [Kind].
func (OpenCode) Read(args []string) Invocation { return parseOpenCodeArgs(args).invocation() }

// Needs implements [Kind]. Which providers' keys are its own, only its
// configuration can tell.
func (OpenCode) Needs(Environ) []string { return append([]string{"OPENCODE_*"}, networkVariables...) }

// Spec implements [Kind].
func (OpenCode) Spec(p Plan) Spec { return OpenCodeLaunchSpec(p) }

func (OpenCode) decode(data json.RawMessage) (Spec, error) { return decodeAs[OpenCodeLaunchSpec](data) }

// An OpenCodeLaunchSpec starts OpenCode.
type OpenCodeLaunchSpec Plan

// Kind implements [Spec].
func (OpenCodeLaunchSpec) Kind() Kind { return OpenCode{} }

// Plan implements [Spec].
func (s OpenCodeLaunchSpec) Plan() Plan { return Plan(s) }

// Project returns the folder that the arguments name, if they name one.
func (s OpenCodeLaunchSpec) Project() string { return parseOpenCodeArgs(s.AllArgs()).value("") }

// Model returns the model that the arguments name, if they name one.
func (s OpenCodeLaunchSpec) Model() string { return parseOpenCodeArgs(s.AllArgs()).value("--model") }

// Render implements [Spec]. A copy of a conversation is not on the command line:
// the driver has it made, as --fork can copy only a whole one.
func (s OpenCodeLaunchSpec) Render(site Site) Launch {
	launch := Launch{Argv: append([]string{s.Command}, s.AllArgs()...), Dir: s.Dir, Scrubbed: environment(s, site)}
	profile, person := parseOpenCodeArgs(s.ProfileArgs), parseOpenCodeArgs(s.Args)
	launch.Kept = person.forRelaunch().without("").words()
	if s.Pane == nil {
		return launch
	}
	var ours []string
	if c := s.Conversation; c.Saved || c.ForkOf != "" {
		if profile, person = profile.forRelaunch(), person.forRelaunch(); c.Saved {
			ours = append(ours, "--session="+c.ID)
		}
	}
	// What OpenCode calls an agent, such as build or plan, sets what it may do.
	if mode := s.Conversation.PermissionMode; mode != "" {
		profile, person = profile.without("--agent"), person.without("--agent")
		ours = append(ours, "--agent="+mode)
	}
	if s.Conversation.AutoOff {
		for _, flag := range []string{"--auto", "--yolo", "--dangerously-skip-permissions"} {
			profile, person = profile.without(flag), person.without(flag)
		}
	}
	launch.Argv = slices.Concat([]string{s.Command}, profile.words(), person.words(), ours)
	if s.MCP != nil || len(s.Services) > 0 {
		launch.addOpenCodeServers(s.MCP, s.Services)
	}
	if s.MCP != nil {
		launch.addOpenCodeRules(s.Approved)
	}
	return launch
}

// openCodeCallLimit is in milliseconds, and outlasts the longest wait of berth's
// tools. OpenCode would give a call up after a minute.
const openCodeCallLimit = 65 * 60 * 1000

// addOpenCodeServers adds to the configuration that OpenCode lays over its files.
// The person's own, if it is unreadable, is left for OpenCode to complain about.
func (l *Launch) addOpenCodeServers(tools *MCPRecipe, services []Service) {
	const variable = "OPENCODE_CONFIG_CONTENT"
	type server struct {
		Type    string   `json:"type"`
		Command []string `json:"command"`
		Enabled bool     `json:"enabled"`
		Timeout int      `json:"timeout"`
	}
	config, err := readObject([]byte(l.Env.Get(variable)))
	if err != nil {
		return
	}
	servers, err := readObject(config["mcp"])
	if err != nil {
		return
	}
	// OpenCode fills these in wherever they stand, before it parses the text.
	literal := strings.NewReplacer("{env:", `\u007benv:`, "{file:", `\u007bfile:`)
	serve := func(name string, recipe MCPRecipe) {
		entry, _ := json.Marshal(server{"local", append([]string{recipe.Command}, recipe.Args...), true, openCodeCallLimit})
		servers[name] = json.RawMessage(literal.Replace(string(entry)))
	}
	if tools != nil {
		serve(ServerName, *tools)
	}
	for _, service := range services {
		serve(service.ServerName(), service.Shim)
	}
	config["mcp"], _ = json.Marshal(servers) // All of it has been parsed or made here.
	content, _ := json.Marshal(config)
	l.Env = l.Env.With(variable, string(content))
}

// addOpenCodeRules has OpenCode ask about the tools that are not approved, which
// it would not by itself. The last rule that matches counts, so the person's follow.
func (l *Launch) addOpenCodeRules(approved []string) {
	const variable = "OPENCODE_PERMISSION"
	rules := []string{`"` + ServerName + `_*":"ask"`}
	for _, tool := range approved {
		rules = append(rules, `"`+ServerName+"_"+tool+`":"allow"`)
	}
	own := strings.TrimSpace(l.Env.Get(variable))
	if members, err := readObject([]byte(own)); err == nil && len(members) > 0 && json.Valid([]byte(own)) {
		rules = append(rules, own[1:len(own)-1])
	}
	l.Env = l.Env.With(variable, "{"+strings.Join(rules, ",")+"}")
}

// readObject reads a JSON object that may have comments, or be missing.
func readObject(text []byte) (members map[string]json.RawMessage, err error) {
	text, err = hujson.Standardize([]byte(cmp.Or(string(text), "{}") + "\n"))
	if err == nil {
		err = json.Unmarshal(text, &members)
	}
	if members == nil {
		members = map[string]json.RawMessage{}
	}
	return members, err
}

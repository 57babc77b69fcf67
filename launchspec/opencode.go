package launchspec

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec/jsonc"
)

// OpenCode is the kind of OpenCode.
type OpenCode struct{}

func (OpenCode) Name() string  { return "opencode" }
func (OpenCode) IsAgent() bool { return true }

func (OpenCode) Traits() Traits {
	return Traits{
		Command:           openCodeConnector.Command,
		Install:           openCodeConnector.Install,
		Lanes:             []Lane{LaneTerminal},
		PlanMode:          Mode{PermissionMode: planMode},
		Twin:              ACP{openCodeConnector},
		Markers:           []string{"OPENCODE_PID", "OPENCODE"},
		Overrides:         []string{"AGENT", "OPENCODE_CONFIG_CONTENT", "OPENCODE_TUI_CONFIG", "OPENCODE_PERMISSION"},
		StatePaths:        openCodeStatePaths,
		FolderArg:         func(args []string) string { return parseOpenCodeArgs(args).value("") },
		WithoutFolderArgs: func(args []string) []string { return parseOpenCodeArgs(args).without("").words() },
	}
}

func openCodeStatePaths(e Environ) []string {
	if e.Get("HOME") == "" {
		return nil
	}
	return []string{
		filepath.Join(e.Folder("XDG_DATA_HOME", ".local/share"), "opencode"),
		filepath.Join(e.Folder("XDG_STATE_HOME", ".local/state"), "opencode"),
		filepath.Join(e.Folder("XDG_CACHE_HOME", ".cache"), "opencode"),
	}
}

var openCodeConnector = &Connector{
	Name:             "opencode-acp",
	Command:          "opencode",
	ACPArgs:          []string{"acp"},
	Install:          "npm install -g opencode-ai",
	Twin:             OpenCode{},
	PasswordVariable: "OPENCODE_SERVER_PASSWORD",
	Extend: func(l *Launch, s ACPLaunchSpec, _ Runtime) {
		// Only its log tells that it is waiting to ask the model again.
		l.Argv = append(l.Argv, "--print-logs")
		// ACP cannot give a server a time limit. OpenCode takes that of the
		// configured server of the same name, even if that one is disabled.
		if len(l.Session.Servers) > 0 {
			l.addOpenCodeServers(s.Plan(), false)
		}
	},
}

func (OpenCode) ParseArgs(args []string) Invocation {
	return parseOpenCodeArgs(args).openCodeInvocation()
}

// Needs implements [Kind]. Which providers' keys OpenCode needs depends
// on its configuration, which the sidecar reads.
func (OpenCode) Needs(Environ) []string { return append([]string{"OPENCODE_*"}, networkVariables...) }

func (OpenCode) Spec(p Plan) Spec { return OpenCodeLaunchSpec(p) }

// An OpenCodeLaunchSpec starts OpenCode.
type OpenCodeLaunchSpec Plan

func (OpenCodeLaunchSpec) Kind() Kind   { return OpenCode{} }
func (s OpenCodeLaunchSpec) Plan() Plan { return Plan(s) }

// Model returns the model that the arguments name, if they name one.
func (s OpenCodeLaunchSpec) Model() string { return parseOpenCodeArgs(s.AllArgs()).value("--model") }

// Render implements [Spec]. A copy of a conversation is not on the command line:
// the driver has it made, as --fork can copy only a whole one.
func (s OpenCodeLaunchSpec) Render(rt Runtime) Launch {
	launch := Launch{Argv: s.argv(), Dir: s.Dir, Scrubbed: Environment(s, rt)}
	person := parseOpenCodeArgs(s.Args)
	launch.RelaunchArgs = person.openCodeRelaunch().without("").words()
	if s.Pane == nil {
		return launch
	}
	var ours []string
	args := slices.Concat(parseOpenCodeArgs(s.ProfileArgs), person)
	if c := s.Conversation; c.Saved || c.ForkOf != "" {
		args = args.openCodeRelaunch()
		if c.Saved {
			ours = append(ours, "--session="+c.ID)
		}
	}
	// What OpenCode calls an agent, such as build or plan, sets what it may do.
	if mode := s.Conversation.PermissionMode; mode != "" {
		args = args.without("--agent")
		ours = append(ours, "--agent="+mode)
	}
	if s.Conversation.AutoOff {
		args = args.without("--auto", "--yolo", "--dangerously-skip-permissions")
	}
	launch.Argv = slices.Concat([]string{s.Command}, args.words(), ours)
	if s.MCP != nil || len(s.Services) > 0 {
		launch.addOpenCodeServers(s.Plan(), true)
	}
	if s.MCP != nil {
		launch.addOpenCodeRules(s.Approved)
	}
	return launch
}

// addOpenCodeServers adds the servers to the variable whose configuration OpenCode applies on top of its files.
// If the person's own value is unreadable, it stays, so that OpenCode complains about it.
func (l *Launch) addOpenCodeServers(plan Plan, enabled bool) {
	const variable = "OPENCODE_CONFIG_CONTENT"
	type server struct {
		Type    string   `json:"type"`
		Command []string `json:"command"`
		Enabled bool     `json:"enabled"`
		Timeout int64    `json:"timeout"`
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
	for name, recipe := range plan.Servers() {
		command := append([]string{recipe.Command}, recipe.Args...)
		entry, _ := json.Marshal(server{"local", command, enabled, CallLimit.Milliseconds()})
		servers[name] = json.RawMessage(literal.Replace(string(entry)))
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
	err = jsonc.Unmarshal([]byte(cmp.Or(string(text), "{}")), &members)
	if members == nil {
		members = map[string]json.RawMessage{}
	}
	return members, err
}

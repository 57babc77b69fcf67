package launchspec

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// geminiHome is where Gemini CLI looks for its folder, .gemini.
	geminiHome = "GEMINI_CLI_HOME"
	// geminiRealHome has the person's home, while geminiHome names an overlay of it.
	geminiRealHome = "GEMINI_CLI_BERTH_HOME"
)

// A GeminiLaunchSpec starts Gemini CLI in its own interface.
type GeminiLaunchSpec Plan

func (GeminiLaunchSpec) Kind() Kind   { return Gemini{} }
func (s GeminiLaunchSpec) Plan() Plan { return Plan(s) }

// Render implements [Spec].
//
// No flag adds a server or a hook, so Gemini gets a home of its own with berth's
// extension in it. The sidecar links the person's files into that home.
func (s GeminiLaunchSpec) Render(rt Runtime) Launch {
	launch := Launch{Dir: s.Dir, Scrubbed: Environment(s, rt)}
	profile, person := parseGeminiArgs(s.ProfileArgs), parseGeminiArgs(s.Args)
	if s.Pane == nil {
		launch.Argv = s.argv()
		return launch
	}
	launch.RelaunchArgs = person.geminiRelaunch().words()
	if s.Conversation.Saved {
		profile = profile.geminiRelaunch()
	}
	args := slices.Concat(profile, person)
	asked := args.geminiInvocation()

	overlay := Gemini{}.Overlay(rt.FilesDir)
	launch.addGeminiExtension(rt, geminiServers(s.Plan()), geminiHooks(rt))
	var ours []string
	if args.has("--extensions") {
		ours = append(ours, "--extensions="+ServerName)
	}
	// The flag splits its value at commas, and takes the place of the usual folder.
	if s.MCP != nil && len(s.Approved) > 0 && !strings.Contains(rt.FilesDir, ",") {
		if !args.has("--policy") {
			ours = append(ours, "--policy="+filepath.Join(overlay, ".gemini", "policies"))
		}
		ours = append(ours, "--policy="+launch.addGeminiPolicy(rt, s.Approved))
	}
	switch c := s.Conversation; {
	case asked.Chooses || c.ID == "":
	case c.Saved:
		ours = append(ours, "--resume="+c.ID)
	default:
		ours = append(ours, "--session-id="+c.ID)
	}
	if mode := s.Conversation.PermissionMode; mode != "" {
		args = args.without("--approval-mode", "--yolo")
		ours = append(ours, "--approval-mode="+strings.Replace(mode, "autoEdit", "auto_edit", 1))
	}
	if asked.Prompt != "" { // As a flag, since Gemini ignores what follows "--".
		args, ours = args.without(geminiPrompts...), append(ours, "--prompt-interactive="+asked.Prompt)
	}
	launch.Argv = slices.Concat([]string{s.Command}, args.without(endOfFlags).words(), ours)
	return launch
}

// Sandboxed reports whether the arguments ask for Gemini's sandbox.
func (s GeminiLaunchSpec) Sandboxed() bool { return parseGeminiArgs(s.AllArgs()).isOn("--sandbox") }

// Gemini is the kind of Gemini CLI.
type Gemini struct{}

func (Gemini) Name() string  { return "gemini" }
func (Gemini) IsAgent() bool { return true }

func (Gemini) Traits() Traits {
	return Traits{
		Command:  geminiConnector.Command,
		Install:  geminiConnector.Install,
		Lanes:    []Lane{LaneTerminal},
		PlanMode: Mode{PermissionMode: planMode},
		Twin:     ACP{geminiConnector},
		Markers: []string{
			"GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION", "GEMINI_CLI_NO_RELAUNCH",
		},
		RestoreEnv: outsideGemini,
		StatePaths: func(e Environ) []string {
			return append(pathsIn(e.Get("HOME"), ".gemini"), pathsIn(e.Get(geminiHome), ".gemini")...)
		},
		WithoutFolderArgs: func(args []string) []string { return parseGeminiArgs(args).without("--worktree").words() },
		MapPathArgs:       mapGeminiPaths,
	}
}

var geminiConnector = &Connector{
	Name:    "gemini-acp",
	Command: "gemini",
	ACPArgs: []string{"--acp"},
	Install: "npm install -g @google/gemini-cli",
	Twin:    Gemini{},
	Extend:  (*Launch).addGeminiConnectorServers,
}

func (Gemini) ParseArgs(args []string) Invocation { return parseGeminiArgs(args).geminiInvocation() }

func (Gemini) Needs(Environ) []string {
	return append([]string{
		"GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENAI_*",
		"GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "GOOGLE_VERTEX_BASE_URL", "NO_BROWSER",
	}, networkVariables...)
}

// Home returns the folder that has the person's .gemini, also when the
// environment is that of a Gemini pane.
func (Gemini) Home(environ Environ) string {
	return cmp.Or(environ.Get(geminiRealHome), environ.Get(geminiHome), environ.Get("HOME"))
}

// Overlay returns the home that Gemini is given, among a launch's files.
func (Gemini) Overlay(filesDir string) string { return filepath.Join(filesDir, "gemini-home") }

// outsideGemini restores the person's own Gemini home in an environment that names a pane's overlay.
func outsideGemini(environ Environ) Environ {
	home := environ.Get(geminiRealHome)
	if home == "" {
		return environ
	}
	return slices.DeleteFunc(environ.With(geminiHome, home), func(entry string) bool {
		return strings.HasPrefix(entry, geminiRealHome+"=")
	})
}

func (Gemini) Spec(p Plan) Spec { return GeminiLaunchSpec(p) }

var geminiHookEvents = []string{
	"SessionStart", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent", "SessionEnd",
}

// A geminiServer is an MCP server in an extension's manifest.
type geminiServer struct {
	MCPRecipe
	// Env refers to variables by name. Gemini withholds a token that is not named.
	Env map[string]string `json:"env,omitempty"`
	// Timeout is in milliseconds. Progress does not extend it.
	Timeout int64 `json:"timeout"`
}

func geminiServers(plan Plan) map[string]geminiServer {
	env := map[string]string{}
	for _, name := range serverVariables {
		env[name] = "${" + name + "}"
	}
	servers := map[string]geminiServer{}
	for name, recipe := range plan.Servers() {
		servers[name] = geminiServer{recipe, env, CallLimit.Milliseconds()}
	}
	return servers
}

func geminiHooks(rt Runtime) map[string][]hookGroup {
	// A Gemini that the agent runs in its shell has the same home, and is not the pane's.
	ours := hook{ServerName, "command", `[ -n "$GEMINI_CLI" ] || exec ` + ShellJoin(rt.Hook), signInSeconds * 1000}
	hooks := map[string][]hookGroup{}
	for _, event := range geminiHookEvents {
		hooks[event] = []hookGroup{{Hooks: []hook{ours}}}
	}
	return hooks
}

// addGeminiExtension gives Gemini the overlay as its home, with an extension that holds those servers and hooks.
func (l *Launch) addGeminiExtension(rt Runtime, servers map[string]geminiServer, hooks map[string][]hookGroup) {
	overlay := Gemini{}.Overlay(rt.FilesDir)
	l.Env = l.Env.With(geminiHome, overlay).With(geminiRealHome, Gemini{}.Home(rt.Environ))
	dir := filepath.Join(overlay, ".gemini", "extensions", ServerName)
	manifest := map[string]any{"name": ServerName, "version": "1", "mcpServers": servers}
	l.addJSON(filepath.Join(dir, "gemini-extension.json"), manifest)
	l.addJSON(filepath.Join(dir, "hooks", "hooks.json"), map[string]any{"hooks": hooks})
}

// addGeminiConnectorServers puts the session's servers in an extension too, since ACP cannot give
// a server a time limit. The sidecar reads Gemini's settings, and then uses one of the two.
func (l *Launch) addGeminiConnectorServers(s ACPLaunchSpec, rt Runtime) {
	if len(l.Session.Servers) == 0 {
		return
	}
	servers := map[string]geminiServer{}
	for _, server := range l.Session.Servers {
		recipe := MCPRecipe{Command: server.Argv[0], Args: server.Argv[1:]}
		servers[server.Name] = geminiServer{MCPRecipe: recipe, Timeout: CallLimit.Milliseconds()}
	}
	// The empty hooks replace those of an earlier launch in the terminal lane.
	l.addGeminiExtension(rt, servers, map[string][]hookGroup{})
	if parseGeminiArgs(s.AllArgs()).has("--extensions") {
		l.Argv = append(l.Argv, "--extensions="+ServerName)
	}
}

// addGeminiPolicy adds the rules that approve tools, and returns their path. An
// extension may not hold such rules. The lowest priority lets the person's own win.
func (l *Launch) addGeminiPolicy(rt Runtime, approved []string) string {
	var rules strings.Builder
	for _, tool := range approved {
		fmt.Fprintf(&rules, "[[rule]]\nmcpName = %q\ntoolName = %q\ndecision = \"allow\"\npriority = 0\n\n",
			ServerName, tool)
	}
	path := filepath.Join(rt.FilesDir, "gemini-policy.toml")
	l.Files = append(l.Files, File{Path: path, Content: rules.String()})
	return path
}

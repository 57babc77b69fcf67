package launchspec

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

func init() { agents = append(agents, Gemini{}) }

const (
	// geminiHome is where Gemini CLI looks for its folder, .gemini.
	geminiHome = "GEMINI_CLI_HOME"
	// geminiRealHome has the person's home, while geminiHome names an overlay of it.
	geminiRealHome = "GEMINI_CLI_BERTH_HOME"
)

// A GeminiLaunchSpec starts Gemini CLI in its own interface.
type GeminiLaunchSpec Plan

// Kind implements [Spec].
func (GeminiLaunchSpec) Kind() Kind { return Gemini{} }

// Plan implements [Spec].
func (s GeminiLaunchSpec) Plan() Plan { return Plan(s) }

// Render implements [Spec].
//
// No flag adds a server or a hook, so Gemini gets a home of its own with berth's
// extension in it. The sidecar links the person's files into that home.
func (s GeminiLaunchSpec) Render(site Site) Launch {
	launch := Launch{Dir: s.Dir, Scrubbed: environment(s, site)}
	profile, person := parseGeminiArgs(s.ProfileArgs), parseGeminiArgs(s.Args)
	if s.Pane == nil {
		launch.Argv = slices.Concat([]string{s.Command}, s.AllArgs())
		return launch
	}
	launch.Kept = person.forRelaunch().words()
	if s.Conversation.Saved {
		profile = profile.forRelaunch()
	}
	args := slices.Concat(profile, person)
	asked := args.invocation()

	overlay := Gemini{}.Overlay(site.FilesDir)
	launch.Env = launch.Env.With(geminiHome, overlay).With(geminiRealHome, Gemini{}.Home(site.Environ))
	launch.addGeminiExtension(filepath.Join(overlay, ".gemini", "extensions", ServerName), s, site)
	var ours []string
	if args.has("--extensions") {
		ours = append(ours, "--extensions="+ServerName)
	}
	// The flag splits its value at commas, and takes the place of the usual folder.
	if s.MCP != nil && len(s.Approved) > 0 && !strings.Contains(site.FilesDir, ",") {
		if !args.has("--policy") {
			ours = append(ours, "--policy="+filepath.Join(overlay, ".gemini", "policies"))
		}
		ours = append(ours, "--policy="+launch.addGeminiPolicy(site, s.Approved))
	}
	switch c := s.Conversation; {
	case asked.Chooses || c.ID == "":
	case c.Saved:
		ours = append(ours, "--resume="+c.ID)
	default:
		ours = append(ours, "--session-id="+c.ID)
	}
	if mode := s.Conversation.PermissionMode; mode != "" {
		args, ours = args.without("--approval-mode", "--yolo"), append(ours, "--approval-mode="+strings.Replace(mode, "autoEdit", "auto_edit", 1))
	}
	if asked.Prompt != "" { // As a flag, since Gemini ignores what follows "--".
		args, ours = args.without(geminiPrompts...), append(ours, "--prompt-interactive="+asked.Prompt)
	}
	launch.Argv = slices.Concat([]string{s.Command}, args.without(endOfFlags).words(), ours)
	return launch
}

// Sandboxed reports whether the arguments ask for Gemini's sandbox.
func (s GeminiLaunchSpec) Sandboxed() bool {
	return slices.ContainsFunc(parseGeminiArgs(s.AllArgs()), func(arg geminiArg) bool { return arg.flag == "--sandbox" && arg.value != "false" })
}

// Gemini is the kind of Gemini CLI.
type Gemini struct{}

// Name implements [Kind].
func (Gemini) Name() string { return "gemini" }

// IsAgent implements [Kind].
func (Gemini) IsAgent() bool { return true }

// Traits implements [Kind].
func (Gemini) Traits() Traits {
	return Traits{Command: "gemini", Install: "npm install -g @google/gemini-cli", Lanes: []Lane{LaneTerminal}, Twin: ACP{"gemini-acp"}}
}

// Read implements [Kind].
func (Gemini) Read(args []string) Invocation { return parseGeminiArgs(args).invocation() }

// Needs implements [Kind].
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

// outsideGemini gives the person's home back to an environment that has a pane's overlay.
func outsideGemini(environ Environ) Environ {
	home := environ.Get(geminiRealHome)
	if home == "" {
		return environ
	}
	return slices.DeleteFunc(environ.With(geminiHome, home), func(entry string) bool { return strings.HasPrefix(entry, geminiRealHome+"=") })
}

// Spec implements [Kind].
func (Gemini) Spec(p Plan) Spec { return GeminiLaunchSpec(p) }

func (Gemini) decode(data json.RawMessage) (Spec, error) { return decodeAs[GeminiLaunchSpec](data) }

package claude

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/trust"
)

// A configuration is the parts of any of Claude's files that can name variables.
type configuration struct {
	Servers      json.RawMessage            `json:"mcpServers"`
	APIKeyHelper json.RawMessage            `json:"apiKeyHelper"`
	Env          map[string]json.RawMessage `json:"env"`
	Projects     map[string]struct {
		Servers json.RawMessage `json:"mcpServers"`
		Trusted bool            `json:"hasTrustDialogAccepted"`
	} `json:"projects"`
}

// neededVariables is [trust.Variables.Needed]. It finds the variables that MCP servers and
// the key helper refer to, and those of a cloud that the settings turn on.
func neededVariables(plan launchspec.Plan, environ launchspec.Environ, project []string) []string {
	spec := launchspec.ClaudeLaunchSpec(plan)
	folders := configfile.Ancestors(spec.Dir)
	// A file that the person names for one launch is their own choice, wherever it is.
	typed, inline := launchspec.ClaudeLaunchSpec{Program: launchspec.Program{Args: spec.Args}}.Configs()
	own, ownInline := ownSettings(environ, spec.Dir, spec.ProfileArgs)
	paths := slices.Concat([]string{stateFile(spec.Dir, environ)}, own, project, typed)
	all := parse(contentsOf(spec.Dir, paths, append(ownInline, inline...)))
	var servers [][]byte
	for _, config := range all {
		servers = append(servers, config.Servers)
		for _, folder := range folders {
			servers = append(servers, config.Projects[folder].Servers)
		}
	}
	return append(keysOf(all), configfile.Captures(configfile.ShellVariable, servers...)...)
}

// untrusted is [agent.Config.Untrusted]. As in Claude's own dialog, trusting a
// folder above a repository does not trust the repository.
func untrusted(plan launchspec.Plan, environ launchspec.Environ) (warning string) {
	spec := launchspec.ClaudeLaunchSpec(plan)
	folders, _ := configfile.UpToCheckout(fspath.Real(spec.Dir))
	folders = append(folders, trust.Repository(spec.Dir))
	home := fspath.Real(environ.Get("HOME"))
	configures := func(folder string) bool {
		return folder != home && configfile.Exists(filepath.Join(folder, ".claude"))
	}
	if spec.NamesSettingSources() ||
		!slices.ContainsFunc(folders, configures) && !trust.HasProjectFiles(variables, plan, environ) {
		return ""
	}
	state := parse(configfile.ReadAll(stateFile(spec.Dir, environ)))
	trusted := func(folder string) bool { return len(state) > 0 && state[0].Projects[folder].Trusted }
	if slices.ContainsFunc(folders, trusted) {
		return ""
	}
	return `Claude has not been told to trust this folder, and asks nothing in this lane, so it loads none of the ` +
		`project's settings, hooks, servers or CLAUDE.md; run "berth claude" there once, and trust the folder`
}

// projectConfigFiles is [trust.Variables.ProjectFiles].
func projectConfigFiles(plan launchspec.Plan, _ launchspec.Environ) []string {
	named, _ := launchspec.ClaudeLaunchSpec{Program: launchspec.Program{ProfileArgs: plan.ProfileArgs}}.Configs()
	paths := configfile.Join(configfile.Ancestors(plan.Dir), ".mcp.json")
	for _, path := range append(named, ".claude/settings.json", ".claude/settings.local.json") {
		if !filepath.IsAbs(path) {
			paths = append(paths, filepath.Join(plan.Dir, path))
		}
	}
	if _, top := configfile.UpToCheckout(plan.Dir); top != "" { // Claude reads this one from any folder below.
		paths = append(paths, filepath.Join(top, ".claude/settings.local.json"))
	}
	return paths
}

// providerKeyNames is [agent.Config.ProviderKeys].
func providerKeyNames(environ launchspec.Environ, profileArgs []string) []string {
	paths, inline := ownSettings(environ, "/", profileArgs)
	return keysOf(parse(contentsOf("/", paths, inline)))
}

// ownSettings returns the person's settings file, and what a profile adds. A relative path there is a project's file.
func ownSettings(environ launchspec.Environ, dir string, profileArgs []string) (paths, inline []string) {
	spec := launchspec.ClaudeLaunchSpec{Program: launchspec.Program{Dir: dir, ProfileArgs: profileArgs}}
	paths, inline = spec.Configs()
	paths = slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
	return append([]string{filepath.Join(string(storeOf(spec, environ)), "settings.json")}, paths...), inline
}

// keysOf names the variables of the key helper, and of a cloud that the settings turn on.
func keysOf(all []configuration) (keys []string) {
	var settingsEnv launchspec.Environ
	for _, config := range all {
		keys = append(keys, configfile.Captures(configfile.ShellVariable, config.APIKeyHelper)...)
		for name, value := range config.Env {
			settingsEnv = settingsEnv.With(name, string(bytes.Trim(value, `"`)))
		}
	}
	return append(keys, launchspec.Claude{}.Needs(settingsEnv)...)
}

func parse(contents [][]byte) []configuration {
	all := make([]configuration, len(contents))
	for i, content := range contents {
		decode(content, &all[i])
	}
	return all
}

// serverFiles is [agent.Config.ServerFiles].
func serverFiles(dir string, environ launchspec.Environ) []string {
	return append([]string{stateFile(dir, environ)}, configfile.Join(configfile.Ancestors(dir), ".mcp.json")...)
}

// stateFile has the MCP servers that the person has added, for all projects and for each.
func stateFile(dir string, environ launchspec.Environ) string {
	return filepath.Join(fspath.From(dir, environ.Folder("CLAUDE_CONFIG_DIR", "")), ".claude.json")
}

func contentsOf(dir string, paths, inline []string) (contents [][]byte) {
	for _, path := range paths {
		contents = append(contents, configfile.ReadAll(fspath.From(dir, path))...)
	}
	for _, content := range inline {
		contents = append(contents, []byte(content))
	}
	return contents
}

// decode reads one of Claude's files, which may open with a byte order mark but may have no comments.
// A file that Claude cannot read says nothing, and it is for Claude to complain about it.
func decode(content []byte, into any) {
	_ = json.Unmarshal(bytes.TrimPrefix(content, []byte("\uFEFF")), into)
}

// managedSettings is where an administrator's settings are, on Linux and macOS.
var managedSettings = []string{
	"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json",
}

// settingsOf returns the person's, the project's and the arguments'
// settings, in the order in which Claude applies them.
func settingsOf(spec launchspec.ClaudeLaunchSpec, environ launchspec.Environ) [][]byte {
	given, inline := spec.Configs()
	own := filepath.Join(string(storeOf(spec, environ)), "settings.json")
	paths := append([]string{own, ".claude/settings.json", ".claude/settings.local.json"}, given...)
	return contentsOf(spec.Dir, paths, inline)
}

// hooksOff names what turns Claude's hooks off, if anything does.
func hooksOff(plan launchspec.Plan, environ launchspec.Environ) (cause string) {
	spec := launchspec.ClaudeLaunchSpec(plan)
	launch := spec.Render(launchspec.Runtime{Environ: environ})
	for _, name := range []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"} {
		if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(launch.Env.Get(name))) {
			return name
		}
	}
	for _, arg := range launch.Argv {
		if arg == "--" {
			break
		} else if arg == "--bare" || arg == "--safe-mode" {
			return arg
		}
	}
	// A later file wins over an earlier one.
	var settings struct {
		Disabled    bool `json:"disableAllHooks"`
		ManagedOnly bool `json:"allowManagedHooksOnly"`
	}
	for _, content := range settingsOf(spec, environ) {
		decode(content, &settings)
	}
	settings.ManagedOnly = false // Only the administrator can set it.
	for _, content := range configfile.ReadAll(managedSettings...) {
		decode(content, &settings)
	}
	switch {
	case settings.ManagedOnly:
		return `the setting "allowManagedHooksOnly"`
	case settings.Disabled:
		return `the setting "disableAllHooks"`
	default:
		return ""
	}
}

// ownHooks is [agent.Config.OwnHooks].
func ownHooks(plan launchspec.Plan, environ launchspec.Environ) agent.OwnHooks {
	spec := launchspec.ClaudeLaunchSpec(plan)
	if slices.ContainsFunc(spec.AllArgs(), func(arg string) bool { return strings.HasPrefix(arg, "--plugin-") }) {
		return agent.OwnHooks{Tools: true, Stop: true}
	}
	plugins := configfile.Glob(string(storeOf(spec, environ)), "plugins/cache/*/*/*/hooks/hooks.json")
	all := append(settingsOf(spec, environ), configfile.ReadAll(append(plugins, managedSettings...)...)...)
	return hooks.Mentioned(all, []string{"PreToolUse", "PostTool"}, `"Stop"`)
}

// The actions for which berth presses a key, each in its context.
var (
	submitAction    = action{"Chat", "chat:submit", "Enter"}
	newlineAction   = action{"Chat", "chat:newline", "C-j"}
	interruptAction = action{"Chat", "chat:cancel", "Escape"}
	upAction        = action{"Select", "select:previous", "Up"}
	downAction      = action{"Select", "select:next", "Down"}
	acceptAction    = action{"Select", "select:accept", "Enter"}
	denyAction      = action{"Select", "select:cancel", "Escape"}
	dismissAction   = action{"Confirmation", "confirm:no", "Escape"}
)

type action struct{ context, name, usualKey string }

// keyFor returns the key that does an action, or "". Claude reads the file anew when it changes.
func (s store) keyFor(a action) string {
	var file struct {
		Bindings []struct {
			Context string
			// An action of null unbinds the key.
			Bindings map[string]string
		}
	}
	content, _ := os.ReadFile(filepath.Join(string(s), "keybindings.json"))
	_ = json.Unmarshal(content, &file) // Claude too ignores a file with comments or a byte order mark.
	bound := map[string]string{a.usualKey: a.name}
	for _, block := range file.Bindings {
		for key, name := range block.Bindings {
			if block.Context == a.context {
				bound[agent.KeyNamed(key)] = name
			}
		}
	}
	for _, key := range append([]string{a.usualKey}, slices.Sorted(maps.Keys(bound))...) {
		if key != "" && bound[key] == a.name {
			return key
		}
	}
	return ""
}

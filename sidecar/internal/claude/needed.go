package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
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

var variableReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{?([A-Za-z_]\w*)`) })

// Needed implements [agent.Agent]. It finds the variables that MCP servers and
// the key helper refer to, and those of a cloud that the settings turn on.
func (Agent) Needed(s launchspec.Spec, environ launchspec.Environ, project []string) []string {
	spec := s.(launchspec.ClaudeLaunchSpec)
	folders := ancestors(spec.Dir)
	// A file that the person names for one launch is their own choice, wherever it is.
	typed, inline := launchspec.ClaudeLaunchSpec{Program: launchspec.Program{Args: spec.Args}}.Configs()
	own, ownInline := ownSettings(environ, spec.Dir, spec.ProfileArgs)
	paths := slices.Concat([]string{stateFile(spec.Dir, environ)}, own, project, typed)
	all := parse(contentsOf(spec.Dir, paths, append(ownInline, inline...)))
	needed := keysOf(all)
	for _, config := range all {
		needed = append(needed, referredTo(config.Servers)...)
		for _, folder := range folders {
			needed = append(needed, referredTo(config.Projects[folder].Servers)...)
		}
	}
	return needed
}

// Vetted implements [agent.Unasking]. As in Claude's own dialog, trust does not reach into a repository from above it.
func (Agent) Vetted(s launchspec.Spec, environ launchspec.Environ) bool {
	spec := s.(launchspec.ClaudeLaunchSpec)
	folders := append(upToCheckout(fspath.Real(spec.Dir)), trust.Repository(spec.Dir))
	home := fspath.Real(environ.Get("HOME"))
	configures := func(folder string) bool { return folder != home && exists(filepath.Join(folder, ".claude")) }
	if spec.NamesSettingSources() || !slices.ContainsFunc(folders, configures) && !trust.HasProjectFiles(Agent{}, spec, environ) {
		return true
	}
	state := parse(agent.ReadFiles(stateFile(spec.Dir, environ)))
	return len(state) > 0 && slices.ContainsFunc(folders, func(folder string) bool { return state[0].Projects[folder].Trusted })
}

// upToCheckout returns dir and the folders above it, as far as the top of its checkout if it is in one.
func upToCheckout(dir string) []string {
	folders := ancestors(dir)
	if top := slices.IndexFunc(folders, isCheckout); top >= 0 {
		return folders[:top+1]
	}
	return folders
}

func isCheckout(folder string) bool { return exists(filepath.Join(folder, ".git")) }

// ProjectFiles implements [agent.Agent].
func (Agent) ProjectFiles(s launchspec.Spec, _ launchspec.Environ) []string {
	plan := s.Plan()
	named, _ := launchspec.ClaudeLaunchSpec{Program: launchspec.Program{ProfileArgs: plan.ProfileArgs}}.Configs()
	paths := mcpFiles(plan.Dir)
	for _, path := range append(named, ".claude/settings.json", ".claude/settings.local.json") {
		if !filepath.IsAbs(path) {
			paths = append(paths, filepath.Join(plan.Dir, path))
		}
	}
	if folders := upToCheckout(plan.Dir); isCheckout(folders[len(folders)-1]) { // Claude reads this one from any folder below.
		paths = append(paths, filepath.Join(folders[len(folders)-1], ".claude/settings.local.json"))
	}
	return paths
}

// Keys implements [agent.Keyed].
func (Agent) Keys(environ launchspec.Environ, profileArgs []string) []string {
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
		keys = append(keys, referredTo(config.APIKeyHelper)...)
		for name, value := range config.Env {
			settingsEnv = settingsEnv.With(name, string(bytes.Trim(value, `"`)))
		}
	}
	return append(keys, launchspec.Claude{}.Needs(settingsEnv)...)
}

func referredTo(text []byte) (names []string) {
	for _, match := range variableReference().FindAllSubmatch(text, -1) {
		names = append(names, string(match[1]))
	}
	return names
}

func parse(contents [][]byte) []configuration {
	all := make([]configuration, len(contents))
	for i, content := range contents {
		// A file that Claude cannot read names nothing; it is for Claude to complain.
		_ = json.Unmarshal(bytes.TrimPrefix(content, []byte("\uFEFF")), &all[i])
	}
	return all
}

// ConfigFiles implements [agent.Configured].
func (Agent) ConfigFiles(dir string, environ launchspec.Environ) []string {
	return append([]string{stateFile(dir, environ)}, mcpFiles(dir)...)
}

// stateFile has the MCP servers that the person has added, for all projects and for each.
func stateFile(dir string, environ launchspec.Environ) string {
	return filepath.Join(fspath.From(dir, cmp.Or(environ.Get("CLAUDE_CONFIG_DIR"), environ.Get("HOME"))), ".claude.json")
}

func mcpFiles(dir string) (paths []string) {
	for _, folder := range ancestors(dir) {
		paths = append(paths, filepath.Join(folder, ".mcp.json"))
	}
	return paths
}

func contentsOf(dir string, paths, inline []string) (contents [][]byte) {
	for _, path := range paths {
		contents = append(contents, agent.ReadFiles(fspath.From(dir, path))...)
	}
	for _, content := range inline {
		contents = append(contents, []byte(content))
	}
	return contents
}

func ancestors(dir string) []string {
	folders := []string{dir}
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		folders = append(folders, parent)
	}
	return folders
}

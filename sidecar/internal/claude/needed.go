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
)

// A configuration is the parts of any of Claude's files that can name variables.
type configuration struct {
	Servers      json.RawMessage            `json:"mcpServers"`
	APIKeyHelper json.RawMessage            `json:"apiKeyHelper"`
	Env          map[string]json.RawMessage `json:"env"`
	Projects     map[string]struct {
		Servers json.RawMessage `json:"mcpServers"`
	} `json:"projects"`
}

var variableReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{?([A-Za-z_]\w*)`) })

// Needed implements [agent.Agent]. It finds the variables that MCP servers and
// the key helper refer to, and those of a cloud that the settings turn on.
func (Agent) Needed(s launchspec.Spec, environ launchspec.Environ) []string {
	spec := s.(launchspec.ClaudeLaunchSpec)
	folders := ancestors(spec.Dir)
	all := parse(configurations(spec, environ))
	needed := keysOf(all)
	for _, config := range all {
		needed = append(needed, referredTo(config.Servers)...)
		for _, folder := range folders {
			needed = append(needed, referredTo(config.Projects[folder].Servers)...)
		}
	}
	return needed
}

// Keys implements [agent.Keyed].
func (Agent) Keys(environ launchspec.Environ, profileArgs []string) []string {
	spec := launchspec.ClaudeLaunchSpec{Program: launchspec.Program{Dir: "/", ProfileArgs: profileArgs}}
	paths, inline := spec.Configs()
	// A relative path is a project's file.
	paths = slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
	own := filepath.Join(string(storeOf(spec, environ)), "settings.json")
	return keysOf(parse(contentsOf(spec.Dir, append([]string{own}, paths...), inline)))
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
	paths := []string{filepath.Join(within(dir, cmp.Or(environ.Get("CLAUDE_CONFIG_DIR"), environ.Get("HOME"))), ".claude.json")}
	for _, folder := range ancestors(dir) {
		paths = append(paths, filepath.Join(folder, ".mcp.json"))
	}
	return paths
}

// configurations returns the content of Claude's settings and MCP files.
func configurations(spec launchspec.ClaudeLaunchSpec, environ launchspec.Environ) [][]byte {
	paths := append(Agent{}.ConfigFiles(spec.Dir, environ),
		filepath.Join(string(storeOf(spec, environ)), "settings.json"), ".claude/settings.json", ".claude/settings.local.json")
	given, inline := spec.Configs()
	return contentsOf(spec.Dir, append(paths, given...), inline)
}

func contentsOf(dir string, paths, inline []string) (contents [][]byte) {
	for _, path := range paths {
		contents = append(contents, agent.ReadFiles(within(dir, path))...)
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

package claude

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/berth/berth/launchspec"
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
	var needed []string
	var settingsEnv launchspec.Environ
	for _, content := range configurations(spec, environ, folders) {
		var config configuration
		// A file that Claude cannot read names nothing; it is for Claude to complain.
		_ = json.Unmarshal(bytes.TrimPrefix(content, []byte("\uFEFF")), &config)
		texts := [][]byte{config.Servers, config.APIKeyHelper}
		for _, folder := range folders {
			texts = append(texts, config.Projects[folder].Servers)
		}
		for _, match := range variableReference().FindAllSubmatch(bytes.Join(texts, nil), -1) {
			needed = append(needed, string(match[1]))
		}
		for name, value := range config.Env {
			settingsEnv = settingsEnv.With(name, string(bytes.Trim(value, `"`)))
		}
	}
	return append(needed, spec.Kind().Needs(settingsEnv)...)
}

// configurations returns the content of Claude's settings and MCP files.
func configurations(spec launchspec.ClaudeLaunchSpec, environ launchspec.Environ, folders []string) [][]byte {
	configDir := string(storeOf(spec, environ))
	stateDir := configDir
	if environ.Get("CLAUDE_CONFIG_DIR") == "" {
		stateDir = environ.Get("HOME")
	}
	paths := []string{
		filepath.Join(stateDir, ".claude.json"), filepath.Join(configDir, "settings.json"),
		".claude/settings.json", ".claude/settings.local.json",
	}
	for _, folder := range folders {
		paths = append(paths, filepath.Join(folder, ".mcp.json"))
	}
	given, inline := spec.Configs()
	var contents [][]byte
	for _, path := range append(paths, given...) {
		// Reading a pipe, as from <(…), would take its content away from Claude.
		path = within(spec.Dir, path)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			content, _ := os.ReadFile(path)
			contents = append(contents, content)
		}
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

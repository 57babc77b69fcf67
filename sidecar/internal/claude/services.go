package claude

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
)

// managedSettings is where an administrator's settings are, on Linux and macOS.
var managedSettings = []string{"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"}

// withoutUnusableServices leaves the services out if Claude will run no hook of
// ours, since it is the prompt's hook that opens a turn.
func withoutUnusableServices(spec launchspec.ClaudeLaunchSpec, environ launchspec.Environ) (launchspec.ClaudeLaunchSpec, []string) {
	if len(spec.Services) == 0 {
		return spec, nil
	}
	cause := hooksOff(spec, environ)
	if cause == "" {
		return spec, nil
	}
	var names []string
	for _, service := range spec.Services {
		names = append(names, service.Name)
	}
	spec.Services = nil
	return spec, []string{fmt.Sprintf("starting without services (%s): they need Claude's hooks, which %s turns off", strings.Join(names, ", "), cause)}
}

// settingsOf returns the person's, the project's and the arguments' settings, in the order in which Claude applies them.
func settingsOf(spec launchspec.ClaudeLaunchSpec, environ launchspec.Environ) (paths, inline []string) {
	given, inline := spec.Configs()
	own := filepath.Join(string(storeOf(spec, environ)), "settings.json")
	return append([]string{own, ".claude/settings.json", ".claude/settings.local.json"}, given...), inline
}

// hooksOff names what turns Claude's hooks off, if anything does.
func hooksOff(spec launchspec.ClaudeLaunchSpec, environ launchspec.Environ) (cause string) {
	launch := spec.Render(launchspec.Site{Environ: environ})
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
	var settings hookSettings
	paths, inline := settingsOf(spec, environ)
	for _, content := range contentsOf(spec.Dir, paths, inline) {
		settings.read(content)
	}
	settings.ManagedOnly = false // Only the administrator can set it.
	for _, path := range managedSettings {
		content, _ := os.ReadFile(path)
		settings.read(content)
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

type hookSettings struct {
	Disabled    bool `json:"disableAllHooks"`
	ManagedOnly bool `json:"allowManagedHooksOnly"`
}

func (s *hookSettings) read(content []byte) {
	_ = json.Unmarshal(bytes.TrimPrefix(content, []byte("\uFEFF")), s)
}

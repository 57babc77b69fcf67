package described

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/launchspec/jsonc"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
)

// hookFiles returns the files in which the person or the project may have hooks. Later ones override earlier ones.
func hookFiles(d *launchspec.Description, plan launchspec.Plan, environ launchspec.Environ) (paths []string) {
	for _, pattern := range d.Hooks.Own {
		found, _ := filepath.Glob(pattern.Glob(environ, "")) // A bad pattern finds nothing.
		paths = append(paths, found...)
	}
	for _, pattern := range d.Hooks.ProjectOwn {
		paths = append(paths, configfile.Glob(launchspec.WorkingFolder(specOf(d, plan)), pattern)...)
	}
	return paths
}

// hooksOff is [agent.Config.HooksOff].
func hooksOff(d *launchspec.Description, plan launchspec.Plan, environ launchspec.Environ) (cause string) {
	for _, flag := range d.Hooks.OffFlags {
		if slices.Contains(plan.AllArgs(), flag) {
			return flag
		}
	}
	if d.Hooks.OffSetting == "" {
		return ""
	}
	for _, path := range hookFiles(d, plan, environ) {
		var settings map[string]json.RawMessage
		_ = jsonc.Unmarshal(configfile.Read(path), &settings) // The agent reports a file that it cannot read.
		switch string(settings[d.Hooks.OffSetting]) {
		case "true":
			cause = d.Hooks.OffSetting + " in " + path
		case "false":
			cause = ""
		}
	}
	return cause
}

// ownHooks is [agent.Config.OwnHooks].
func ownHooks(d *launchspec.Description, plan launchspec.Plan, environ launchspec.Environ) agent.OwnHooks {
	return hooks.Mentioned(configfile.ReadAll(hookFiles(d, plan, environ)...), []string{"ToolUse"}, "Stop")
}

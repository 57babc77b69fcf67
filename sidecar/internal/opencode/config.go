package opencode

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/launchspec/jsonc"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/fspath"
)

// ownRules returns the person's rules for berth's tools, and any that denies every tool, as
// members of a JSON object. Each pattern gets an extra star. Otherwise OpenCode would merge it
// with the rule of the same name, and so move it before berth's rules.
func ownRules(texts [][]byte) (rules []string) {
	const prefix = launchspec.ServerName + "_"
	add := func(pattern, action string) {
		if pattern == "*" && action == `"deny"` {
			pattern = prefix + pattern
		}
		if name, _ := json.Marshal(pattern + "*"); strings.HasPrefix(pattern, prefix) {
			rules = append(rules, string(name)+":"+action)
		}
	}
	for _, text := range texts {
		var one struct{ Permission json.RawMessage }
		_ = jsonc.Unmarshal(text, &one)
		for glob, action := range configfile.Rules(one.Permission) {
			add(glob, action)
		}
	}
	return rules
}

// serverFiles is [agent.Config.ServerFiles], in the order in which OpenCode merges
// the files. Without a folder, it leaves out a project's.
func serverFiles(dir string, environ launchspec.Environ) (paths []string) {
	folders, above := configFolders(dir, environ), configfile.Ancestors(dir)
	slices.Reverse(above)
	paths = configfile.Join(folders[:1], "config.json", "opencode.json", "opencode.jsonc")
	if named := environ.Get("OPENCODE_CONFIG"); named != "" {
		paths = append(paths, fspath.From(dir, named))
	}
	return append(paths, configfile.Join(append(above, folders[1:]...), "opencode.json", "opencode.jsonc")...)
}

// configFolders returns the folders that are OpenCode's alone, the global one first.
func configFolders(dir string, environ launchspec.Environ) []string {
	folders := []string{filepath.Join(environ.Folder("XDG_CONFIG_HOME", ".config"), "opencode")}
	folders = append(folders, configfile.Join(append(configfile.Ancestors(dir), environ.Get("HOME")), ".opencode")...)
	if extra := environ.Get("OPENCODE_CONFIG_DIR"); extra != "" {
		folders = append(folders, fspath.From(dir, extra))
	}
	return folders
}

// configurations returns the texts of OpenCode's configuration, in order.
func configurations(environ launchspec.Environ, dir string) (texts [][]byte) {
	for _, path := range serverFiles(dir, environ) {
		texts = append(texts, readFile(path))
	}
	return append(texts, []byte(environ.Get("OPENCODE_CONFIG_CONTENT")))
}

// readFile skips a relative path, which results from a HOME that is not set.
func readFile(path string) []byte {
	if !filepath.IsAbs(path) {
		return nil
	}
	return configfile.Read(path)
}

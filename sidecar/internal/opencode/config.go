package opencode

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/berth/berth/launchspec"
)

// ownRules returns the person's rules for berth's tools, and one that denies every
// tool, as members of a JSON object. Each gets a star more: OpenCode would merge it
// with the rule of the same name, in that one's place, which is before berth's.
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
		// Permission is one action for all, or an object whose order counts.
		var one struct{ Permission json.RawMessage }
		_ = parse(text, &one)
		permission, _ := hujson.Parse(one.Permission)
		switch value := permission.Value.(type) {
		case hujson.Literal:
			add("*", string(value))
		case *hujson.Object:
			for _, member := range value.Members {
				add(member.Name.Value.(hujson.Literal).String(), strings.TrimSpace(member.Value.String()))
			}
		}
	}
	return rules
}

// ConfigFiles implements [agent.Configured], in the order in which OpenCode lays
// them together. Without a folder, it leaves out a project's.
func (Agent) ConfigFiles(dir string, environ launchspec.Environ) (paths []string) {
	in := func(folder string) []string {
		return []string{filepath.Join(folder, "opencode.json"), filepath.Join(folder, "opencode.jsonc")}
	}
	folders := configFolders(dir, environ)
	paths = append([]string{filepath.Join(folders[0], "config.json")}, in(folders[0])...)
	if named := environ.Get("OPENCODE_CONFIG"); named != "" {
		paths = append(paths, within(dir, named))
	}
	for _, folder := range slices.Backward(upFrom(dir)) {
		paths = append(paths, in(folder)...)
	}
	for _, folder := range folders[1:] {
		paths = append(paths, in(folder)...)
	}
	return paths
}

// configFolders returns the folders that are OpenCode's alone, the global one first.
func configFolders(dir string, environ launchspec.Environ) []string {
	folders := []string{filepath.Join(folder(environ, "XDG_CONFIG_HOME", ".config"), "opencode")}
	for _, folder := range append(upFrom(dir), environ.Get("HOME")) {
		folders = append(folders, filepath.Join(folder, ".opencode"))
	}
	if extra := environ.Get("OPENCODE_CONFIG_DIR"); extra != "" {
		folders = append(folders, within(dir, extra))
	}
	return folders
}

func upFrom(dir string) (folders []string) {
	for last := ""; dir != "" && dir != last; dir, last = filepath.Dir(dir), dir {
		folders = append(folders, dir)
	}
	return folders
}

// configurations returns the texts of OpenCode's configuration, in order.
func configurations(environ launchspec.Environ, dir string) (texts [][]byte) {
	for _, path := range (Agent{}).ConfigFiles(dir, environ) {
		if text := readFile(path); text != nil {
			texts = append(texts, text)
		}
	}
	return append(texts, []byte(environ.Get("OPENCODE_CONFIG_CONTENT")))
}

// readFile returns nothing for what is no plain file. Reading a pipe, as from
// <(…), would take its content away from OpenCode.
func readFile(path string) (text []byte) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && filepath.IsAbs(path) {
		text, _ = os.ReadFile(path)
	}
	return text
}

// parse reads JSON that may have comments.
func parse(text []byte, into any) error {
	text, err := hujson.Standardize(append(slices.Clone(bytes.TrimPrefix(text, []byte("\uFEFF"))), '\n'))
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

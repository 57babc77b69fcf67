package codex

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

const configFile = "config.toml"

// A layer is the parts of one source of Codex's configuration that concern berth.
type layer struct {
	Provider  string `toml:"model_provider"`
	Providers map[string]struct {
		Key     string            `toml:"env_key"`
		Headers map[string]string `toml:"env_http_headers"`
	} `toml:"model_providers"`
	Servers map[string]struct {
		Bearer    string            `toml:"bearer_token_env_var"`
		Headers   map[string]string `toml:"env_http_headers"`
		Variables []variable        `toml:"env_vars"`
	} `toml:"mcp_servers"`
	Features struct {
		Hooks *bool `toml:"hooks"`
	} `toml:"features"`
	TUI struct {
		// Keymap has the keys of each action, by the action's context.
		Keymap map[string]map[string]binding
		Title  *[]string `toml:"terminal_title"`
	}
}

// A binding is the first of an action's keys that berth can press. They are written as one or as a list.
type binding string

// UnmarshalTOML implements [toml.Unmarshaler].
func (b *binding) UnmarshalTOML(value any) error {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	for _, entry := range list {
		key, _ := entry.(string)
		*b = cmp.Or(*b, binding(agent.KeyNamed(key)))
	}
	return nil
}

// A variable is written as its name, or as a table that has one.
type variable string

// UnmarshalTOML implements [toml.Unmarshaler].
func (v *variable) UnmarshalTOML(value any) error {
	if table, ok := value.(map[string]any); ok {
		value = table["name"]
	}
	name, _ := value.(string)
	*v = variable(name)
	return nil
}

// A configuration has its layers in order: a later one wins.
type configuration []layer

// add passes over what does not parse, of which Codex will complain.
func (c *configuration) add(text string) bool {
	var l layer
	_, err := toml.Decode(text, &l)
	*c = append(*c, l)
	return err == nil
}

func (c *configuration) read(paths ...string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			text, _ := os.ReadFile(path)
			c.add(string(text))
		}
	}
}

// ownFiles returns the administrator's configuration, and the person's.
func (s store) ownFiles() []string {
	return []string{filepath.Join("/etc/codex", configFile), filepath.Join(string(s), configFile)}
}

func projectFiles(dir string) (paths []string) {
	for _, dir := range slices.Backward(projectFolders(dir)) {
		paths = append(paths, filepath.Join(dir, ".codex", configFile))
	}
	return paths
}

// ConfigFiles implements [agent.Configured].
func (Agent) ConfigFiles(dir string, environ launchspec.Environ) []string {
	return append(storeOf(dir, environ).ownFiles(), projectFiles(dir)...)
}

// configure reads what holds for a launch: the own files, a profile of the
// person's, those files of a project, and the arguments' settings.
func configure(spec launchspec.CodexLaunchSpec, environ launchspec.Environ, project []string) (c configuration) {
	s := storeOf(spec.Dir, environ)
	c.read(s.ownFiles()...)
	settings, profile := spec.Settings()
	if profile != "" {
		c.read(filepath.Join(string(s), profile+"."+configFile))
	}
	own := len(c)
	c.read(project...)
	for i := own; i < len(c); i++ {
		c[i].Provider, c[i].Providers = "", nil // Codex takes these from no project.
	}
	for _, setting := range settings {
		// A value that is no TOML is a string.
		if key, value, _ := strings.Cut(setting, "="); !c.add(setting) {
			c.add(key + "=" + strconv.Quote(value))
		}
	}
	return c
}

// projectFolders returns dir and those above it, up to its repository's top.
func projectFolders(dir string) []string {
	for folders := []string{dir}; ; {
		last := folders[len(folders)-1]
		if _, err := os.Lstat(filepath.Join(last, ".git")); err == nil {
			return folders
		} else if last == filepath.Dir(last) {
			return folders[:1]
		}
		folders = append(folders, filepath.Dir(last))
	}
}

func (c configuration) hooked() bool {
	on := true
	for _, l := range c {
		if l.Features.Hooks != nil {
			on = *l.Features.Hooks
		}
	}
	return on
}

// keyFor returns the key of an action, or "" if it has none. A later context wins.
func (c configuration) keyFor(action, usual string, contexts ...string) string {
	for _, context := range contexts {
		for _, l := range c {
			if key, bound := l.TUI.Keymap[context][action]; bound {
				usual = string(key)
			}
		}
	}
	return usual
}

func (c configuration) submitKey() string { return c.keyFor("submit", "Enter", "global", "composer") }

// keys names the variables of the provider in use, and of no other.
func (c configuration) keys() (names []string) {
	provider := "openai"
	for _, l := range c {
		if l.Provider != "" {
			provider = l.Provider
		}
	}
	if strings.HasPrefix(provider, "amazon-bedrock") {
		names = append(names, "AWS_*")
	}
	for _, l := range c {
		if own, ok := l.Providers[provider]; ok {
			names = slices.AppendSeq(append(names, own.Key), maps.Values(own.Headers))
		}
	}
	return names
}

// Keys implements [agent.Keyed].
func (Agent) Keys(environ launchspec.Environ, profileArgs []string) []string {
	return configure(launchspec.CodexLaunchSpec{Program: launchspec.Program{Dir: "/", ProfileArgs: profileArgs}}, environ, nil).keys()
}

// ProjectFiles implements [agent.Agent].
func (Agent) ProjectFiles(spec launchspec.Spec, _ launchspec.Environ) []string {
	return projectFiles(launchspec.WorkingFolder(spec))
}

// Needed implements [agent.Agent].
func (Agent) Needed(spec launchspec.Spec, environ launchspec.Environ, project []string) []string {
	c := configure(launchspec.CodexLaunchSpec(spec.Plan()), environ, project)
	names := c.keys()
	for _, l := range c {
		for _, server := range l.Servers {
			names = slices.AppendSeq(append(names, server.Bearer), maps.Values(server.Headers))
			for _, name := range server.Variables {
				names = append(names, string(name))
			}
		}
	}
	// A name is no glob.
	return slices.DeleteFunc(names, func(name string) bool { return strings.ContainsAny(name, "*?[") })
}

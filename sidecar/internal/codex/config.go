package codex

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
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

// add appends a layer, and reports whether the text parses. Codex itself complains about one that does not.
func (c *configuration) add(text string) bool {
	var l layer
	_, err := toml.Decode(text, &l)
	*c = append(*c, l)
	return err == nil
}

func (c *configuration) read(paths ...string) {
	for _, text := range configfile.ReadAll(paths...) {
		c.add(string(text))
	}
}

// ownFiles returns the administrator's configuration, and the person's.
func (s store) ownFiles() []string {
	return []string{filepath.Join("/etc/codex", configFile), filepath.Join(string(s), configFile)}
}

// projectFiles returns a project's configuration, from the top of its checkout down to dir.
func projectFiles(dir string) []string {
	folders, top := configfile.UpToCheckout(dir)
	if top == "" {
		folders = []string{dir}
	}
	slices.Reverse(folders)
	return configfile.Join(folders, filepath.Join(".codex", configFile))
}

// serverFiles is [agent.Config.ServerFiles].
func serverFiles(dir string, environ launchspec.Environ) []string {
	return append(storeOf(dir, environ).ownFiles(), projectFiles(dir)...)
}

// readConfig reads the configuration of a launch: the administrator's and the person's files, the person's
// Codex profile, the given files of a project, and the settings among the arguments.
func readConfig(spec launchspec.CodexLaunchSpec, environ launchspec.Environ, project []string) (c configuration) {
	s := storeOf(spec.Dir, environ)
	c.read(s.ownFiles()...)
	settings, profile := spec.Settings()
	if profile != "" {
		c.read(filepath.Join(string(s), profile+"."+configFile))
	}
	own := len(c)
	c.read(project...)
	for i := own; i < len(c); i++ {
		c[i].Provider, c[i].Providers = "", nil // Codex ignores these in a project's files.
	}
	for _, setting := range settings {
		// A value that does not parse as TOML is a string.
		if key, value, _ := strings.Cut(setting, "="); !c.add(setting) {
			c.add(key + "=" + strconv.Quote(value))
		}
	}
	return c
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
		provider = cmp.Or(l.Provider, provider)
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

// providerKeyNames is [agent.Config.ProviderKeys].
func providerKeyNames(environ launchspec.Environ, profileArgs []string) []string {
	spec := launchspec.CodexLaunchSpec{Program: launchspec.Program{Dir: "/", ProfileArgs: profileArgs}}
	return readConfig(spec, environ, nil).keys()
}

// projectConfigFiles is [trust.Variables.ProjectFiles].
func projectConfigFiles(plan launchspec.Plan, _ launchspec.Environ) []string {
	return projectFiles(launchspec.WorkingFolder(launchspec.CodexLaunchSpec(plan)))
}

// neededVariables is [trust.Variables.Needed].
func neededVariables(plan launchspec.Plan, environ launchspec.Environ, project []string) []string {
	c := readConfig(launchspec.CodexLaunchSpec(plan), environ, project)
	names := c.keys()
	for _, l := range c {
		for _, server := range l.Servers {
			names = slices.AppendSeq(append(names, server.Bearer), maps.Values(server.Headers))
			for _, name := range server.Variables {
				names = append(names, string(name))
			}
		}
	}
	return configfile.WithoutGlobs(names)
}

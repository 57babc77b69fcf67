package gemini

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/launchspec/jsonc"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
)

// settings is what Gemini's settings have to say about a launch.
type settings struct {
	PolicyPaths []string
	HooksConfig struct {
		Enabled  bool
		Disabled []string
	}
	General  struct{ Plan struct{ Directory string } }
	Security struct{ AllowedExtensions []string }
	// Sandbox is a switch, the name of a program, or an object.
	Tools     struct{ Sandbox json.RawMessage }
	sandboxed bool
}

// settingsFiles returns Gemini's settings files. A later one wins over an earlier.
func settingsFiles(dir string, environ launchspec.Environ) []string {
	systemFolder := "/etc/gemini-cli" // It has an administrator's settings.
	if runtime.GOOS == "darwin" {
		systemFolder = "/Library/Application Support/GeminiCli"
	}
	system := cmp.Or(environ.Get("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(systemFolder, "settings.json"))
	return []string{
		cmp.Or(environ.Get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"),
			filepath.Join(filepath.Dir(system), "system-defaults.json")),
		filepath.Join(string(storeOf(dir, environ)), "settings.json"), projectFile(dir), system,
	}
}

func projectFile(dir string) string { return filepath.Join(dir, ".gemini", "settings.json") }

func readSettings(spec launchspec.GeminiLaunchSpec, environ launchspec.Environ) (s settings) {
	s.HooksConfig.Enabled = true
	for _, path := range settingsFiles(spec.Dir, environ) {
		paths := slices.Clone(s.PolicyPaths)
		_ = json.Unmarshal(readJSON(path), &s) // It is for Gemini to complain.
		s.PolicyPaths = append(s.PolicyPaths, paths...)
	}
	sandbox := struct{ Enabled bool }{true}
	_ = json.Unmarshal(s.Tools.Sandbox, &sandbox)
	asked := strings.ToLower(environ.Get("GEMINI_SANDBOX"))
	switch {
	case asked != "":
	case spec.Sandboxed():
		asked = "true"
	case sandbox.Enabled:
		asked = strings.Trim(string(s.Tools.Sandbox), `"`)
	}
	s.sandboxed = !slices.Contains([]string{"", "0", "false", "null"}, asked)
	return s
}

// readJSON returns a file without its comments, or nothing if it does not parse.
func readJSON(path string) []byte {
	text, err := jsonc.Standardize(configfile.Read(path))
	if err != nil {
		return nil
	}
	return text
}

// extensionOff names what keeps berth's extension out, if anything does.
func (s settings) extensionOff() string {
	switch {
	case s.sandboxed:
		return "Gemini's sandbox"
	case len(s.Security.AllowedExtensions) > 0:
		return `the setting "security.allowedExtensions"`
	default:
		return ""
	}
}

// hooksOff names what turns berth's hooks off, if anything does.
func (s settings) hooksOff() string {
	if !s.HooksConfig.Enabled || slices.Contains(s.HooksConfig.Disabled, launchspec.ServerName) {
		return `the setting "hooksConfig"`
	}
	return s.extensionOff()
}

// serverFiles is [agent.Config.ServerFiles].
func serverFiles(dir string, environ launchspec.Environ) []string {
	return append(settingsFiles(dir, environ),
		configfile.Glob(string(storeOf(dir, environ)), "extensions/*/gemini-extension.json")...)
}

// projectConfigFiles is [trust.Variables.ProjectFiles].
func projectConfigFiles(plan launchspec.Plan, _ launchspec.Environ) []string {
	return []string{projectFile(plan.Dir)}
}

// neededVariables is [trust.Variables.Needed]. Gemini expands variables anywhere in its
// settings, and in the manifests of extensions.
func neededVariables(plan launchspec.Plan, environ launchspec.Environ, project []string) []string {
	own := configfile.Without(serverFiles(plan.Dir, environ), projectConfigFiles(plan, environ))
	var texts [][]byte
	for _, path := range append(own, project...) {
		texts = append(texts, readJSON(path))
	}
	return configfile.Captures(configfile.ShellVariable, texts...)
}

// bindings has the keys that berth presses. One that is empty has been unbound.
type bindings struct{ submit, cancel, home, end, clear, confirm, up, down, next, previous string }

// readBindings reads the person's keys, which Gemini does once as it starts.
func (s store) readBindings() bindings {
	var file []struct{ Command, Key string }
	// Gemini too keeps its defaults if the file is unreadable.
	_ = json.Unmarshal(readJSON(filepath.Join(string(s), "keybindings.json")), &file)
	keysOf := func(command string, keys ...string) []string {
		for _, entry := range file {
			switch key := agent.KeyNamed(entry.Key); {
			case key == "":
			case entry.Command == command:
				keys = append(keys, key)
			case entry.Command == "-"+command:
				keys = slices.DeleteFunc(keys, func(other string) bool { return other == key })
			}
		}
		return keys
	}
	// A key that has both meanings adds a line.
	newline := keysOf("input.newline", "C-Enter", "M-Enter", "S-Enter", "C-j")
	submit := slices.DeleteFunc(keysOf("input.submit", "Enter"), func(key string) bool {
		return slices.Contains(newline, key)
	})
	return bindings{
		submit: cmp.Or(submit...), cancel: cmp.Or(keysOf("basic.cancel", "Escape")...),
		home: cmp.Or(keysOf("cursor.home", "Home", "C-a")...), end: cmp.Or(keysOf("cursor.end", "End", "C-e")...),
		clear: cmp.Or(keysOf("edit.clear", "C-c")...), confirm: cmp.Or(keysOf("basic.confirm", "Enter")...),
		up: cmp.Or(keysOf("nav.dialog.up", "Up")...), down: cmp.Or(keysOf("nav.dialog.down", "Down")...),
		next:     cmp.Or(keysOf("nav.dialog.next", "Tab")...),
		previous: cmp.Or(keysOf("nav.dialog.previous", "S-Tab")...),
	}
}

package gemini

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/launchspec"
)

var (
	variableReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{?([A-Za-z_]\w*)`) })
	stringOrComment   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:\\.|[^"\\])*"|//.*|/\*(?s:.*?)\*/`) })
)

// settings is what Gemini's settings have to say about a launch.
type settings struct {
	PolicyPaths []string
	HooksConfig struct {
		Enabled  bool
		Disabled []string
	}
	Security struct{ AllowedExtensions []string }
	// Sandbox is a switch, the name of a program, or an object.
	Tools     struct{ Sandbox json.RawMessage }
	sandboxed bool
}

// settingsFiles returns Gemini's settings files. A later one wins over an earlier.
func settingsFiles(dir string, environ launchspec.Environ) []string {
	system := cmp.Or(environ.Get("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(systemFolder, "settings.json"))
	return []string{
		cmp.Or(environ.Get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(system), "system-defaults.json")),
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

// readJSON returns a file less its comments, or nothing.
func readJSON(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := os.ReadFile(path)
	return stringOrComment().ReplaceAllFunc(content, func(match []byte) []byte {
		if bytes.HasPrefix(match, []byte("/")) {
			return nil
		}
		return match
	})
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

// ConfigFiles implements [agent.Configured].
func (Agent) ConfigFiles(dir string, environ launchspec.Environ) []string {
	return append(settingsFiles(dir, environ), matching(string(storeOf(dir, environ)), "extensions/*/gemini-extension.json")...)
}

// ProjectFiles implements [agent.Agent].
func (Agent) ProjectFiles(spec launchspec.Spec, _ launchspec.Environ) []string {
	return []string{projectFile(spec.Plan().Dir)}
}

// Needed implements [agent.Agent]. Gemini expands variables anywhere in its
// settings, and in the manifests of extensions.
func (a Agent) Needed(spec launchspec.Spec, environ launchspec.Environ, project []string) (needed []string) {
	dir := spec.Plan().Dir
	own := slices.DeleteFunc(a.ConfigFiles(dir, environ), func(path string) bool { return path == projectFile(dir) })
	for _, path := range append(own, project...) {
		for _, match := range variableReference().FindAllSubmatch(readJSON(path), -1) {
			needed = append(needed, string(match[1]))
		}
	}
	return needed
}

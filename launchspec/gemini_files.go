package launchspec

import (
	"fmt"
	"path/filepath"
	"strings"
)

var geminiHookEvents = []string{"SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"}

// addGeminiExtension adds the extension that holds our servers and hooks.
func (l *Launch) addGeminiExtension(dir string, s GeminiLaunchSpec, site Site) {
	type server struct {
		MCPRecipe
		// Env refers to variables by name. Gemini withholds a token that is not named.
		Env map[string]string `json:"env"`
	}
	type manifest struct {
		Name    string            `json:"name"`
		Version string            `json:"version"`
		Servers map[string]server `json:"mcpServers"`
	}
	type hook struct {
		Name         string `json:"name"`
		Type         string `json:"type"`
		Command      string `json:"command"`
		Milliseconds int    `json:"timeout"`
	}
	type matcher struct {
		Hooks []hook `json:"hooks"`
	}
	type config struct {
		Hooks map[string][]matcher `json:"hooks"`
	}
	env := map[string]string{}
	for _, name := range []string{EnvFlag, EnvURL, EnvToken, EnvTab, EnvPane, EnvMark} {
		env[name] = "${" + name + "}"
	}
	servers := map[string]server{}
	if s.MCP != nil {
		servers[ServerName] = server{*s.MCP, env}
	}
	for _, service := range s.Services {
		servers[service.ServerName()] = server{service.Shim, env}
	}
	// A Gemini that the agent runs in its shell has the same home, and is not the pane's.
	ours := hook{ServerName, "command", `[ -n "$GEMINI_CLI" ] || exec ` + ShellJoin(site.Hook), signInSeconds * 1000}
	hooks := map[string][]matcher{}
	for _, event := range geminiHookEvents {
		hooks[event] = []matcher{{[]hook{ours}}}
	}
	l.addJSON(filepath.Join(dir, "gemini-extension.json"), manifest{ServerName, "1", servers})
	l.addJSON(filepath.Join(dir, "hooks", "hooks.json"), config{hooks})
}

// addGeminiPolicy adds the rules that approve tools, and returns their path. An
// extension may not hold such rules. The lowest priority lets the person's own win.
func (l *Launch) addGeminiPolicy(site Site, approved []string) string {
	var rules strings.Builder
	for _, tool := range approved {
		fmt.Fprintf(&rules, "[[rule]]\nmcpName = %q\ntoolName = %q\ndecision = \"allow\"\npriority = 0\n\n", ServerName, tool)
	}
	path := filepath.Join(site.FilesDir, "gemini-policy.toml")
	l.Files = append(l.Files, File{Path: path, Content: rules.String()})
	return path
}

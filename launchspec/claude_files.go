package launchspec

import (
	"encoding/json"
	"path/filepath"
	"strings"
)

// claudeHookEvents must all be known to the CLI: it stops at a dialog for a
// name that it does not know.
var claudeHookEvents = []string{
	"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop", "StopFailure",
}

// claudeLongTools matches the tools whose own end is worth a hook. For the others,
// the end of their batch comes soon enough, and spares each call a process.
const claudeLongTools = "Bash|PowerShell|mcp__.*"

// signInSeconds outlasts any sign-in to a service. Claude lets a prompt through
// whose hook has timed out.
const signInSeconds = 120

// addClaudeHooks adds a plugin that holds our hooks, and returns its folder.
// Claude reads only the last --settings flag, which belongs to the person;
// plugins add up.
func (l *Launch) addClaudeHooks(site Site, signsIn bool) string {
	type manifest struct {
		Name string `json:"name"`
	}
	type hook struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int    `json:"timeout,omitempty"`
	}
	type matcher struct {
		Tools string `json:"matcher,omitempty"`
		Hooks []hook `json:"hooks"`
	}
	type config struct {
		Hooks map[string][]matcher `json:"hooks"`
	}
	ours := hook{Type: "command", Command: ShellJoin(site.Hook)}
	if signsIn {
		ours.Timeout = signInSeconds
	}
	hooks := map[string][]matcher{}
	for _, event := range claudeHookEvents {
		hooks[event] = []matcher{{Hooks: []hook{ours}}}
		if strings.HasPrefix(event, "PostToolUse") {
			hooks[event][0].Tools = claudeLongTools
		}
	}
	dir := filepath.Join(site.FilesDir, "plugin")
	l.addJSON(filepath.Join(dir, ".claude-plugin", "plugin.json"), manifest{ServerName})
	l.addJSON(filepath.Join(dir, "hooks", "hooks.json"), config{hooks})
	return dir
}

// addClaudeServers adds the MCP configuration, and returns its path.
func (l *Launch) addClaudeServers(site Site, tools *MCPRecipe, services []Service) string {
	type server struct {
		Command string   `json:"command"`
		Args    []string `json:"args,omitempty"`
		// Env refers to variables by name, for when Claude is set to hand its
		// servers only those that they ask for.
		Env map[string]string `json:"env"`
		// AlwaysLoad keeps the tools out from behind Claude's tool search.
		AlwaysLoad bool `json:"alwaysLoad"`
	}
	type config struct {
		Servers map[string]server `json:"mcpServers"`
	}
	env := map[string]string{}
	for _, name := range []string{EnvFlag, EnvURL, EnvToken, EnvTab, EnvPane, EnvMark} {
		if l.Env.Get(name) != "" {
			env[name] = "${" + name + "}"
		}
	}
	servers := map[string]server{}
	if tools != nil {
		servers[ServerName] = server{tools.Command, tools.Args, env, true}
	}
	for _, service := range services {
		servers[service.ServerName()] = server{service.Shim.Command, service.Shim.Args, env, true}
	}
	path := filepath.Join(site.FilesDir, "mcp.json")
	l.addJSON(path, config{servers})
	return path
}

func (l *Launch) addJSON(path string, value any) {
	content, _ := json.Marshal(value) // Strings, slices and maps cannot fail.
	l.Files = append(l.Files, File{Path: path, Content: string(content) + "\n"})
}

// ShellJoin quotes words so that a POSIX shell reads each as text.
func ShellJoin(words []string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"
	quoted := make([]string, len(words))
	for i, word := range words {
		if word == "" || strings.Trim(word, plain) != "" {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}

package launchspec

import (
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"
)

// claudeHookEvents must all be known to the CLI: it stops at a dialog for a
// name that it does not know.
var claudeHookEvents = []string{
	"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop",
	"StopFailure",
}

// claudeQuestionEvents tell what a dialog asks. The other lanes are asked through their protocols.
var claudeQuestionEvents = []string{"PermissionRequest", "Elicitation", "ElicitationResult"}

// claudeLongTools matches the tools that may run for long, and so get a hook when they end. For the other tools
// the hook at the end of their batch is soon enough, which saves a process for each call.
const claudeLongTools = "Bash|PowerShell|mcp__.*"

// signInSeconds is a hook's timeout, and is longer than any sign-in to a
// service. Claude lets a prompt through if its hook times out.
const signInSeconds = 120

// A hook is a command in a hooks.json, whose format Claude and Gemini share.
type hook struct {
	Name    string `json:"name,omitempty"`
	Type    string `json:"type"`
	Command string `json:"command"`
	// Timeout is in seconds for Claude, and in milliseconds for Gemini.
	Timeout int `json:"timeout,omitempty"`
}

// A hookGroup has the hooks for the tools that match, or for any event of its kind.
type hookGroup struct {
	Tools string `json:"matcher,omitempty"`
	Hooks []hook `json:"hooks"`
}

// addClaudeHooks adds a plugin that holds berth's hooks, and returns its folder.
// Claude reads only the last --settings flag, which belongs to the person;
// plugins add up.
func (l *Launch) addClaudeHooks(rt Runtime, events []string, signsIn bool) string {
	ours := hook{Type: "command", Command: ShellJoin(rt.Hook)}
	if signsIn {
		ours.Timeout = signInSeconds
	}
	hooks := map[string][]hookGroup{}
	for _, event := range events {
		hooks[event] = []hookGroup{{Hooks: []hook{ours}}}
		if strings.HasPrefix(event, "PostToolUse") {
			hooks[event][0].Tools = claudeLongTools
		}
	}
	dir := filepath.Join(rt.FilesDir, "plugin")
	l.addJSON(filepath.Join(dir, ".claude-plugin", "plugin.json"), map[string]string{"name": ServerName})
	l.addJSON(filepath.Join(dir, "hooks", "hooks.json"), map[string]any{"hooks": hooks})
	return dir
}

// addClaudeServers adds the MCP configuration, and returns its path.
func (l *Launch) addClaudeServers(rt Runtime, plan Plan) string {
	type server struct {
		Command string   `json:"command"`
		Args    []string `json:"args,omitempty"`
		// Env refers to variables by name, for when Claude is set to hand its
		// servers only those that they ask for.
		Env map[string]string `json:"env"`
		// AlwaysLoad keeps the tools out from behind Claude's tool search.
		AlwaysLoad bool `json:"alwaysLoad"`
		// Timeout is in milliseconds. It replaces both the limit on a call and the limit on its silence.
		Timeout int64 `json:"timeout"`
	}
	env := map[string]string{}
	for _, name := range serverVariables {
		if l.Env.Get(name) != "" {
			env[name] = "${" + name + "}"
		}
	}
	servers := map[string]server{}
	for name, recipe := range plan.Servers() {
		servers[name] = server{recipe.Command, recipe.Args, env, true, CallLimit.Milliseconds()}
	}
	path := filepath.Join(rt.FilesDir, "mcp.json")
	l.addJSON(path, map[string]any{"mcpServers": servers})
	return path
}

// keepClaudeWaiting stops Claude's own interface from moving a call to the background after two minutes.
// The turn would end without the result, and a service's call would end with the turn. Claude has this
// setting only for all servers together, so the person's own value stays.
func (l *Launch) keepClaudeWaiting() {
	const variable = "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"
	if l.Env.Get(variable) == "" {
		l.Env = l.Env.With(variable, strconv.FormatInt(CallLimit.Milliseconds(), 10))
	}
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

// addClaudeOptions makes the connector give Claude what flags give it in the other lanes:
// berth's hooks, which tell each prompt's id, and the approved tools.
func (l *Launch) addClaudeOptions(s ACPLaunchSpec, rt Runtime) {
	type plugin struct {
		Type string `json:"type"`
		Path string `json:"path"`
	}
	var meta struct {
		Claude struct {
			Options struct {
				Plugins []plugin `json:"plugins"`
				Allowed []string `json:"allowedTools,omitempty"`
				Sources []string `json:"settingSources,omitempty"`
				Flags   struct {
					Servers string `json:"mcp-config,omitempty"`
				} `json:"extraArgs"`
			} `json:"options"`
			// Raw names the messages of Claude's that the connector is to pass on.
			Raw json.RawMessage `json:"emitRawSDKMessages"`
		} `json:"claudeCode"`
	}
	meta.Claude.Raw = json.RawMessage(`[{"type":"system","subtype":"api_retry"}]`)
	options := &meta.Claude.Options
	options.Plugins = []plugin{{"local", l.addClaudeHooks(rt, claudeHookEvents, false)}}
	if rt.SkipProject {
		options.Sources = []string{"user"}
	}
	if len(l.Session.Servers) > 0 {
		// ACP cannot say alwaysLoad, so the same servers are named again, with it.
		options.Flags.Servers = l.addClaudeServers(rt, s.Plan())
	}
	if s.MCP != nil {
		for _, tool := range s.Approved {
			options.Allowed = append(options.Allowed, "mcp__"+ServerName+"__"+tool)
		}
	}
	l.Session.Meta, _ = json.Marshal(meta) // Strings and slices cannot fail.
}

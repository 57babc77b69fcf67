package launchspec

import "encoding/json"

// A connector is an ACP agent that berth knows by name.
type connector struct {
	name, command string
	// switchOn is the argument that makes the command speak ACP, if it takes one.
	switchOn string
	install  string
	// needs has globs for its own variables. With anyProvider it gets the keys
	// of the model providers too, since the person may have chosen any of them.
	needs       []string
	anyProvider bool
	// password is the variable that locks an API which it opens on loopback.
	password string
	extend   func(*Launch, ACPLaunchSpec, Site)
}

const claudeConnector = "claude-acp"

var connectors = []connector{
	{
		name: claudeConnector, command: "claude-agent-acp",
		install: "npm install -g @agentclientprotocol/claude-agent-acp",
		extend:  (*Launch).addClaudeOptions,
	},
	{
		name: "codex-acp", command: "codex-acp",
		install: "npm install -g @agentclientprotocol/codex-acp",
		needs:   []string{"MODEL_PROVIDER", "DEFAULT_AUTH_REQUEST", "INITIAL_AGENT_MODE", "NO_BROWSER"},
	},
	{
		name: "gemini-acp", command: "gemini", switchOn: "--acp",
		install: "npm install -g @google/gemini-cli",
	},
	{
		name: "opencode-acp", command: "opencode", switchOn: "acp",
		install:  "npm install -g opencode-ai",
		password: "OPENCODE_SERVER_PASSWORD",
		// Its log alone tells that it waits to ask the model again.
		extend: func(l *Launch, _ ACPLaunchSpec, _ Site) { l.Argv = append(l.Argv, "--print-logs") },
	},
	{
		name: "hermes", command: "hermes", switchOn: "acp",
		needs: []string{"HERMES_*", "NOUS_*"}, anyProvider: true,
	},
	{
		// It only talks to its gateway, which has the providers' keys.
		name: "openclaw", command: "openclaw", switchOn: "acp",
		install: "npm install -g openclaw",
		needs:   []string{"OPENCLAW_*"},
	},
}

// providerVariables leaves out what opens more than a model, such as a cloud's
// credentials or GITHUB_TOKEN. Those take env.keep.
var providerVariables = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "OPENAI_API_KEY", "OPENAI_BASE_URL",
	"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "OPENROUTER_*",
	"DEEPSEEK_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY", "XAI_API_KEY",
}

// addClaudeOptions has the connector pass on to Claude what its flags say in the
// other lanes: our hooks, which name each prompt, and the approved tools.
func (l *Launch) addClaudeOptions(s ACPLaunchSpec, site Site) {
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
	options.Plugins = []plugin{{"local", l.addClaudeHooks(site, false)}}
	if site.SkipProject {
		options.Sources = []string{"user"}
	}
	if len(l.Session.Servers) > 0 {
		// ACP cannot say alwaysLoad, so the same servers are named again, with it.
		options.Flags.Servers = l.addClaudeServers(site, s.MCP, s.Services)
	}
	if s.MCP != nil {
		for _, tool := range s.Approved {
			options.Allowed = append(options.Allowed, "mcp__"+ServerName+"__"+tool)
		}
	}
	l.Session.Meta, _ = json.Marshal(meta) // Strings and slices cannot fail.
}

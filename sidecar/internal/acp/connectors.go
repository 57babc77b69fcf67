package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

// A connector is what berth knows of one agent beyond the protocol. For an
// agent that it has never heard of, that is nothing.
type connector struct {
	tested string
	// signIn is the next step for a person who is not signed in.
	signIn string
	// config returns the configuration file of an agent without a twin. mentions
	// matches the places in its files that name variables, unless its twin tells.
	config   func(environ launchspec.Environ) string
	mentions string
	// remarks open the texts that it replays as the person's, though they are its own.
	remarks []string
	// forkAfter returns the _meta that ends a fork with the turn of that message.
	forkAfter func(message string) sdk.Meta
	// askingMode is the mode in which it asks before any change. modeRemark opens a
	// message in which it names a new mode.
	askingMode, modeRemark string
	// rooted is set if a fork works in its original's folder, whatever it is told.
	rooted bool
	// mcpTool returns the server and tool of a call that is an MCP call.
	mcpTool func(*call, sdk.RequestPermissionRequest) (server, tool string)
	// wrap adds what berth knows of the agent from its other lanes.
	wrap func(Agent) agent.Agent
}

// inBraces is a variable as in "${NAME}".
const inBraces = `\$\{(\w+)`

func connectorOf(kind launchspec.ACP) connector {
	return map[string]connector{
		"claude-acp": {
			tested: "0.101.0", signIn: `run "claude auth login", or set ANTHROPIC_API_KEY`,
			remarks: []string{"[Request interrupted by user"},
			wrap:    wrapClaude, askingMode: "default",
		},
		"codex-acp": {
			tested: "2.13.0", signIn: `run "codex login"`,
			mentions:  `\b(?:env_key|bearer_token_env_var)\s*=\s*["'](\w+)|\benv_vars\s*=\s*\[([^\]]*)|\benv_http_headers\s*=\s*\{([^}]*)`,
			forkAfter: codexForkAfter, mcpTool: codexTool, askingMode: launchspec.CodexReadOnly,
		},
		"gemini-acp": {
			tested: "0.72.0", signIn: `run "gemini" and sign in there, or set GEMINI_API_KEY`,
			remarks: []string{"<session_context>", "[Function Response: "},
			mcpTool: geminiTool, askingMode: "default", modeRemark: "[MODE_UPDATE] ",
		},
		"opencode-acp": {tested: "1.19.5", signIn: `run "opencode auth login"`, rooted: true},
		"hermes": {
			signIn: `run "hermes model" to choose a provider`,
			config: func(e launchspec.Environ) string {
				return filepath.Join(folder(e, "HERMES_HOME", ".hermes"), "config.yaml")
			},
			mentions: inBraces,
		},
		"openclaw": {
			signIn: "start its gateway, and set OPENCLAW_GATEWAY_TOKEN if that asks for one",
			config: func(e launchspec.Environ) string {
				return filepath.Join(folder(e, "OPENCLAW_STATE_DIR", ".openclaw"), "openclaw.json")
			},
			mentions: inBraces,
		},
	}[kind.Name()]
}

// folder returns the folder that a variable names, or else one in the home.
func folder(environ launchspec.Environ, variable, inHome string) string {
	return cmp.Or(environ.Get(variable), filepath.Join(environ.Get("HOME"), inHome))
}

func codexForkAfter(message string) sdk.Meta {
	id, _ := json.Marshal(message)
	return sdk.Meta{"jetbrains": fmt.Appendf(nil, `{"air":{"fork":{"version":1,"messageId":%s}}}`, id)}
}

func codexTool(c *call, request sdk.RequestPermissionRequest) (server, tool string) {
	var isTool bool
	var input struct{ Server, Tool string }
	if request.Meta.Get("is_mcp_tool_approval", &isTool) == nil && isTool {
		_ = json.Unmarshal(c.input, &input) // What is unreadable is put to the person.
	}
	return input.Server, input.Tool
}

func geminiTool(_ *call, request sdk.RequestPermissionRequest) (server, tool string) {
	var own struct {
		MCP struct {
			Server string `json:"server_name"`
			Tool   string `json:"tool_name"`
		}
	}
	meta, _ := request.ToolCall.Meta.Value()
	_ = meta.Get("gemini-cli", &own) // Other calls have none.
	return own.MCP.Server, own.MCP.Tool
}

package acp

import (
	"encoding/json"
	"runtime"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/question"
)

// particulars adds to a program of the registry what does not fit in a row, and returns what else berth knows
// of it. Only those that berth's tests run have a version.
func particulars(program *launchspec.Connector) Connector {
	switch program.Name {
	case "antigravity-acp":
		if runtime.GOOS == "linux" {
			program.ACPArgs = []string{"--uid="}
		}
	case "copilot-acp":
		program.Extend = addCopilotServers
		return Connector{Version: "1.0.102", Lacks: []agent.Feature{agent.FeatureFork}, Usage: UsageSinceStart}
	case "kilo-acp":
		program.PasswordVariable = "KILO_SERVER_PASSWORD"
		// Its own advice names OpenCode, of which it is a fork.
		return Connector{
			Version: "7.7.9", SignIn: `run "kilo auth login"`, Usage: UsageOfLastRequest,
			AsksLate: true, ForksStayInFolder: true,
		}
	case "pi-acp":
		return Connector{
			Version: "0.0.34", IgnoresServers: true,
			Lacks: []agent.Feature{agent.FeatureTools, agent.FeatureQuestion, agent.FeatureFork},
		}
	case "qwen-acp":
		return Connector{
			Version: "0.24.4", Lacks: []agent.Feature{agent.FeatureFork}, Usage: UsageInMessages,
			AskingMode: "default", MCPTool: qwenMCPTool, Describe: describeQwenTool,
		}
	}
	return Connector{}
}

// addCopilotServers gives Copilot CLI the servers as an argument. Over ACP it drops those that are commands.
func addCopilotServers(l *launchspec.Launch, spec launchspec.ACPLaunchSpec, _ launchspec.Runtime) {
	type server struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
		Tools   []string `json:"tools"`
		Timeout int64    `json:"timeout"`
	}
	if len(l.Session.Servers) == 0 {
		return
	}
	servers := map[string]server{}
	for _, s := range l.Session.Servers {
		servers[s.Name] = server{s.Argv[0], s.Argv[1:], []string{"*"}, launchspec.CallLimit.Milliseconds()}
	}
	config, _ := json.Marshal(map[string]any{"mcpServers": servers}) // It is plain data.
	l.Argv, l.Session.ConfiguredAgent = append(l.Argv, "--additional-mcp-config="+string(config)), "Copilot"
	for _, tool := range spec.Approved {
		l.Argv = append(l.Argv, "--allow-tool="+launchspec.ServerName+"("+tool+")")
	}
}

// qwenMCPTool is [Connector.MCPTool].
func qwenMCPTool(request sdk.RequestPermissionRequest, _ json.RawMessage) (server, tool string) {
	var name string
	meta, _ := request.ToolCall.Meta.Value()
	_ = meta.Get("toolName", &name) // Without it, the person is asked.
	if rest, isMCP := strings.CutPrefix(name, "mcp__"); isMCP {
		server, tool, _ = strings.Cut(rest, "__")
	}
	return server, tool
}

// describeQwenTool is [Connector.Describe]. Qwen Code's title for an MCP call is only its input.
func describeQwenTool(q *question.Question, request sdk.RequestPermissionRequest) {
	if server, tool := qwenMCPTool(request, nil); tool != "" {
		q.Text = "approve " + tool + " of the server " + server
	}
}

// Package codex is everything that a sidecar knows about OpenAI's Codex CLI.
package codex

import (
	"encoding/json"
	"fmt"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/acp"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/trust"

	sdk "github.com/coder/acp-go-sdk"
)

// Agent returns Codex.
func Agent() *agent.Agent {
	a := &agent.Agent{
		Kind:     launchspec.Codex{},
		Versions: agent.Versions{Oldest: "0.159.3", Newest: "0.177.4"},
		Prepare:  prepare,
		Terminal: drive,
		Config: agent.Config{
			Variables:    trust.Variables{Folder: ".codex", ProjectFiles: projectConfigFiles, Needed: neededVariables},
			ServerFiles:  serverFiles,
			ProviderKeys: providerKeyNames,
			OwnHooks:     ownHooks,
		},
		Transcripts: &agent.Transcripts{
			Read: readConversation, Discard: agent.RemoveTranscript, Folder: conversationFolder,
			Entries: readEntries, Store: storeIn, List: listConversations,
			Raw: &agent.Raw{Files: filesOf, Said: said},
		},
	}
	a.Connector = acp.ConnectorOf(a, acp.Connector{
		Version:        "2.14.1",
		SignIn:         `run "codex login"`,
		RunsCLIAsChild: true,
		VariablePattern: `\b(?:env_key|bearer_token_env_var)\s*=\s*["'](\w+)` +
			`|\benv_vars\s*=\s*\[([^\]]*)|\benv_http_headers\s*=\s*\{([^}]*)`,
		AskingMode: launchspec.CodexReadOnly,
		ForkAfter:  forkAfter,
		MCPTool:    mcpTool,
	})
	return a
}

// forkAfter is [acp.Connector.ForkAfter].
func forkAfter(message string) sdk.Meta {
	id, _ := json.Marshal(message)
	return sdk.Meta{"jetbrains": fmt.Appendf(nil, `{"air":{"fork":{"version":1,"messageId":%s}}}`, id)}
}

// mcpTool is [acp.Connector.MCPTool].
func mcpTool(request sdk.RequestPermissionRequest, input json.RawMessage) (server, tool string) {
	var isTool bool
	var call struct{ Server, Tool string }
	if request.Meta.Get("is_mcp_tool_approval", &isTool) == nil && isTool {
		_ = json.Unmarshal(input, &call) // If it is unreadable, the person is asked.
	}
	return call.Server, call.Tool
}

// Package gemini is everything that a sidecar knows about Gemini CLI.
package gemini

import (
	"encoding/json"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/acp"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/trust"

	sdk "github.com/coder/acp-go-sdk"
)

// Agent returns Gemini CLI. It has no ProviderKeys, since it reads its key only from variables with fixed names.
func Agent() *agent.Agent {
	const version = "0.72.0"
	a := &agent.Agent{
		Kind:     launchspec.Gemini{},
		Versions: agent.Versions{Oldest: "0.61.0", Newest: version},
		Prepare:  prepare,
		Terminal: drive,
		Config: agent.Config{
			Variables:   trust.Variables{Folder: ".gemini", ProjectFiles: projectConfigFiles, Needed: neededVariables},
			ServerFiles: serverFiles,
			HooksOff:    hooksOff,
			OwnHooks:    ownHooks,
		},
		Transcripts: &agent.Transcripts{
			Read: readConversation, Discard: discard, Folder: conversationFolder, Move: moveConversation,
			Entries: readEntries, Store: storeIn, List: listConversations,
			Raw: &agent.Raw{Files: agent.OneFile, Said: said},
		},
		RecoverFiles:     recoverFiles,
		RefetchesTools:   true,
		DropsFailedTurns: true,
	}
	a.Connector = acp.ConnectorOf(a, acp.Connector{
		Version:     version,
		SignIn:      `run "gemini" and sign in there, or set GEMINI_API_KEY`,
		OwnMessages: []string{"<session_context>", "[Function Response: ", nudge},
		AskingMode:  "default",
		EditingMode: "autoEdit",
		Describe:    describeOverACP,
		ModeMessage: "[MODE_UPDATE] ",
		MCPTool:     mcpTool,
		AroundTurns: guardTranscript,
		Lacks:       []agent.Feature{agent.FeatureFork},
	})
	a.Connector.Versions = a.Versions
	a.Connector.BeforeACP, a.Connector.DropsFailedTurns = beforeACP, true
	return a
}

// mcpTool is [acp.Connector.MCPTool].
func mcpTool(request sdk.RequestPermissionRequest, _ json.RawMessage) (server, tool string) {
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

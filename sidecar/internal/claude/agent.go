// Package claude is everything that a sidecar knows about Claude Code.
package claude

import (
	"context"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/acp"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/trust"
)

// Agent returns Claude Code.
func Agent() *agent.Agent {
	a := &agent.Agent{
		Kind:     launchspec.Claude{},
		Versions: agent.Versions{Oldest: "2.1.286", Newest: "2.1.358"},
		Prepare:  prepare,
		Terminal: drive,
		Chat:     driveChat,
		Config: agent.Config{
			Variables:    variables,
			ServerFiles:  serverFiles,
			ProviderKeys: providerKeyNames,
			HooksOff:     hooksOff,
			OwnHooks:     ownHooks,
			Untrusted:    untrusted,
		},
		Transcripts: &agent.Transcripts{
			Read: readConversation, Discard: agent.RemoveTranscript, Folder: conversationFolder,
			Raw:     &agent.Raw{Files: agent.OneFile, Said: said},
			Entries: readEntries, Store: storeIn, List: listConversations,
		},
		RefetchesTools: true,
	}
	a.Connector = acp.ConnectorOf(a, acp.Connector{
		Version:        "0.117.1",
		SignIn:         `run "claude auth login", or set ANTHROPIC_API_KEY`,
		RunsCLIAsChild: true,
		OwnMessages:    []string{"[Request interrupted by user"},
		AskingMode:     "default",
		Describe:       describeOverACP,
		FollowHooks:    connectorHooks,
	})
	return a
}

var variables = trust.Variables{Folder: ".claude", ProjectFiles: projectConfigFiles, Needed: neededVariables}

// connectorHooks is [acp.Connector.FollowHooks]. The checkpoints of a turn must have the id
// that its prompt has in Claude's transcript, and only Claude's hooks tell that id.
func connectorHooks(pane agent.Pane) hooks.Dispatcher {
	folder := &folderTracker{pane: pane}
	handle := func(_ context.Context, event hooks.Event) error {
		ours := false
		pane.UpdateConversation(func(c *launchspec.Conversation) {
			// After a plan whose approval clears the context, the session goes on in a new conversation.
			if event.Name == "UserPromptSubmit" && event.Subagent == "" && c.ID != event.Conversation {
				c.ID, c.ForkOf = event.Conversation, ""
			}
			ours = event.Subagent == "" && c.ID == event.Conversation
			if ours {
				c.Transcript = event.Transcript
			}
		})
		if ours {
			folder.noteHook(event.Name, event.Dir, event.Transcript)
		}
		if ours && (event.Name == "UserPromptSubmit" || event.Name == "PreToolUse") {
			pane.SetTurnID(event.PromptID, event.Name == "PreToolUse")
		}
		return nil
	}
	return hooks.Dispatcher{Handle: handle, FollowTools: followTools(pane)}
}

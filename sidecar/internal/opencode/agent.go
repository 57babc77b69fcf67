// Package opencode is everything that a sidecar knows about OpenCode. It follows OpenCode's terminal
// interface from inside, through a plugin, so it reads no screen, presses no key and opens no port.
package opencode

import (
	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/acp"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/chat"
	"github.com/berth/berth/sidecar/internal/trust"
)

// Agent returns OpenCode. It has no OwnHooks, since the plugin reports the person's plugins with each tool call.
func Agent() *agent.Agent {
	const version = "1.19.5"
	a := &agent.Agent{
		Kind:     launchspec.OpenCode{},
		Versions: agent.Versions{Oldest: "1.18.33", Newest: version},
		Prepare:  prepare,
		Check:    check,
		Terminal: drive,
		Config: agent.Config{
			Variables: trust.Variables{
				Folder: ".opencode", ProjectFiles: projectConfigFiles, Needed: neededVariables,
			},
			ServerFiles:  serverFiles,
			ProviderKeys: providerKeyNames,
		},
		Transcripts: &agent.Transcripts{
			Read: readConversation, Entries: readEntries, Store: storeOf, List: listConversations,
			Discard: lists.Discard, Folder: conversationFolder, Move: moveConversation,
		},
		ChecksResumeItself: true, // Its conversations are in a database.
		RefetchesTools:     true,
	}
	a.Connector = acp.ConnectorOf(a, acp.Connector{
		Version: version, SignIn: `run "opencode auth login"`, ForksStayInFolder: true, AsksLate: true,
		Unlisted: []chat.Command{{Name: "compact", Description: "Summarize the conversation"}},
	})
	a.Connector.Versions = a.Versions
	return a
}

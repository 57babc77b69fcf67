// Package described runs the agents that a file describes, and has the files of those that berth ships.
package described

import (
	"embed"
	"fmt"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/reporting"
)

// Agent returns the agent of a description. Its Transcripts need nothing of that but the name.
func Agent(d *launchspec.Description) *agent.Agent {
	a := &agent.Agent{
		Kind:               launchspec.Described{Description: d},
		Lacks:              lacks(d),
		Prepare:            func(request agent.Request) (agent.Prepared, error) { return prepare(d, request) },
		Terminal:           func(run agent.TerminalLaunch) (*agent.Driver, error) { return drive(d, run) },
		Config:             config(d),
		Transcripts:        reporting.Transcripts(),
		ChecksResumeItself: d.Conversation.ExitsIfMissing,
	}
	if n := len(d.Tested); n > 0 {
		a.Versions = agent.Versions{Oldest: d.Tested[0], Newest: d.Tested[n-1]}
	}
	return a
}

func lacks(d *launchspec.Description) (features []agent.Feature) {
	has := map[agent.Feature]bool{
		agent.FeatureTools:    d.HasTools(),
		agent.FeatureQuestion: len(d.Dialogs) > 0,
		agent.FeatureUndo:     false,
		agent.FeatureFork:     d.Conversation.Fork != nil,
		agent.FeatureResume:   d.Conversation.Resume != nil,
	}
	for _, feature := range agent.Features() {
		if works, depends := has[feature]; depends && !works {
			features = append(features, feature)
		}
	}
	return features
}

//go:embed shipped/*.toml
var shipped embed.FS

// Shipped returns the described agents that come with berth, in the order of their names.
func Shipped() (agents []*agent.Agent) {
	files, _ := shipped.ReadDir("shipped") // The folder and its files are in the binary.
	for _, file := range files {
		content, _ := shipped.ReadFile("shipped/" + file.Name())
		d, err := launchspec.DecodeDescription(strings.TrimSuffix(file.Name(), ".toml"), content)
		if err != nil {
			panic(fmt.Sprintf("%s: %v", file.Name(), err)) // Every test of the registry would fail.
		}
		agents = append(agents, Agent(d))
	}
	return agents
}

package sidecar

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agents"
)

type (
	// A Feature is something that berth does with an agent.
	Feature = agent.Feature
	// Support says whether a feature works with an agent.
	Support = agent.Support
	// Versions is a range of an agent's versions.
	Versions = agent.Versions
)

// The features, and the kinds of support.
const (
	FeatureLaunch    = agent.FeatureLaunch
	FeatureTools     = agent.FeatureTools
	FeaturePrompt    = agent.FeaturePrompt
	FeatureQuestion  = agent.FeatureQuestion
	FeatureUndoFiles = agent.FeatureUndoFiles
	FeatureUndo      = agent.FeatureUndo
	FeatureFork      = agent.FeatureFork
	FeatureResume    = agent.FeatureResume

	Supported   = agent.Supported
	Unsupported = agent.Unsupported
	IfOffered   = agent.IfOffered
)

// Features returns all the features, in the order in which they are listed.
func Features() []Feature { return agent.Features() }

// A KnownAgent is what berth declares about an agent.
type KnownAgent struct {
	// Name is that of its kind, and of its built-in profile.
	Name    string          `json:"name"`
	Lane    launchspec.Lane `json:"lane"`
	Command string          `json:"command"`
	Install string          `json:"install,omitempty"`
	// Tested is set if berth's tests run the real program, in the range TestedVersions.
	Tested         bool                `json:"tested"`
	TestedVersions Versions            `json:"tested_versions,omitzero"`
	Features       map[Feature]Support `json:"features"`
}

// Known returns what berth declares about a kind of agent. It is zero for a plain program.
func Known(kind launchspec.Kind) KnownAgent {
	cli := agents.Of(kind)
	if cli == nil {
		return KnownAgent{}
	}
	traits := kind.Traits()
	known := KnownAgent{
		Name: kind.Name(), Lane: traits.Lanes[0], Command: traits.Command, Install: traits.Install,
		Tested: cli.Versions.Newest != "", TestedVersions: cli.Versions, Features: map[Feature]Support{},
	}
	for _, feature := range Features() {
		known.Features[feature] = cli.Supports(feature)
	}
	return known
}

// KnownAgents returns the agents that berth ships with, without the kind that stands for any ACP agent.
func KnownAgents() (all []KnownAgent) {
	for _, kind := range Kinds() {
		if known := Known(kind); known.Command != "" {
			all = append(all, known)
		}
	}
	return all
}

// AgentTable returns the README's table of the tested ones among the agents, in Markdown.
func AgentTable(known []KnownAgent) string {
	titles := map[Feature]string{
		FeatureTools: "Tools", FeaturePrompt: "States, prompts", FeatureQuestion: "Questions",
		FeatureUndoFiles: "Undo of files", FeatureUndo: "Undo of turns", FeatureFork: "Fork", FeatureResume: "Resume",
	}
	columns := Features()[1:] // An agent that does not launch has none of the others.
	table := "| Agent | Tested versions |"
	for _, feature := range columns {
		table += " " + titles[feature] + " |"
	}
	table += "\n" + strings.Repeat("|---", 2+len(columns)) + "|\n"
	for _, one := range known {
		if !one.Tested {
			continue
		}
		table += fmt.Sprintf("| `%s` | %s |", one.Name, one.TestedVersions)
		for _, feature := range columns {
			table += " " + strings.ReplaceAll(string(cmp.Or(one.Features[feature], Unsupported)), "_", " ") + " |"
		}
		table += "\n"
	}
	return table
}

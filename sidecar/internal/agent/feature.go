package agent

import "slices"

// A Feature is something that berth does with an agent, and that not every agent or version allows.
type Feature string

// The features.
const (
	// FeatureLaunch is a start in a pane, up to the first idle state.
	FeatureLaunch Feature = "launch"
	// FeatureTools is berth's MCP server, and with it the services.
	FeatureTools Feature = "tools"
	// FeaturePrompt is "berth prompt", with the states of its turn.
	FeaturePrompt Feature = "prompt"
	// FeatureQuestion is reading and answering a request for permission.
	FeatureQuestion Feature = "question"
	// FeatureUndoFiles is reverting the files of a turn, and FeatureUndo taking a turn out of the conversation.
	FeatureUndoFiles Feature = "undo_files"
	FeatureUndo      Feature = "undo"
	FeatureFork      Feature = "fork"
	FeatureResume    Feature = "resume"
)

// Features returns all the features, in the order in which they are listed.
func Features() []Feature {
	return []Feature{
		FeatureLaunch, FeatureTools, FeaturePrompt, FeatureQuestion, FeatureUndoFiles, FeatureUndo, FeatureFork,
		FeatureResume,
	}
}

// Support says whether a feature works with an agent.
type Support string

// The kinds of support.
const (
	Supported   Support = "yes"
	Unsupported Support = "no"
	// IfOffered is for a feature that only the running agent can tell berth about.
	IfOffered Support = "if_offered"
)

// Supports tells whether a feature works with the agent.
func (a *Agent) Supports(feature Feature) Support {
	switch {
	case slices.Contains(a.Lacks, feature):
		return Unsupported
	case slices.Contains(a.MayLack, feature):
		return IfOffered
	}
	return Supported
}

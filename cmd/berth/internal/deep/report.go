// Package deep runs a short scenario on an installed agent, and reports which features work with it.
//
// The agent gets a throw-away home and a scripted model. The scenario drives berth's own binary as a person
// would, and judges each feature by what the model received and by the files.
package deep

import (
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
)

// A Verdict is what the scenario found out about one feature.
type Verdict string

// The verdicts.
const (
	Works Verdict = "works"
	Fails Verdict = "fails"
	// NotOffered is for a feature that did not work, and that berth does not promise for this agent.
	NotOffered Verdict = "not_offered"
	// NotTried is for a feature that needs another one, which failed.
	NotTried Verdict = "not_tried"
)

// A Result is the verdict on one feature.
type Result struct {
	Feature sidecar.Feature `json:"feature"`
	Verdict Verdict         `json:"result"`
	// Detail gives the evidence, or the cause.
	Detail string `json:"detail"`
	// Screen is the pane's screen at a failure.
	Screen string `json:"screen,omitempty"`
}

// A Report is all that the check of one profile has found.
type Report struct {
	Profile string          `json:"profile"`
	Kind    string          `json:"kind"`
	Lane    launchspec.Lane `json:"lane"`
	Program string          `json:"program,omitempty"`
	// Version is empty if the program did not tell it.
	Version        string           `json:"version,omitempty"`
	TestedVersions sidecar.Versions `json:"tested_versions,omitzero"`
	InTestedRange  bool             `json:"in_tested_range"`
	// Isolated is set if the agent's network had only loopback.
	Isolated bool `json:"isolated"`
	// Refused says why the check did not start, or why it sent no further prompt.
	Refused string   `json:"refused,omitempty"`
	Results []Result `json:"features"`
}

// Passed reports whether every feature that the agent offers was seen to work.
func (r Report) Passed() bool {
	inDoubt := func(one Result) bool { return one.Verdict == Fails || one.Verdict == NotTried }
	return r.Refused == "" && len(r.Results) == len(sidecar.Features()) && !slices.ContainsFunc(r.Results, inDoubt)
}

// Progress is the report of a check that still runs.
type Progress struct {
	Report Report `json:"report"`
	// Trying is the feature that is being tried. It is empty before the first, and after the last.
	Trying sidecar.Feature `json:"trying,omitempty"`
}

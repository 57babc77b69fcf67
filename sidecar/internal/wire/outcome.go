package wire

import "time"

// An Outcome is how a turn ended.
type Outcome string

// The outcomes. A turn is Cut when its agent or its machine goes down under it.
const (
	Done        Outcome = "done"
	Failed      Outcome = "failed"
	Interrupted Outcome = "interrupted"
	Cut         Outcome = "cut"
)

// A Turn is the end of an agent's work on one prompt.
type Turn struct {
	Outcome Outcome `json:"outcome"`
	// Answer is the agent's last message, or the error of a failed turn.
	Answer string `json:"answer"`
	// Code is what the agent has for that error beside its words, such as an HTTP status.
	Code string `json:"code,omitempty"`
}

// ExitedInTurn is the end of a turn whose agent has gone.
var ExitedInTurn = Turn{Outcome: Cut, Answer: "the agent exited in the middle of its turn"}

// A FailureKind says what a person can do about a failure.
type FailureKind string

// The kinds of failure.
const (
	FailureLimit      FailureKind = "limit"
	FailureAuth       FailureKind = "auth"
	FailureOverloaded FailureKind = "overloaded"
	FailureContext    FailureKind = "context"
	FailureOther      FailureKind = "other"
)

// A Failure is why a request to the model did not succeed.
type Failure struct {
	Kind FailureKind `json:"kind"`
	// Message is in the agent's words. It may quote a key, so it is never stored.
	Message string `json:"message"`
	// Resets is when a limit ends, if the agent has said.
	Resets time.Time `json:"resets,omitzero"`
}

// WithoutMessage returns a copy that quotes nothing, or nil for nil.
func (f *Failure) WithoutMessage() *Failure {
	if f == nil {
		return nil
	}
	return &Failure{Kind: f.Kind, Resets: f.Resets}
}

// A LastTurn is how an agent's latest turn ended. It is zero before the first and during one.
type LastTurn struct {
	Outcome Outcome  `json:"outcome,omitempty"`
	Failure *Failure `json:"error,omitempty"`
}

package records

import (
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// A Limit is what berth does about a usage limit that the pane's agent has hit. It lasts through the
// turns that berth starts because of that, until the person starts one.
type Limit struct {
	// Step is what berth does next, or "" if nothing. Since is [sidecar.Status.Since] at the latest hit.
	Step  api.LimitStep `json:"step,omitempty"`
	Since time.Time     `json:"since,omitzero"`
	// Until ends the steps that wait, and Waits counts the waits so far.
	Until time.Time `json:"until,omitzero"`
	Waits int       `json:"waits,omitempty"`
	// Tried has the profiles that have had their try. The list that is being followed is that of the first.
	// To is the one that is being started.
	Tried []string `json:"tried,omitempty"`
	To    string   `json:"to,omitempty"`
	// Prompt is the id of berth's latest prompt to go on.
	Prompt string `json:"prompt,omitempty"`
	// Others has the installed profiles that could take over.
	Others []string `json:"others,omitempty"`
	// Notes says what berth has done. It may quote an agent, so it is never stored.
	Notes []string `json:"-"`
}

// After returns the limit after a report of the pane's sidecar. Both change in one step, so nobody sees a
// failed turn without seeing that berth may go on, and berth never goes on after the person has acted.
func (l Limit) After(was, is sidecar.Status) Limit {
	ended := was.InTurn && !is.InTurn
	// The person has left the conversation from inside the agent, or has moved it.
	left := !is.InTurn && !ended && l.Step != api.LimitSwitching &&
		(is.State == sidecar.Starting && was.State != sidecar.Starting ||
			was.Conversation.Saved && was.Conversation.ID != is.Conversation.ID)
	switch {
	case is.State == sidecar.Exited, left:
		return Limit{Others: l.Others}
	case is.InTurn && !was.InTurn && l.Step == "":
		l = Limit{}
	case is.InTurn && !was.InTurn:
		if l.Step != api.LimitPrompting { // The person's prompt was first.
			l.Prompt, l.Waits = "", 0
		}
		l.Step, l.To = "", ""
	case ended:
		l.Step = ""
	}
	// A profile that is not signed in cannot take over either.
	notSignedIn := len(l.Tried) > 0 && is.Failure != nil && is.Failure.Kind == sidecar.FailureAuth
	stalled := is.InTurn && is.Retrying.IsLimit() && (is.State != was.State || !was.Retrying.IsLimit()) &&
		(l.Step == "" || is.State == sidecar.Blocked)
	if stalled || ended && (is.Failure.IsLimit() || notSignedIn) {
		l.Step, l.Since = api.LimitHit, is.Since
	}
	return l
}

// GoesOn reports whether berth may yet go on from the pane's present state, which is then not the end of its work.
func (r Record) GoesOn() bool {
	return r.Limit.Step != "" && (r.Status.State == sidecar.Idle || r.Status.AsksAtLimit())
}

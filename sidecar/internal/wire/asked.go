package wire

import (
	"errors"
	"fmt"
)

// Fits refuses an answer that names another question than the status has.
func (a Answer) Fits(status Status) error {
	if !a.Since.IsZero() && (a.Question != status.Question || !a.Since.Equal(status.Since)) {
		return errors.New("the question changed before it could be answered")
	}
	return nil
}

// Busy says that a pane's agent is working or blocked, and what gets it out of that.
func (s Status) Busy(pane string) error {
	switch {
	case s.State == Working:
		return fmt.Errorf(`the agent is working; wait, or run "berth interrupt %s"`, pane)
	case s.State != Blocked:
		return nil
	case s.Choice:
		return fmt.Errorf(`the agent is blocked on %q, which takes more than allow or deny; run "berth attach %s" to answer it`, s.Question, pane)
	default:
		return fmt.Errorf(`the agent is blocked on %q; attach, or run "berth answer %s allow|deny"`, s.Question, pane)
	}
}

// WithVersion adds to the words of a time-out a version that may explain it.
func (s Status) WithVersion(words string) string {
	if s.Untested == "" {
		return words
	}
	return words + "; " + s.Untested
}

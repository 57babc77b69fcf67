package api

import (
	"time"

	"github.com/berth/berth/sidecar"
)

// Standing returns the one word that tells a person how a pane is. That is its state,
// unless the state alone would look better or worse than things are.
func (p Pane) Standing() string {
	switch {
	case p.State == sidecar.Idle && (p.Outcome == sidecar.Failed || p.Outcome == sidecar.Cut):
		return string(p.Outcome)
	case p.State == sidecar.Working && p.Retrying != nil:
		return "retrying"
	case p.State == sidecar.Exited && p.Stopped:
		return "stopped"
	default:
		return string(p.State)
	}
}

// Trouble says in a few words why a turn failed or waits, such as "limit until 14:00", or is "".
func (p Pane) Trouble() string {
	failure := p.Retrying
	if failure == nil {
		failure = p.Failure
	}
	if failure == nil {
		return ""
	}
	switch wait := time.Until(failure.Resets); {
	case wait < time.Minute:
		return string(failure.Kind)
	case wait < 20*time.Hour:
		return string(failure.Kind) + " until " + failure.Resets.Local().Format("15:04")
	default:
		return string(failure.Kind) + " until " + failure.Resets.Local().Format("Jan 2 15:04")
	}
}

package wire

import "time"

// A Process names one process. It never has the arguments, which may hold a secret.
type Process struct {
	Name string `json:"name"`
	PID  int    `json:"pid"`
	// Reason says why a process was spared.
	Reason string `json:"reason,omitempty"`
}

// Swept says what became of a pane's processes at its end.
type Swept struct {
	Ended []Process `json:"ended,omitempty"`
	// Spared has the daemons that processes outside the pane use. What they run is spared too.
	Spared []Process `json:"spared,omitempty"`
}

// Stopped is the result of a stop.
type Stopped struct {
	Status
	Swept
}

// A Span is a stretch of time. Without an end it lasts until now.
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to,omitzero"`
}

// Contains reports whether the moment is in the span.
func (s Span) Contains(moment time.Time) bool {
	return moment.After(s.From) && (s.To.IsZero() || moment.Before(s.To))
}

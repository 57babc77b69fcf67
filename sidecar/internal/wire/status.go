package wire

import (
	"time"

	"github.com/berth/berth/launchspec"
)

// A State is what a pane's program is doing.
type State string

// An agent goes through all states but Running, which is a plain program's.
const (
	Starting State = "starting"
	Idle     State = "idle"
	Working  State = "working"
	Blocked  State = "blocked"
	Running  State = "running"
	Exited   State = "exited"
)

// A Status is all that a sidecar reports of its pane. Each change is numbered,
// so that a supervisor can ask for the ones that it missed.
type Status struct {
	Seq   uint64    `json:"seq"`
	State State     `json:"state"`
	Since time.Time `json:"since"`
	// Question is what a blocked agent asks, and Prompt the start of the last
	// one that it was given. They may quote a secret, so they are never stored.
	Question     string                  `json:"question,omitempty"`
	Prompt       string                  `json:"prompt,omitempty"`
	PID          int                     `json:"pid,omitempty"`
	Conversation launchspec.Conversation `json:"conversation,omitzero"`
	// Choice is set while the question takes more than allow or deny.
	Choice bool `json:"choice,omitempty"`
	// InTurn is set from a prompt until its turn's end.
	InTurn bool `json:"in_turn,omitempty"`
	LastTurn
	// Retrying is set while the agent waits to ask the model again.
	Retrying *Failure `json:"retrying,omitempty"`
	// Untested says that the agent's version is not one that berth is tested with.
	Untested string `json:"untested,omitempty"`
	// Dir is the folder that the agent works in, once it has left the launch's.
	Dir string `json:"dir,omitempty"`
	// Rested is when the agent last became idle: a later turn is still running.
	// Answered is the id of the prompt that it had answered then, if any.
	Rested   time.Time `json:"rested,omitzero"`
	Answered string    `json:"answered,omitempty"`
	// Loan is set while the agent may use its services. It is never stored.
	Loan *Loan `json:"loan,omitempty"`
	// Fault is why berth ended the agent. It quotes the agent, so it is never stored.
	Fault string `json:"fault,omitempty"`
	// Warning says what the agent has saved that is not in its place yet.
	Warning string `json:"warning,omitempty"`
	// Unserved is set if the agent rejected its session servers.
	Unserved bool `json:"unserved,omitempty"`
	// Touched has the paths that the agent's tool calls named, the latest last.
	Touched []string `json:"touched,omitempty"`
	// Suspended is set while the program is stopped, as after Ctrl-Z.
	Suspended bool `json:"suspended,omitempty"`
	// Clients counts the attached terminals. ShownIn names the panes among them,
	// and Seats the tmux panes, with the one last attached first.
	Clients  int      `json:"clients,omitempty"`
	ShownIn  []string `json:"shown_in,omitempty"`
	Seats    []Seat   `json:"seats,omitempty"`
	ExitCode *int     `json:"exit_code,omitempty"`
	// Cut is set if a signal that was not berth's ended the pane, as in a shutdown.
	Cut bool `json:"cut,omitempty"`
	// Stopped is set if berth ended the program, because it was told to or the agent was idle.
	Stopped bool `json:"stopped,omitempty"`
	// LastScreen comes with the state Exited. It is never stored either.
	LastScreen *Screen `json:"last_screen,omitempty"`
}

// Storable returns the status without what must not reach the disk.
func (s Status) Storable() Status {
	s.Question, s.Prompt, s.Fault, s.LastScreen, s.Loan = "", "", "", nil, nil
	s.Failure, s.Retrying = s.Failure.WithoutMessage(), s.Retrying.WithoutMessage()
	return s
}

// WithUnstored returns a status that was stored, with what only the sidecar's own has.
func (s Status) WithUnstored(own Status) Status {
	s.Question, s.Prompt, s.Loan, s.Failure, s.Retrying = own.Question, own.Prompt, own.Loan, own.Failure, own.Retrying
	return s
}

// A Screen is the end of a program's output, with and without its colours.
type Screen struct {
	Text string `json:"text"`
	ANSI string `json:"ansi"`
	// Visible is how many of the last lines are on the screen itself.
	Visible int `json:"visible"`
}

// A Size is a terminal's size, in cells and, if it tells, in pixels.
type Size struct {
	Cols   int `json:"cols"`
	Rows   int `json:"rows"`
	Width  int `json:"width,omitempty"`
	Height int `json:"height,omitempty"`
}

// LargestSide is the most columns or rows that a pane has.
const LargestSide = 2000

// Usable returns the size within bounds. A terminal that reports no size gets
// the one that a pane without a terminal has.
func (s Size) Usable() Size {
	if s.Cols <= 0 || s.Rows <= 0 {
		return Size{Cols: 120, Rows: 40}
	}
	s.Cols, s.Rows = min(s.Cols, LargestSide), min(s.Rows, LargestSide)
	return s
}

package wire

import (
	"fmt"
	"strings"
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
	// SettingUp is set from the start of a worktree's set-up until it has succeeded.
	SettingUp bool `json:"setting_up,omitempty"`
	// TaskPending is set until the agent has the task of its launch, or has refused it.
	TaskPending bool `json:"task_pending,omitempty"`
	// ExpectsPrompt is set while the supervisor's queue is to send one. The agent is then not stopped
	// for being idle, and the sidecar starts a supervisor if none runs.
	ExpectsPrompt bool `json:"expects_prompt,omitempty"`
	// TaskRefused says why the task could not be given to the agent. It may quote that, so it is never stored.
	TaskRefused string `json:"task_refused,omitempty"`
	// Choice is set while the question takes more than allow or deny.
	Choice bool `json:"choice,omitempty"`
	// Asked counts the questions, so that it changes even if the next has the same words.
	Asked int `json:"asked,omitempty"`
	// ReasonPending is set from a denial until the agent has its reason, as the next prompt.
	ReasonPending bool `json:"reason_pending,omitempty"`
	// LastAnswer is the start of what the agent said last in a turn that is done. It is never stored.
	LastAnswer string `json:"last_answer,omitempty"`
	// InTurn is set from a prompt until its turn's end.
	InTurn bool `json:"in_turn,omitempty"`
	LastTurn
	// Worked is the time that has been spent in the state Working, before Since.
	Worked time.Duration `json:"worked,omitempty"`
	// Retrying is set while the agent waits to ask the model again, or asks the person whether to.
	Retrying *Failure `json:"retrying,omitempty"`
	// Untested says that the agent's version is not one that berth is tested with.
	Untested string `json:"untested,omitempty"`
	// Unfollowed says why berth cannot tell the state of an agent that runs, and so stays Starting.
	Unfollowed string `json:"unfollowed,omitempty"`
	// Dir is the folder that the agent works in, once it has left the launch's.
	Dir string `json:"dir,omitempty"`
	// LastIdle is when the agent last became idle, so any turn that began later is still running.
	// Answered is the id of the prompt that it had answered then, if any.
	LastIdle time.Time `json:"rested,omitzero"`
	Answered string    `json:"answered,omitempty"`
	// Services is set while the agent may use its services. It is never stored.
	Services *ServiceAccess `json:"loan,omitempty"`
	// Fault says why berth ended the agent. It quotes the agent, so it is never stored.
	Fault string `json:"fault,omitempty"`
	// Warning names what the agent saved among the launch's files that berth could not copy back.
	Warning string `json:"warning,omitempty"`
	// ToolsRejected is set if the agent rejected its session servers.
	ToolsRejected bool `json:"unserved,omitempty"`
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
	// Restorable is set if a signal that was not berth's ended the pane, as in a shutdown.
	Restorable bool `json:"cut,omitempty"`
	// Stopped is set if berth ended the program, because it was told to or the agent was idle.
	Stopped bool `json:"stopped,omitempty"`
	// LastScreen comes with the state Exited. It is never stored either.
	LastScreen *Screen `json:"last_screen,omitempty"`
}

// Storable returns the status without what must not reach the disk.
func (s Status) Storable() Status {
	s.Question, s.Prompt, s.Fault, s.LastScreen, s.Services = "", "", "", nil, nil
	s.Failure, s.Retrying, s.TaskRefused = s.Failure.WithoutMessage(), s.Retrying.WithoutMessage(), ""
	s.LastAnswer = ""
	return s
}

// WithUnstored returns a status that was stored, completed with the fields of the live one that are not stored.
func (s Status) WithUnstored(live Status) Status {
	s.Question, s.Prompt, s.Services, s.LastAnswer = live.Question, live.Prompt, live.Services, live.LastAnswer
	s.Failure, s.Retrying, s.TaskRefused = live.Failure, live.Retrying, live.TaskRefused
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

// Busy returns an error, with what to do next, if the pane's agent is working or blocked.
func (s Status) Busy(pane string) error {
	switch {
	case s.State == Working:
		return fmt.Errorf(`the agent is working; wait, or run "berth interrupt %s"`, pane)
	case s.State != Blocked:
		return nil
	case s.Choice:
		return fmt.Errorf(`the agent is blocked on %q; "berth question %s" shows how to answer it`, s.Question, pane)
	default:
		return fmt.Errorf(`the agent is blocked on %q; attach, or run "berth answer %s allow|deny"`, s.Question, pane)
	}
}

// AsksAtLimit reports whether the agent asks what to do about a usage limit.
func (s Status) AsksAtLimit() bool { return s.State == Blocked && s.Retrying.IsLimit() }

// WithVersion adds the agent's version to the message of a time-out, if that version is untested.
func (s Status) WithVersion(words string) string {
	if s.Untested == "" {
		return words
	}
	return words + "; " + s.Untested
}

// A ServiceAccess is the agent's access to its services for one turn. The sidecar keeps it,
// so that the turn outlasts a supervisor; it holds no credential.
type ServiceAccess struct {
	// Turn is a random id.
	Turn string `json:"turn"`
	// Terms has each service that is lent. It is nil until the supervisor has
	// signed in to all of them.
	Terms map[string]Terms `json:"terms"`
}

// Terms identifies a service's login and tools as they were at a turn's start.
type Terms struct {
	// Login is a digest of its URL and the login.
	Login string `json:"login"`
	// Tools is a digest of its tools, or "" if it was away.
	Tools string `json:"tools"`
}

// SignedIn is the supervisor's answer when a prompt may go ahead.
type SignedIn struct {
	Terms map[string]Terms `json:"terms"`
	// Away has the reason for each service that the turn runs without. It may quote the service, and is never stored.
	Away map[string]string `json:"away,omitempty"`
}

// An Outcome is how a turn ended.
type Outcome string

// The outcomes. A turn is Unfinished if its agent or its machine goes down before it ends.
const (
	Done        Outcome = "done"
	Failed      Outcome = "failed"
	Interrupted Outcome = "interrupted"
	Unfinished  Outcome = "cut"
)

// A Turn is the end of an agent's work on one prompt.
type Turn struct {
	Outcome Outcome `json:"outcome"`
	// Answer is the agent's last message, or the error of a failed turn.
	Answer string `json:"answer"`
	// Code is the agent's code for that error, such as an HTTP status.
	Code string `json:"code,omitempty"`
	// Denied is set if the turn was interrupted only in that its question was denied. The pane sets it.
	Denied bool `json:"denied,omitempty"`
}

// ExitedInTurn is the end of a turn whose agent has gone.
var ExitedInTurn = Turn{Outcome: Unfinished, Answer: "the agent exited in the middle of its turn"}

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

// IsLimit reports whether there is a failure, and it is a usage limit.
func (f *Failure) IsLimit() bool { return f != nil && f.Kind == FailureLimit }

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
	// Denied is as in [Turn].
	Denied bool `json:"denied,omitempty"`
}

const worktreeIsKept = "the worktree is kept"

// AfterFailedSetUp says what is left of a pane whose set-up has failed, and what to do next.
func AfterFailedSetUp(pane string, hadTask bool) string {
	if hadTask {
		return worktreeIsKept + ", and the task was not sent; mend the cause, and give the same command again"
	}
	return fmt.Sprintf(`%s; mend the cause, and run "berth resume %s"`, worktreeIsKept, pane)
}

// WithoutSetUpAdvice returns a pane's screen up to the words of [AfterFailedSetUp].
func WithoutSetUpAdvice(screen string) string {
	output, _, _ := strings.Cut(screen, "berth: "+worktreeIsKept)
	return output
}

// Package api is the supervisor's API, which is HTTP and JSON on a unix
// socket, and a client for it.
//
// Wherever a pane is named, its id or its name will do, and the empty string is
// the caller's own pane.
package api

import (
	"cmp"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
)

// A Pane is a place where one program runs.
type Pane struct {
	ID      string `json:"pane"`
	Tab     string `json:"tab"`
	Name    string `json:"name"`
	Profile string `json:"profile"`
	// Command is set, in place of Profile, for a pane that runs a plain command.
	Command string          `json:"command,omitempty"`
	Lane    launchspec.Lane `json:"lane"`
	State   sidecar.State   `json:"state"`
	// Since is when the pane came into that state.
	Since time.Time `json:"since"`
	// SettingUp is set while a new worktree is being set up, and SetUpFailed if that has ended the pane.
	SettingUp   bool `json:"setting_up,omitempty"`
	SetUpFailed bool `json:"set_up_failed,omitempty"`
	// TaskPending is set until the agent has the task that it was launched for. TaskRefused is set if it
	// could not be given that, until its first prompt. Warning then says why.
	TaskPending bool `json:"task_pending,omitempty"`
	TaskRefused bool `json:"task_refused,omitempty"`
	// Race names the race that the pane takes part in.
	Race string `json:"race,omitempty"`
	// Question is what a blocked agent asks.
	Question string `json:"question,omitempty"`
	// Choice is set if that takes more than allow or deny.
	Choice bool `json:"choice,omitempty"`
	// Asked counts the questions of a running agent. It changes even if the next has the same words.
	Asked int `json:"asked,omitempty"`
	// LastAnswer is the start of the agent's last message, once its turn is done.
	LastAnswer string `json:"last_answer,omitempty"`
	// Outcome is how the agent's last turn ended, and Failure why, if it failed. Both
	// are unset before the first turn and during one.
	Outcome sidecar.Outcome  `json:"outcome,omitempty"`
	Failure *sidecar.Failure `json:"error,omitempty"`
	// Retrying is set while a working agent waits to ask the model again, or a blocked one asks whether to.
	Retrying *sidecar.Failure `json:"retrying,omitempty"`
	// Limit is set at a usage limit, and once berth has gone on after one, until the person's next prompt.
	Limit Limit `json:"limit,omitzero"`
	// Queued counts the prompts that berth holds for the agent. QueuePaused says why it sends none for now.
	Queued      int    `json:"queued,omitempty"`
	QueuePaused string `json:"queue_paused,omitempty"`
	// Prompt is the start of the last prompt that a running agent was given.
	Prompt       string `json:"prompt,omitempty"`
	Conversation string `json:"conversation"`
	Dir          string `json:"cwd"`
	// Git is set for a pane in a git checkout, once that has been counted.
	Git *Git `json:"git,omitempty"`
	// Host names the machine of a pane that is not on this one. Dir and the
	// process ids are then that machine's.
	Host string `json:"host,omitempty"`
	// Unreachable is set while there is no link to it. State is the last known.
	Unreachable bool `json:"unreachable,omitempty"`
	// PID is the program's process id. Both ids are 0 once it has exited.
	PID        int `json:"pid"`
	SidecarPID int `json:"sidecar_pid"`
	// ExitCode is set once the program has exited, unless its end went unseen.
	ExitCode *int `json:"exit_code,omitempty"`
	// Stopped is set if berth ended it: it was told to, or the agent was idle for too long.
	Stopped bool `json:"stopped,omitempty"`
	// Warning says what the agent has saved that berth could not put in its place, or
	// that its version may be why it is still starting.
	Warning string `json:"warning,omitempty"`
	// Restorable marks a pane that a shutdown or a crash has ended.
	Restorable bool `json:"restorable,omitempty"`
	// Restore is the command that brings it back, if "berth restore" does not.
	Restore string `json:"restore_with,omitempty"`
	// Attached reports whether a terminal shows the pane.
	Attached  bool `json:"attached"`
	Suspended bool `json:"suspended,omitempty"`
	// Unseen marks an agent that has ended a turn, and was not looked at since.
	Unseen bool `json:"unseen,omitempty"`
	// TmuxPane is tmux's id, such as %3, of the tmux pane that shows it.
	// TabName is then the name of its window.
	TmuxPane string `json:"tmux_pane,omitempty"`
	TabName  string `json:"tab_name,omitempty"`
	// Foreign marks a tmux pane in which berth runs nothing. Its id is tmux's, as
	// is its tab's, unless one of berth's panes is in that window.
	Foreign bool `json:"foreign,omitempty"`
	// Active marks the pane of each tab that has the focus.
	Active bool `json:"active"`
	// Own marks the caller's own pane.
	Own bool `json:"own,omitempty"`
	// Tools reports whether the agent was given berth's MCP server.
	Tools    bool      `json:"tools"`
	Grant    Grant     `json:"grant"`
	OpenedBy string    `json:"opened_by,omitempty"`
	Created  time.Time `json:"created"`
}

// A Grant is what a pane's token may do.
type Grant string

// The grants.
const (
	// GrantTab lists everything, and acts on the panes of its own tab and on
	// those that it opened.
	GrantTab Grant = "tab"
	// GrantManage acts on every pane.
	GrantManage Grant = "manage"
)

// Standing returns the one word that tells a person how a pane is. That is its state,
// unless the state alone would look better or worse than things are.
func (p Pane) Standing() string {
	switch {
	case p.State == sidecar.Idle && (p.Outcome == sidecar.Failed || p.Outcome == sidecar.Unfinished):
		return string(p.Outcome)
	case p.State == sidecar.Working && p.Retrying != nil:
		return "retrying"
	case p.State == sidecar.Exited && p.Stopped:
		return "stopped"
	default:
		return string(p.State)
	}
}

// SetUpStanding tells a person that a pane has not got as far as its task, or is "".
func (p Pane) SetUpStanding() string {
	switch {
	case p.SettingUp:
		return "setting up"
	case p.SetUpFailed && !p.Stopped:
		return "set-up failed"
	case p.TaskRefused && p.State == sidecar.Idle:
		return "task refused"
	}
	return ""
}

// Trouble says in a few words why a turn failed or waits, such as "limit until 14:00", or is "".
func (p Pane) Trouble() string {
	failure := cmp.Or(p.Retrying, p.Failure)
	if failure == nil {
		return ""
	}
	switch {
	case p.Limit.Step == LimitWaiting:
		return string(failure.Kind) + ", goes on at " + timeOfDay(p.Limit.Until)
	case time.Until(failure.Resets) < time.Minute:
		return string(failure.Kind)
	default:
		return string(failure.Kind) + " until " + timeOfDay(failure.Resets)
	}
}

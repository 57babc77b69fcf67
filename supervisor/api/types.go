// Package api is the supervisor's API, which is HTTP and JSON on a unix
// socket, and a client for it.
//
// Wherever a pane is named, its id or its name will do, and the empty string is
// the caller's own pane.
package api

import (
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
	// Question is what a blocked agent asks.
	Question string `json:"question,omitempty"`
	// Choice is set if that takes more than allow or deny.
	Choice bool `json:"choice,omitempty"`
	// Outcome is how the agent's last turn ended, and Failure why, if it failed. Both
	// are unset before the first turn and during one.
	Outcome sidecar.Outcome  `json:"outcome,omitempty"`
	Failure *sidecar.Failure `json:"error,omitempty"`
	// Retrying is set while a working agent waits to ask the model again.
	Retrying *sidecar.Failure `json:"retrying,omitempty"`
	// Prompt is the start of the last prompt that a running agent was given.
	Prompt       string `json:"prompt,omitempty"`
	Conversation string `json:"conversation"`
	Dir          string `json:"cwd"`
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

// An Origin is the command that asks for a launch.
type Origin struct {
	// Environ is what the program's environment starts from. Left out, it is
	// the one that the caller's pane was launched from.
	Environ launchspec.Environ `json:"environ,omitempty"`
	Umask   int                `json:"umask"`
	// Dir is the command's working folder.
	Dir  string       `json:"cwd,omitempty"`
	Size sidecar.Size `json:"size,omitzero"`
	// Attach says that the command's terminal is about to show the pane.
	Attach bool `json:"attach,omitempty"`
	// OfferTrust makes a launch fail with [Error.Offer] before anything starts, if the project
	// asks for a variable that the person has not allowed.
	OfferTrust bool `json:"offer_trust,omitempty"`
	// Seat is set for a command that runs under tmux.
	Seat sidecar.Seat `json:"seat,omitzero"`
}

// Run asks for a new pane, with a profile or a command. With neither, the pane
// gets a shell.
type Run struct {
	Origin
	Name    string   `json:"name,omitempty"`
	Profile string   `json:"profile,omitempty"`
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	// Worktree names a branch, to run in a git worktree of its own.
	Worktree string `json:"worktree,omitempty"`
	// Near names a pane. If tmux shows that, a new tab is a window of its session.
	Near string `json:"near,omitempty"`
	// Direction is for a split.
	Direction Direction `json:"direction,omitempty"`
	// Host replaces the profile's, and "local" is the supervisor's machine. With
	// neither, the pane is on that of the caller, or of the pane that is split.
	Host string `json:"host,omitempty"`
	// HostDir replaces Dir on any other machine. It may be relative to where
	// that host's panes start, or open with "~/".
	HostDir string `json:"host_cwd,omitempty"`
}

// Resume asks for a stopped pane, or any saved conversation, to run again.
type Resume struct {
	Origin
	// Target is a pane, or the id of a conversation.
	Target string `json:"target"`
	// Profile replaces the pane's own.
	Profile string `json:"profile,omitempty"`
	// NewDir replaces the folder in which it ran. It may be relative: to Dir, or on
	// another machine as [Run.HostDir] is.
	NewDir string `json:"new_cwd,omitempty"`
}

// Launched is a pane that is ready to be attached to.
type Launched struct {
	Pane
	// Existing is set when nothing was launched, because the pane was running.
	Existing bool     `json:"existing,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Withheld names the credentials that the program did not get. It is set
	// only when they are others than at the profile's last launch.
	Withheld  []string `json:"withheld,omitempty"`
	DetachKey string   `json:"detach_key"`
}

// Remove asks for an exited pane to be forgotten.
type Remove struct {
	Origin
	// Force deletes its files at once, unsaved work included. No agent may ask for that.
	Force bool `json:"force,omitempty"`
}

// Removed is a pane that was forgotten, with what is left of it.
type Removed struct {
	Pane
	// Kept is the folders of its files of which there may be no other copy.
	Kept []sidecar.Saved `json:"kept,omitempty"`
	// Worktrees is those that stay, because another pane works in them.
	Worktrees []WorktreeInUse `json:"worktrees,omitempty"`
}

// A WorktreeInUse is a worktree, with the pane that it now belongs to.
type WorktreeInUse struct {
	Path string `json:"path"`
	Pane string `json:"pane"`
}

// Rename gives a pane a name, which must not be empty.
type Rename struct {
	Name string `json:"name"`
}

// Capture asks for a pane's screen, after that many lines of history.
type Capture struct {
	Scrollback int  `json:"scrollback,omitempty"`
	ANSI       bool `json:"ansi,omitempty"`
}

// Captured is a pane's screen.
type Captured struct {
	Pane string `json:"pane"`
	Text string `json:"text"`
}

// Send types Text as it is, and then Keys by their names.
type Send struct {
	Text string   `json:"text,omitempty"`
	Keys []string `json:"keys,omitempty"`
}

// Wait waits for one of: any of States, a Match on the screen, or Quiet.
// Durations are in nanoseconds, and a Timeout of 0 is none.
type Wait struct {
	States  []sidecar.State `json:"states,omitempty"`
	Match   string          `json:"match,omitempty"`
	Quiet   time.Duration   `json:"quiet,omitempty"`
	Timeout time.Duration   `json:"timeout,omitempty"`
	// Since makes a state count that has begun after it, even if it is over.
	Since time.Time `json:"since,omitzero"`
}

// Waited is the pane at the end of a wait.
type Waited struct {
	Pane
	Match string `json:"match,omitempty"`
}

// Prompt submits text to an agent, once it is idle.
type Prompt struct {
	Text string `json:"text"`
	// Wait asks for the end of the turn. UntilBlocked also ends the wait when
	// the agent asks a question.
	Wait         bool          `json:"wait,omitempty"`
	UntilBlocked bool          `json:"until_blocked,omitempty"`
	Timeout      time.Duration `json:"timeout,omitempty"`
}

// Prompted is the pane after a prompt, and the turn's end if it was waited for.
type Prompted struct {
	Pane
	Outcome sidecar.Outcome `json:"outcome,omitempty"`
	Answer  string          `json:"answer,omitempty"`
	// Warnings says how the text had to be changed for the agent to take it.
	Warnings []string `json:"warnings,omitempty"`
}

// Answer replies to an agent's permission question.
type Answer struct {
	Allow bool `json:"allow"`
	// With Since, the answer holds only for that Question, asked in the state
	// that began then.
	Question string    `json:"question,omitempty"`
	Since    time.Time `json:"since,omitzero"`
}

// An Event is a change of a pane.
type Event struct {
	Time time.Time `json:"time"`
	Type EventType `json:"event"`
	// Seq numbers the pane's status, among those of its sidecar.
	Seq uint64 `json:"seq,omitempty"`
	Pane
}

// An EventType says what changed.
type EventType string

// The types of event. A stream opens with Present for each live pane.
const (
	EventPresent      EventType = "present"
	EventLaunched     EventType = "launched"
	EventState        EventType = "state"
	EventConversation EventType = "conversation"
	EventPrompted     EventType = "prompted"
	EventAttached     EventType = "attached"
	EventDetached     EventType = "detached"
	EventRenamed      EventType = "renamed"
	EventRemoved      EventType = "removed"
	EventUnreachable  EventType = "unreachable"
	EventReachable    EventType = "reachable"
	// EventMoved is a new tab or tmux pane, and EventUnseen a change of [Pane.Unseen] alone.
	EventMoved  EventType = "moved"
	EventUnseen EventType = "unseen"
	// These three go only to the setting notify.command.
	EventBlocked  EventType = "blocked"
	EventFinished EventType = "finished"
	EventFailed   EventType = "failed"
)

// Status describes the supervisor.
type Status struct {
	PID      int       `json:"pid"`
	Version  string    `json:"version"`
	Protocol int       `json:"protocol"`
	Revision int       `json:"revision"`
	Started  time.Time `json:"started"`
	Socket   string    `json:"socket"`
	// Panes counts the live ones.
	Panes int `json:"panes"`
}

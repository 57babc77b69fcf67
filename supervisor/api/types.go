package api

import (
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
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
	// Base is where a new branch starts, and the branch on which it is to land. Carry copies the
	// uncommitted changes of Dir's checkout into the worktree.
	Base  string `json:"base,omitempty"`
	Carry bool   `json:"carry,omitempty"`
	// DefaultProfile asks for the setting panes.default_profile, not the shell, if Profile is left out.
	DefaultProfile bool `json:"default_profile,omitempty"`
	// Task is a prompt that the agent gets once the worktree is set up and the agent is idle.
	Task string `json:"task,omitempty"`
	// Race names the race that the pane takes part in.
	Race string `json:"race,omitempty"`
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
	// Task is that of a [Run] which tries a failed set-up again. No caller can set it.
	Task string `json:"-"`
}

// Launched is a pane that is ready to be attached to.
type Launched struct {
	Pane
	// Existing is set when nothing was launched, because the pane was running.
	Existing bool `json:"existing,omitempty"`
	// Plain is set if what was launched is no agent, and so never has to become ready.
	Plain    bool     `json:"plain,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Withheld names the credentials that the program did not get. It is set
	// only when they are others than at the profile's last launch.
	Withheld  []string `json:"withheld,omitempty"`
	DetachKey string   `json:"detach_key"`
}

// Stopped is a pane that was stopped, with the processes that this ended and spared.
type Stopped struct {
	Pane
	sidecar.Swept
}

// Remove asks for an exited pane to be forgotten.
type Remove struct {
	Origin
	// Force deletes its files at once, unsaved work included. No agent may ask for that.
	Force bool `json:"force,omitempty"`
	// Branch deletes its worktrees' branches too. One that is not merged refuses the whole removal.
	// It stops a live pane, unless that is in the middle of a turn.
	Branch bool `json:"branch,omitempty"`
	// Discard stops the pane and deletes the branches in any case. It keeps their work under backup
	// refs, which expire, so no agent may ask for it.
	Discard bool `json:"discard,omitempty"`
}

// Removed is a pane that was forgotten, with what is left of it.
type Removed struct {
	Pane
	// Kept is the folders of its files of which there may be no other copy.
	Kept []sidecar.Saved `json:"kept,omitempty"`
	// Worktrees is those that stay, because another pane works in them.
	Worktrees []WorktreeInUse `json:"worktrees,omitempty"`
	// Branches says what became of the removed worktrees' branches, if Branch or Discard was asked for.
	Branches []sidecar.RemovedBranch `json:"branches,omitempty"`
	Warnings []string                `json:"warnings,omitempty"`
}

// A WorktreeInUse is a worktree, with the pane that it now belongs to.
type WorktreeInUse struct {
	Path string `json:"path"`
	Pane string `json:"pane"`
}

// Capture asks for a pane's screen, after that many lines of history.
type Capture = sidecar.Capture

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

// Wait waits for one of: any of States, a Match on the screen, Quiet, or the end of a SetUp.
// Durations are in nanoseconds, and a Timeout of 0 is none.
type Wait struct {
	States  []sidecar.State `json:"states,omitempty"`
	Match   string          `json:"match,omitempty"`
	Quiet   time.Duration   `json:"quiet,omitempty"`
	Timeout time.Duration   `json:"timeout,omitempty"`
	SetUp   bool            `json:"set_up,omitempty"`
	// Since makes a state count that has begun after it, even if it is over.
	Since time.Time `json:"since,omitzero"`
}

// Waited is the pane at the end of a wait.
type Waited struct {
	Pane
	Match string `json:"match,omitempty"`
}

// Prompt submits text to an agent, once it is idle. [Client.Prompt] sets its ID and Again.
type Prompt = sidecar.Prompt

// Prompted is the pane after a prompt, and the turn's end if it was waited for.
type Prompted struct {
	Pane
	Outcome sidecar.Outcome `json:"outcome,omitempty"`
	Answer  string          `json:"answer,omitempty"`
	// Warnings says how the text had to be changed for the agent to take it, and which services are away.
	Warnings []string `json:"warnings,omitempty"`
}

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

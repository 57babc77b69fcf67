// Package records stores what the supervisor knows: one file for each pane.
package records

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

const (
	// Version is the format of the files that this package writes.
	Version = 1
	// hostedVersion is that of a record with a host. A berth that knows no hosts
	// would take its paths for this machine's, so it must not read one.
	hostedVersion = 2
)

// A Record is one pane. It holds no token and no value of any variable.
type Record struct {
	Version int    `json:"version"`
	Pane    string `json:"pane"`
	Tab     string `json:"tab"`
	Name    string `json:"name,omitempty"`

	// What to launch: a profile, or else a command.
	Profile string   `json:"profile,omitempty"`
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	Dir     string   `json:"cwd"`
	// Visited is the folders that the agent worked in before Dir, the latest last.
	Visited []string `json:"visited,omitempty"`
	// Host is the machine that the pane is on for good, or "" for this one. Its
	// paths and process ids are those of that machine.
	Host string `json:"host,omitempty"`
	// LaunchedIn is the folder on this machine from which it was sent to a host.
	LaunchedIn string `json:"launched_in,omitempty"`
	// Unreachable is set from when the link drops until Status is current again.
	Unreachable bool `json:"-"`
	// Lane is set once a handoff has chosen one in place of the profile's.
	Lane launchspec.Lane `json:"lane,omitempty"`
	// Worktrees is those that berth made for the pane.
	Worktrees []string `json:"worktrees,omitempty"`
	// Git is what its checkout has changed. The value that it points to is never changed.
	Git *api.Git `json:"-"`
	// Race names the race that the pane takes part in.
	Race string `json:"race,omitempty"`
	// Moving is set from before an undo, redo, fork or handoff ends the agent
	// until the next one has started.
	Moving  *Move   `json:"moving,omitempty"`
	Lineage Lineage `json:"lineage,omitzero"`
	Limit   Limit   `json:"limit,omitzero"`
	// Queue is stored in a file of its own.
	Queue Queue `json:"-"`
	// Opening is set until the pane's first program has started.
	Opening bool `json:"opening,omitempty"`

	// OpenedBy is the pane that asked for this one, and Depth counts such steps
	// back to the person.
	OpenedBy string `json:"opened_by,omitempty"`
	Depth    int    `json:"depth,omitempty"`

	Created time.Time `json:"created"`
	// Used is when the pane was last launched or attached to, and Selected when
	// it last got its tab's focus.
	Used     time.Time `json:"used"`
	Selected time.Time `json:"selected,omitzero"`
	// Unseen is set from the end of a turn that no terminal showed, until one does.
	Unseen bool `json:"unseen,omitempty"`

	Place Place `json:"tmux,omitzero"`
	Shown View  `json:"-"`
	// Foreign marks a record that a layout has made up for one of its slots in which berth runs nothing.
	Foreign bool `json:"-"`

	Launch Launch         `json:"launch"`
	Status sidecar.Status `json:"status"`
}

// A Launch is what the pane's last launch decided.
type Launch struct {
	Kind string          `json:"kind"`
	Lane launchspec.Lane `json:"lane,omitempty"`
	// Settings is the path of the settings file.
	Settings string             `json:"settings"`
	Grant    api.Grant          `json:"grant"`
	EnvMode  launchspec.EnvMode `json:"env_mode"`
	Tools    bool               `json:"tools,omitempty"`
	// Services names those that the pane may have.
	Services []string `json:"services,omitempty"`
	// Provided names the provider's variables that the program got.
	Provided []string `json:"provided,omitempty"`
	// Set names those that its profile has set.
	Set []string `json:"set,omitempty"`
	// TokenHash is empty once the token is revoked.
	TokenHash string `json:"token_hash,omitempty"`
	Mark      string `json:"mark"`
	// Binary is the copy of berth that the sidecar runs.
	Binary     string `json:"binary"`
	SidecarPID int    `json:"sidecar_pid,omitempty"`
}

// Live reports whether the pane's program has not exited.
func (r Record) Live() bool { return r.Status.State != sidecar.Exited }

// IsAgent reports whether the pane's program is an agent.
func (r Record) IsAgent() bool { return sidecar.Kinds().Launched(r.Launch.Kind).IsAgent() }

// HasPast reports whether the pane has turns to look at: an agent's, or those that a plain program has reported.
func (r Record) HasPast() bool { return r.IsAgent() || r.Status.Conversation.Transcript != "" }

// Label returns the word by which the person knows the pane.
func (r Record) Label() string { return cmp.Or(r.Name, r.Profile, r.Command) }

// InStateOf reports whether the pane is still in the state that it had in an earlier record.
func (r Record) InStateOf(earlier Record) bool {
	return r.Status.State == earlier.Status.State && r.Status.Since.Equal(earlier.Status.Since)
}

// IsAfterTurnOf is InStateOf, and is also true if the pane was idle and its plain program has since left.
func (r Record) IsAfterTurnOf(earlier Record) bool {
	now, then := r.Status, earlier.Status
	hasLeft := now.State == sidecar.Running && then.State == sidecar.Idle && now.LastIdle.Equal(then.LastIdle)
	return hasLeft || r.InStateOf(earlier)
}

// MaySpeakFor reports whether what the pane claims or asks about another can count. A host has
// a say only about its own panes.
func (r Record) MaySpeakFor(other Record) bool { return r.Host == "" || r.Host == other.Host }

// Sibling returns the record of a new pane that runs as this one does.
func (r Record) Sibling() Record {
	return Record{
		Profile: r.Profile, Args: r.Args, Lane: r.Lane,
		Dir: r.Dir, Visited: r.Visited, Host: r.Host, LaunchedIn: r.LaunchedIn,
	}
}

// WithProfile returns the record as it is to be launched with that profile.
func (r Record) WithProfile(profile string) Record {
	if r.Command != "" {
		r.Command, r.Args = "", nil
	}
	if profile != r.Profile {
		r.Status.Conversation.Mode = launchspec.Mode{} // The new profile decides the permission mode.
	}
	r.Profile, r.Lane = profile, ""
	return r
}

// A Place is the tmux window that showed a pane last. It is stored, so that "berth restore" can lay
// the pane out again. Other layouts pass it on unchanged.
type Place struct {
	// Socket is the server's, and Program is what speaks to it. Server is the
	// server's process id, and Started is when that began, in Unix time.
	Socket  string `json:"socket"`
	Program string `json:"program"`
	Server  int    `json:"server"`
	Started int    `json:"started,omitempty"`
	// Window is the server's id of the window that the pane's tab stands for.
	Window string `json:"window"`

	Session string `json:"session,omitempty"`
	// WindowName is empty if the server chose the name.
	WindowName  string `json:"window_name,omitempty"`
	WindowIndex int    `json:"window_index,omitempty"`
	PaneIndex   int    `json:"pane_index,omitempty"`
	// Geometry is tmux's window_layout, which gives the position and size of each pane.
	Geometry string `json:"layout,omitempty"`
}

// A View says how a layout shows a pane now. It is never stored. The zero value
// stands for the built-in layout, which has no windows.
type View struct {
	// Layout is the layout's name. Slot is its own id for the part of a window that shows the pane, such
	// as tmux's %3. It is listed as tmux_pane while the pane is attached or foreign. With a slot, Active
	// decides which pane has its tab's focus.
	Layout, Slot string
	WindowName   string
	// Active is set for the window's active pane, and Watched while the person can see it.
	Active, Watched bool
	// Dedicated is set if the slot exists only to show this pane.
	Dedicated bool
}

// InWindow reports whether a layout shows the pane in one of its windows now.
func (r Record) InWindow() bool { return r.Shown.Slot != "" }

// HasPlace reports whether a window shows the pane, or once did.
func (r Record) HasPlace() bool { return r.Place != Place{} }

// A Move is the intent of a move: what it takes to finish that, or to put the pane back,
// should the supervisor die in the middle of it.
type Move struct {
	// Conversation is the agent's from before, which tells whether the next agent has started.
	Conversation string `json:"conversation,omitempty"`

	Dir     string          `json:"cwd"`
	Lane    launchspec.Lane `json:"lane,omitempty"`
	Lineage Lineage         `json:"lineage,omitzero"`
	// Agent is the one from before a handoff to another profile.
	Agent *Agent `json:"agent,omitempty"`
	// Made is a copy of the conversation that was made for the move, and Files
	// the name of its change to the working folder.
	Made  launchspec.Conversation `json:"made,omitzero"`
	Files string                  `json:"files,omitempty"`
	// Git is the program that makes that change.
	Git string `json:"git,omitempty"`
	// Note is what the agent is to be told of a revert. It is set once the files are reverted.
	Note string `json:"note,omitempty"`

	// Worktree is the id of the worktree that a fork in place makes, and Worktrees
	// those that the pane had before.
	Worktree  string   `json:"worktree,omitempty"`
	Worktrees []string `json:"worktrees,omitempty"`

	// To is the pane that is to get the conversation, or with Beside the copy.
	// New is set if it is opened for that.
	To     string `json:"to,omitempty"`
	Beside bool   `json:"beside,omitempty"`
	New    bool   `json:"new,omitempty"`
	// Was is the whole record of a pane that is to adopt another's conversation.
	Was *Record `json:"was,omitempty"`
}

// BeforeMove returns the record as its intent says that it was before the move.
func (r Record) BeforeMove() Record {
	intent := r.Moving
	if intent == nil {
		return r
	}
	r.Dir, r.Lane, r.Lineage = intent.Dir, intent.Lane, intent.Lineage
	if intent.Agent != nil {
		r = r.WithAgent(*intent.Agent, r.Status.Conversation)
	}
	if intent.Worktree != "" {
		r.Worktrees = intent.Worktrees
	}
	if was := intent.Was; was != nil {
		r.Profile, r.Command, r.Args, r.Name, r.Worktrees = was.Profile, was.Command, was.Args, was.Name, was.Worktrees
		r.Launch.Kind, r.Launch.Lane, r.Launch.Settings = was.Launch.Kind, was.Launch.Lane, was.Launch.Settings
	}
	return r
}

// InOwnWorktree reports whether the pane works in one of the worktrees that berth made for it.
func (r Record) InOwnWorktree() bool {
	return slices.ContainsFunc(r.Worktrees, func(top string) bool { return strings.HasPrefix(r.Dir+"/", top+"/") })
}

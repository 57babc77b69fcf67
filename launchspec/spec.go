// Package launchspec describes how a program is started under berth.
//
// Everything here is a pure value. A [Spec] says what to start and holds no
// secret of berth's; [Spec.Render] turns it into arguments, an environment and
// files, given a [Site] that only the machine running the program can supply.
package launchspec

import (
	"io/fs"
	"slices"
)

// A Spec is one launch of one kind of program.
type Spec interface {
	// Kind returns the kind of program that the spec starts.
	Kind() Kind
	// Plan returns what the spec was built from.
	Plan() Plan
	// Render works out the launch. It reads and writes nothing.
	Render(Site) Launch
}

// A Plan is what the launch path decides, whichever program it starts.
// [Kind.Spec] takes from it what applies to that kind. The fields mean what those
// of [ClaudeLaunchSpec] do.
type Plan struct {
	Program
	Lane         Lane         `json:"lane,omitempty"`
	MCP          *MCPRecipe   `json:"mcp,omitempty"`
	Approved     []string     `json:"approved,omitempty"`
	Pane         *PaneContext `json:"pane,omitempty"`
	Conversation Conversation `json:"conversation,omitzero"`
	Services     []Service    `json:"services,omitempty"`
}

// A Lane is how berth and the person talk to an agent.
type Lane string

// The lanes. The empty one is the terminal lane.
const (
	// LaneTerminal runs the agent's own interface under a PTY.
	LaneTerminal Lane = "terminal"
	// LaneChat runs the agent over pipes, behind berth's own plain chat.
	LaneChat Lane = "chat"
	// LaneACP speaks the Agent Client Protocol to the agent, behind the same chat.
	LaneACP Lane = "acp"
)

// Program is the part that every spec has.
type Program struct {
	// Command is looked up on the PATH of the launcher's environment.
	Command string `json:"command"`
	// ProfileArgs come from the settings, and Args from the person.
	ProfileArgs []string  `json:"profile_args,omitempty"`
	Args        []string  `json:"args,omitempty"`
	Dir         string    `json:"dir"`
	Env         EnvPolicy `json:"env"`
}

// AllArgs returns the profile's arguments followed by the person's.
func (p Program) AllArgs() []string {
	return slices.Concat(p.ProfileArgs, p.Args)
}

// PaneContext names the pane that a program runs in.
type PaneContext struct {
	TabID  string `json:"tab"`
	PaneID string `json:"pane"`
}

// A Conversation is an agent's own saved session.
type Conversation struct {
	ID string `json:"id,omitempty"`
	// Saved reports that the agent has written a transcript. Before the first
	// turn there is none, and the conversation is started, not resumed.
	Saved bool `json:"saved,omitempty"`
	// ForkOf is the conversation whose history this one starts from.
	ForkOf string `json:"fork_of,omitempty"`
	// ForkAt says where that history ends, in the agent's own terms, for an agent
	// that makes the copy only as it is launched.
	ForkAt     string `json:"fork_at,omitempty"`
	Transcript string `json:"transcript,omitempty"`
	// RewoundTo is the first message that the person has taken back inside the
	// agent, for as long as the transcript does not show that.
	RewoundTo string `json:"rewound_to,omitempty"`
	// ConfigDir is the agent's configuration folder, which holds the transcript.
	ConfigDir string `json:"config_dir,omitempty"`
	Mode
}

// A Mode is what an agent was last seen to be allowed. It means the same in all the agent's lanes.
type Mode struct {
	// PermissionMode is in the words of the agent's ACP connector.
	PermissionMode string `json:"permission_mode,omitempty"`
	// Planning is set in the plan mode of Codex, where that is no permission mode.
	Planning bool `json:"planning,omitempty"`
	// AutoOff is set while OpenCode does not approve by itself, whatever its arguments say.
	AutoOff bool `json:"auto_off,omitempty"`
}

// A Site is what is known only where the program runs.
type Site struct {
	// Environ is the launcher's environment, before the scrub.
	Environ Environ
	// Needed has globs for the variables that the agent's configuration names.
	Needed []string
	// SkipProject keeps an agent that would not ask first from loading the project's settings.
	SkipProject bool
	// FilesDir is a private folder for the launch's files.
	FilesDir string
	// Hook is the command that reports an agent's hooks to its sidecar.
	Hook []string
	// Enter goes before a command, and runs it with the launch's own variables.
	Enter []string
	// Password is made for this launch, to lock what the program would leave open.
	Password Token
	// URL is the supervisor's address, and Token what the program shows there.
	URL   string
	Token Token
	// Mark is set on every process of the launch, so that strays can be found.
	Mark string
}

// A Launch is a rendered spec.
type Launch struct {
	Argv  []string
	Dir   string
	Files []File
	Scrubbed
	// Prompt is a first prompt that the sidecar must deliver, because the lane
	// takes none on its command line, or the agent would not wait for its tools.
	Prompt string
	// ManagedSettings is a file that the sidecar hands to Claude as it starts, in the chat lane.
	ManagedSettings string
	// Session is what the sidecar tells the agent as it opens one, in the ACP lane.
	Session Session
	// Kept is the person's arguments as a relaunch takes them: without the
	// first prompt, the choice of a conversation, or inline secrets.
	Kept []string
}

// A File must be written, with [FileMode], before the program starts.
type File struct {
	Path    string
	Content string
	// Private marks content that came from the person and may hold secrets.
	Private bool
}

// FileMode is the mode of every [File].
const FileMode fs.FileMode = 0o600

// A Token lets a pane's program speak to the supervisor. It prints as a
// placeholder, so that it cannot reach a log or an error by accident.
type Token string

// TokenWithSidecar stands in for the token in an environment that is written to
// a file. A command that finds it there asks its pane's sidecar for the real one.
const TokenWithSidecar Token = "with-the-sidecar"

// String hides the token.
func (Token) String() string { return "<token>" }

// GoString hides the token from the %#v verb.
func (t Token) GoString() string { return t.String() }

// Package launchspec describes how a program is started under berth.
//
// Everything here is a pure value. A [Spec] says what to start and holds no
// secret of berth's; [Spec.Render] turns it into arguments, an environment and
// files, given a [Runtime] that only the machine running the program can supply.
package launchspec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Spec is one launch of one kind of program.
type Spec interface {
	// Kind returns the kind of program that the spec starts.
	Kind() Kind
	// Plan returns what the spec was built from.
	Plan() Plan
	// Render works out the launch's arguments, environment and files. It reads and writes nothing.
	Render(Runtime) Launch
}

// A Plan is what the launch path decides, whichever program it starts.
// [Kind.Spec] takes from it what applies to that kind.
type Plan struct {
	Program
	Lane Lane `json:"lane,omitempty"`
	// MCP is how the agent starts berth's tools. Nil leaves them out.
	MCP *MCPRecipe `json:"mcp,omitempty"`
	// Approved names the tools that the agent may call without asking.
	Approved []string `json:"approved,omitempty"`
	// Pane is where the program runs. Nil is a run outside any pane, which gets none of berth's variables or hooks.
	Pane *PaneContext `json:"pane,omitempty"`
	// Conversation is started or resumed, unless the arguments choose one.
	Conversation Conversation `json:"conversation,omitzero"`
	// Services has the remote services that the agent may use.
	Services []Service `json:"services,omitempty"`
}

// Piped reports whether the agent runs on pipes, behind the chat view.
func (p Plan) Piped() bool { return p.Lane == LaneChat || p.Lane == LaneACP }

// Servers yields the MCP servers that berth adds, under the names that the agent knows them by.
func (p Plan) Servers() iter.Seq2[string, MCPRecipe] {
	return func(yield func(string, MCPRecipe) bool) {
		more := p.MCP == nil || yield(ServerName, *p.MCP)
		for _, service := range p.Services {
			more = more && yield(service.ServerName(), service.Shim)
		}
	}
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
func (p Program) AllArgs() []string { return slices.Concat(p.ProfileArgs, p.Args) }

// argv returns the command line with nothing of berth's in it.
func (p Program) argv() []string { return append([]string{p.Command}, p.AllArgs()...) }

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
	// Listed is set if Transcript was just found in a list of the agent's files, which spares a reader the search.
	Listed bool `json:"-"`
	// RewoundTo is the first message that the person has taken back inside the
	// agent, for as long as the transcript does not show that.
	RewoundTo string `json:"rewound_to,omitempty"`
	// ConfigDir is the agent's configuration folder, which holds the transcript.
	ConfigDir string `json:"config_dir,omitempty"`
	Mode
}

// A Mode is the permission mode that an agent was last seen in, and what else the person has chosen for it. It
// means the same in all the agent's lanes, and nothing to another agent.
type Mode struct {
	// PermissionMode is in the words of the agent's ACP connector.
	PermissionMode string `json:"permission_mode,omitempty"`
	// Planning is set while Codex is in plan mode, which for Codex is separate from the permission mode.
	Planning bool `json:"planning,omitempty"`
	// AutoOff is set while OpenCode does not approve by itself, whatever its arguments say.
	AutoOff bool `json:"auto_off,omitempty"`
	// Model and Effort are set once the person has chosen them in the chat view.
	Model  string `json:"model,omitempty"`
	Effort string `json:"effort,omitempty"`
}

// Plans reports whether the agent is in plan mode, in which it changes nothing.
func (m Mode) Plans() bool { return m.Planning || m.PermissionMode == planMode }

const planMode = "plan"

// A Runtime is what is known only where and when the program starts.
type Runtime struct {
	// Environ is the launcher's environment, before the scrub.
	Environ Environ
	// Kinds has every kind that berth knows, since the launcher may run inside any of those agents.
	Kinds Kinds
	// Needed has globs for the variables that the agent's configuration names.
	Needed []string
	// SkipProject keeps an agent that would not ask first from loading the project's settings.
	SkipProject bool
	// Worktree has the variables of the worktree that the program runs in, if berth has made that.
	Worktree Environ
	// FilesDir is a private folder for the launch's files.
	FilesDir string
	// Hook is the command that reports an agent's hooks to its sidecar.
	Hook []string
	// Enter is a command prefix that runs what follows it with the launch's own variables.
	Enter []string
	// Password is made for this launch, for an API that the program would otherwise leave open.
	Password Token
	// URL is the supervisor's address, and Token what the program shows there.
	URL   string
	Token Token
	// Mark is set on every process of the launch, so that those which it leaves behind can be found.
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
	// RelaunchArgs has the person's arguments for a relaunch. It lacks the first prompt,
	// the choice of a conversation, and inline secrets.
	RelaunchArgs []string
}

// A File must be written, with [FileMode], before the program starts.
type File struct {
	Path    string `json:"path"`
	Content string `json:"content,omitempty"`
	// Private marks content that came from the person and may hold secrets.
	Private bool `json:"-"`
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

// ServerName is the name under which an agent knows berth's MCP server.
const ServerName = "berth"

// CallLimit is how long an agent is told to wait for a call to one of berth's servers. It is longer
// than any of berth's tools takes. Left to themselves, agents give up after 1 to 30 minutes.
const CallLimit = 65 * time.Minute

// An MCPRecipe says how an agent starts berth's MCP server. It has no field
// for an environment, so a recipe can be logged and printed whole.
type MCPRecipe struct {
	Command string   `json:"command"`
	Args    []string `json:"args,omitempty"`

	unreadable error
}

// Check reports why the recipe cannot be given to an agent.
func (r MCPRecipe) Check() error {
	switch {
	case r.unreadable != nil:
		return r.unreadable
	case r.Command == "":
		return errors.New("it has no command")
	case !filepath.IsAbs(r.Command):
		return fmt.Errorf("its command %q is not an absolute path", r.Command)
	}
	for _, word := range append([]string{r.Command}, r.Args...) {
		if strings.ContainsRune(word, 0) {
			return errors.New("it holds a NUL byte")
		}
		if strings.Contains(word, "${") {
			return errors.New(`it holds "${", which the agent would expand onto a command line`)
		}
	}
	return nil
}

// UnmarshalJSON never fails. With a recipe of the wrong shape the agent still starts,
// without berth's tools, so the error is kept for Check to report.
func (r *MCPRecipe) UnmarshalJSON(data []byte) error {
	type fields MCPRecipe
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode((*fields)(r)); err != nil {
		r.unreadable = fmt.Errorf("it is not a command with arguments: %w", err)
	}
	return nil
}

// A Service is a remote MCP server that an agent may use for one turn at a time. The agent
// knows only a local shim, so this holds no address and no credential.
type Service struct {
	// Name is the service's name in the settings.
	Name string `json:"name"`
	// Shim is the stdio server that stands in for it.
	Shim MCPRecipe `json:"shim"`
}

// ServerName is the name under which an agent knows the service.
func (s Service) ServerName() string { return ServerName + "-" + s.Name }

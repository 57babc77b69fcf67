package launchspec

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A Kind is what is particular to one program's command line.
type Kind interface {
	// Name is the kind's name in the settings and on the wire.
	Name() string
	// IsAgent reports whether the program is an agent, which holds conversations and can use berth's tools.
	IsAgent() bool
	// Traits tells how the program is found and run.
	Traits() Traits
	// ParseArgs tells what the program's arguments ask for.
	ParseArgs(args []string) Invocation
	// Needs returns globs for the variables that the program's provider needs.
	Needs(environ Environ) []string
	// Spec builds the spec for a plan.
	Spec(Plan) Spec
}

// Traits has the facts that are true of every launch of a kind.
type Traits struct {
	// Command is the program, unless a profile names another. It is empty for a
	// kind that stands for many programs.
	Command string
	// Install says how a person gets the program, if berth knows.
	Install string
	// Lanes has the lanes that it can run in, the usual one first.
	Lanes []Lane
	// Twin is the kind that continues the same conversations in other lanes, if there is one.
	Twin Kind

	// The remaining fields are optional.

	// Markers has globs for the variables that only this agent sets for its children. The first is a plain
	// name, and is always set. An agent that inherits markers takes itself for a subagent, and may save nothing.
	Markers []string
	// Overrides has globs for variables that the agent sets for its children, and that a person may also set.
	Overrides []string
	// RestoreEnv undoes what berth has changed in the environment of one of this agent's panes.
	RestoreEnv func(Environ) Environ
	// PlanMode is the mode in which the agent plans, and changes nothing.
	PlanMode Mode
	// PasswordVariable locks an API that the program opens on loopback.
	PasswordVariable string
	// StatePaths returns where the agent keeps its conversations and sign-ins. Undo never touches those.
	StatePaths func(Environ) []string
	// ConfigArgs returns the configuration files that the arguments name, and the JSON that they give inline.
	ConfigArgs func(Program) (files, inline []string)
	// FolderArg returns the working folder that the arguments name, or "".
	FolderArg func(args []string) string
	// WithoutFolderArgs drops the arguments that choose a working folder.
	WithoutFolderArgs func(args []string) []string
	// MapPathArgs returns the arguments with change applied to each path among them.
	MapPathArgs func(args []string, change func(path string) string) []string
}

// Kinds is a list of kinds. The sidecar package has the list of all that berth can launch.
type Kinds []Kind

// KindFor returns the kind that runs a kind's conversations in that lane: the
// kind itself, or its twin.
func KindFor(kind Kind, lane Lane) (Kind, bool) {
	for _, candidate := range []Kind{kind, kind.Traits().Twin} {
		if candidate != nil && slices.Contains(candidate.Traits().Lanes, lane) {
			return candidate, true
		}
	}
	return nil, false
}

// Named returns the kind with that name.
func (kinds Kinds) Named(name string) (Kind, error) {
	var names []string
	for _, kind := range kinds {
		if kind.Name() == name {
			return kind, nil
		}
		if !FromRegistry(kind) {
			names = append(names, kind.Name())
		}
	}
	return nil, fmt.Errorf("unknown kind %q; the kinds are %s", name, strings.Join(names, ", "))
}

// Launched returns the kind of a pane that has been launched under that name. A name that is not in the list is
// that of an agent which the person has described, and its kind then has nothing but the name.
func (kinds Kinds) Launched(name string) Kind {
	kind, err := kinds.Named(name)
	switch {
	case err == nil:
		return kind
	case name == "":
		return Command{}
	}
	return Described{&Description{Name: name, Command: name}}
}

// StatePaths returns the [Traits.StatePaths] of all the kinds.
func (kinds Kinds) StatePaths(environ Environ) (paths []string) {
	for _, kind := range kinds {
		if find := kind.Traits().StatePaths; find != nil {
			paths = append(paths, find(environ)...)
		}
	}
	return paths
}

// pathsIn joins each name to dir. It returns nothing if dir is empty, as for a variable that is not set.
func pathsIn(dir string, names ...string) (paths []string) {
	if dir == "" {
		return nil
	}
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// An Invocation is what berth understands of a program's arguments.
type Invocation struct {
	// OneShot is set when the program will print something and exit, and not hold a conversation.
	OneShot bool
	// BareWord is set when the first argument may be a subcommand that berth
	// has never heard of, or may be a prompt of one word.
	BareWord bool
	// Prompt is the first prompt, if the command line has one.
	Prompt string
	// HasOptions is set when there is more than a prompt and a conversation.
	HasOptions bool
	// Restriction is a flag that limits what the agent may do, if there is one.
	Restriction string
	// InlineJSON is set when an argument may hold secrets.
	InlineJSON bool

	// Chooses is set when the arguments pick the conversation. Continue,
	// Resume and NewID then say how, as far as berth can tell.
	Chooses  bool
	Continue bool
	Resume   string
	NewID    string
	// Fork is set when the chosen conversation is copied, and not continued.
	Fork bool
}

// An Envelope carries a spec of any kind as JSON. [Kinds.Open] gives the spec back.
type Envelope struct {
	Kind string          `json:"kind"`
	Spec json.RawMessage `json:"spec"`
	// Description is set for a described agent, whose file the machine that runs it need not have.
	Description *Description `json:"description,omitempty"`
}

// NewEnvelope returns the envelope of a spec, whose JSON must be that of its [Plan] or a part of it.
func NewEnvelope(spec Spec) Envelope {
	data, _ := json.Marshal(spec) // A plan is plain data.
	described, _ := spec.Kind().(Described)
	return Envelope{spec.Kind().Name(), data, described.Description}
}

// Open returns the spec in an envelope.
func (kinds Kinds) Open(e Envelope) (Spec, error) {
	var plan Plan
	if err := json.Unmarshal(e.Spec, &plan); err != nil {
		return nil, err
	}
	if e.Description != nil {
		return Described{e.Description}.Spec(plan), nil
	}
	kind, err := kinds.Named(e.Kind)
	if err != nil {
		return nil, err
	}
	return kind.Spec(plan), nil
}

// Command is the kind of a plain program, such as a shell.
type Command struct{}

func (Command) Name() string   { return "command" }
func (Command) IsAgent() bool  { return false }
func (Command) Traits() Traits { return Traits{Lanes: []Lane{LaneTerminal}} }

// ParseArgs implements [Kind]. A plain program's arguments mean nothing to berth.
func (Command) ParseArgs([]string) Invocation { return Invocation{} }

func (Command) Needs(Environ) []string { return nil }
func (Command) Spec(p Plan) Spec       { return CommandLaunchSpec{Program: p.Program, Pane: p.Pane} }

// A CommandLaunchSpec starts a plain program in a pane.
type CommandLaunchSpec struct {
	Program
	Pane *PaneContext `json:"pane,omitempty"`
}

func (CommandLaunchSpec) Kind() Kind   { return Command{} }
func (s CommandLaunchSpec) Plan() Plan { return Plan{Program: s.Program, Pane: s.Pane} }

func (s CommandLaunchSpec) Render(rt Runtime) Launch {
	return Launch{Argv: s.argv(), Dir: s.Dir, Scrubbed: Environment(s, rt), RelaunchArgs: s.Args}
}

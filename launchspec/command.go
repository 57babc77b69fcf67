package launchspec

import "encoding/json"

// Command is the kind of a plain program, such as a shell.
type Command struct{}

// Name implements [Kind].
func (Command) Name() string { return "command" }

// IsAgent implements [Kind].
func (Command) IsAgent() bool { return false }

// Traits implements [Kind].
func (Command) Traits() Traits { return Traits{Lanes: []Lane{LaneTerminal}} }

// Read implements [Kind]. A plain program's arguments mean nothing to berth.
func (Command) Read([]string) Invocation { return Invocation{} }

// Needs implements [Kind].
func (Command) Needs(Environ) []string { return nil }

// Spec implements [Kind].
func (Command) Spec(p Plan) Spec { return CommandLaunchSpec{Program: p.Program, Pane: p.Pane} }

func (Command) decode(data json.RawMessage) (Spec, error) { return decodeAs[CommandLaunchSpec](data) }

// A CommandLaunchSpec starts a plain program in a pane.
type CommandLaunchSpec struct {
	Program
	Pane *PaneContext `json:"pane,omitempty"`
}

// Kind implements [Spec].
func (CommandLaunchSpec) Kind() Kind { return Command{} }

// Plan implements [Spec].
func (s CommandLaunchSpec) Plan() Plan { return Plan{Program: s.Program, Pane: s.Pane} }

// Render implements [Spec].
func (s CommandLaunchSpec) Render(site Site) Launch {
	return Launch{
		Argv:     append([]string{s.Command}, s.AllArgs()...),
		Dir:      s.Dir,
		Scrubbed: environment(s, site),
		Kept:     s.Args,
	}
}

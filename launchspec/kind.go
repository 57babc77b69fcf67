package launchspec

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A Kind is what is particular to one program's command line.
type Kind interface {
	// Name is the kind's name in the settings and on the wire.
	Name() string
	// IsAgent reports whether the program holds conversations and takes tools.
	IsAgent() bool
	// Traits tells how the program is found and run.
	Traits() Traits
	// Read tells what the program's arguments ask for.
	Read(args []string) Invocation
	// Needs returns globs for the variables that the program's provider needs.
	Needs(environ Environ) []string
	// Spec builds the spec for a plan.
	Spec(Plan) Spec

	decode(json.RawMessage) (Spec, error)
}

// Traits is what holds for every launch of a kind.
type Traits struct {
	// Command is the program, unless a profile names another. It is empty for a
	// kind that stands for many programs.
	Command string
	// Install says how a person gets the program, if berth knows.
	Install string
	// Lanes has the lanes that it can run in, the usual one first.
	Lanes []Lane
	// Twin is a kind that goes on with the same conversations in other lanes.
	Twin Kind
}

// agents has the kinds that have an interface of their own. Claude, the default,
// is first; each of the others adds itself in its own file.
var agents = []Kind{Claude{}}

// Kinds returns every kind of program that berth can launch.
func Kinds() []Kind {
	kinds := append(slices.Clone(agents), Command{}, ACP{})
	for _, connector := range connectors {
		kinds = append(kinds, ACP{connector.name})
	}
	return kinds
}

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

// KindNamed returns the kind with that name.
func KindNamed(name string) (Kind, error) {
	var names []string
	for _, kind := range Kinds() {
		if kind.Name() == name {
			return kind, nil
		}
		names = append(names, kind.Name())
	}
	return nil, fmt.Errorf("unknown kind %q; the kinds are %s", name, strings.Join(names, ", "))
}

// An Invocation is what berth understands of a program's arguments.
type Invocation struct {
	// OneShot is set when the program will print and exit, not converse.
	OneShot bool
	// BareWord is set when the first argument may be a subcommand that berth
	// has never heard of, or may be a prompt of one word.
	BareWord bool
	// Prompt is the first prompt, if the command line has one.
	Prompt string
	// HasOptions is set when there is more than a prompt and a conversation.
	HasOptions bool
	// Restriction is a flag that takes something away from the agent, if there is one.
	Restriction string
	// InlineJSON is set when an argument may hold secrets.
	InlineJSON bool

	// Chooses is set when the arguments pick the conversation. Continue,
	// Resume and NewID then say how, as far as berth can tell.
	Chooses  bool
	Continue bool
	Resume   string
	NewID    string
	// Fork is set when the chosen conversation is copied, not continued.
	Fork bool
}

// An Envelope carries a spec of any kind as JSON.
type Envelope struct{ Spec }

type envelopeJSON struct {
	Kind string          `json:"kind"`
	Spec json.RawMessage `json:"spec"`
}

// MarshalJSON writes the spec beside the name of its kind.
func (e Envelope) MarshalJSON() ([]byte, error) {
	spec, err := json.Marshal(e.Spec)
	if err != nil {
		return nil, err
	}
	return json.Marshal(envelopeJSON{e.Kind().Name(), spec})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *Envelope) UnmarshalJSON(data []byte) error {
	var raw envelopeJSON
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	kind, err := KindNamed(raw.Kind)
	if err != nil {
		return err
	}
	e.Spec, err = kind.decode(raw.Spec)
	return err
}

func decodeAs[S Spec](data json.RawMessage) (Spec, error) {
	var spec S
	err := json.Unmarshal(data, &spec)
	return spec, err
}

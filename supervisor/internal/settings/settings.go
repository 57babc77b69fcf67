// Package settings reads and edits the settings file. It keeps nothing: every
// launch reads the file afresh.
package settings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/api"
)

// Settings is the content of the settings file, over the defaults.
type Settings struct {
	MCP   MCP
	Env   launchspec.EnvPolicy
	Panes Panes
	// Checkpoints says whether the working folder is recorded around each turn.
	Checkpoints bool
	Profiles    map[string]*Profile
	// Warnings has a line for each key that berth does not know.
	Warnings []string
}

// MCP says whether and how agents get berth's tools.
type MCP struct {
	Enabled bool
	// Command is empty for berth itself.
	Command string
	Args    []string
	Approve Approval
}

// An Approval says which of berth's tools an agent may call without asking.
type Approval string

// The approvals.
const (
	ApproveNone Approval = "none"
	ApproveRead Approval = "read"
	ApproveAll  Approval = "all"
)

// Panes is what holds for every pane.
type Panes struct {
	DetachKey     string
	StopIdleAfter time.Duration
}

// A Profile is a named way to launch a program.
type Profile struct {
	Kind string
	// Command is empty for the kind's own; that of a plain program is the shell.
	Command string
	Args    []string
	Lane    launchspec.Lane
	Grant   api.Grant
	// Env adds to the general policy. Its mode, if set, replaces the general one.
	Env launchspec.EnvPolicy
	// BuiltIn is set if the profile runs an agent by its own command.
	BuiltIn bool
}

// Shell is the profile that a pane gets when none is named.
const Shell = "shell"

// Defaults returns the settings of a person who has no settings file.
func Defaults() Settings {
	s := Settings{
		MCP:         MCP{Enabled: true, Args: []string{"mcp"}, Approve: ApproveRead},
		Env:         launchspec.EnvPolicy{Mode: launchspec.EnvSecrets},
		Panes:       Panes{DetachKey: `ctrl-\`},
		Checkpoints: true,
		Profiles:    map[string]*Profile{Shell: {Kind: launchspec.Command{}.Name(), Grant: api.GrantTab}},
	}
	for _, kind := range launchspec.Kinds() {
		if kind.IsAgent() {
			s.Profiles[kind.Name()] = &Profile{Kind: kind.Name(), Grant: api.GrantTab, BuiltIn: true}
			s.Profiles[kind.Name()+"-chat"] = &Profile{Kind: kind.Name(), Lane: launchspec.LaneChat, Grant: api.GrantTab, BuiltIn: true}
		}
	}
	return s
}

// ProfileNames returns the names of all profiles, sorted.
func (s Settings) ProfileNames() []string { return slices.Sorted(maps.Keys(s.Profiles)) }

// Profile returns the named profile.
func (s Settings) Profile(name string) (Profile, error) {
	if profile := s.Profiles[name]; profile != nil {
		return *profile, nil
	}
	return Profile{}, fmt.Errorf("there is no profile %q; the profiles are %q", name, s.ProfileNames())
}

// Policy returns the environment policy of a profile.
func (s Settings) Policy(profile Profile) launchspec.EnvPolicy {
	return launchspec.EnvPolicy{
		Mode: cmp.Or(profile.Env.Mode, s.Env.Mode),
		Keep: slices.Concat(s.Env.Keep, profile.Env.Keep),
		Drop: slices.Concat(s.Env.Drop, profile.Env.Drop),
	}
}

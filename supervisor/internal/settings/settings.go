// Package settings reads and edits the settings file. It caches nothing: every launch reads the file again.
package settings

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/prices"
)

// Settings is the content of the settings file, over the defaults.
type Settings struct {
	MCP   MCP
	Env   launchspec.EnvPolicy
	Panes struct {
		// DefaultProfile is the agent for a task that names none.
		DefaultProfile string
		DetachKey      string
		StopIdleAfter  time.Duration
	}
	// Notify says how the person is told about an agent that they are not looking at.
	Notify struct {
		Tmux     bool
		Terminal bool
		Command  []string
	}
	// Checkpoints says whether the working folder is recorded around each turn.
	Checkpoints bool
	Profiles    map[string]*Profile
	Services    map[string]*Service
	Hosts       map[string]*Host
	Targets     map[string]*Target
	Files       struct {
		// MaxSize is the size of the largest file that is read.
		MaxSize int
		// AgentsReadAnywhere lets a pane read a file outside another's folder, as the person may.
		AgentsReadAnywhere bool
	}
	// Prices has the person's own, by model.
	Prices map[string]*prices.Price
	// Warnings has a line for each key that berth does not know, and each agent's file that it leaves out.
	Warnings []string
	// OwnAgents has the agents that the person describes, by name.
	OwnAgents map[string]OwnAgent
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

// A Profile is a named way to launch a program.
type Profile struct {
	Kind string
	// Command is empty for the kind's own; that of a plain program is the shell.
	Command string
	Args    []string
	Lane    launchspec.Lane
	Grant   api.Grant
	// Host is empty for the machine of whoever launches it.
	Host string
	// Services names those that the agent gets beside the default ones.
	Services []string
	// Env adds to the general policy. Its mode, if set, replaces the general one.
	Env launchspec.EnvPolicy
	// Set has the variables of env.set. Their values may be secrets.
	Set     launchspec.Environ
	OnLimit OnLimit
	// BuiltIn is set if the profile runs an agent by its own command.
	BuiltIn bool
	// Unlisted is set for the profile of an agent of the ACP registry, unless the file has a table for it.
	Unlisted bool
	// Guessed is set if the kind comes from the command, and is not the default agent.
	// Such a profile may have been written for a plain program.
	Guessed bool

	// builtInKind is the kind of the built-in profile that has its name, unless that is
	// the default agent's.
	builtInKind string
	// kindGiven is set if the file names the kind.
	kindGiven bool
}

// Environ returns a launcher's environment with the profile's variables. environ must be that of the
// machine on which the profile runs, since "~/" stands for its home folder.
func (p Profile) Environ(environ launchspec.Environ) launchspec.Environ {
	return sidecar.Kinds().WithSet(environ, p.Set)
}

// Shell is the profile that a pane gets when none is named.
const Shell = "shell"

// DefaultMaxSize is the usual files.max_size.
const DefaultMaxSize = 10 << 20

// Defaults returns the settings of a person who has no settings file.
func Defaults() Settings {
	s := Settings{
		MCP:         MCP{Enabled: true, Args: []string{"mcp"}, Approve: ApproveRead},
		Env:         launchspec.EnvPolicy{Mode: launchspec.EnvSecrets},
		Checkpoints: true,
		Services:    map[string]*Service{},
		Hosts:       map[string]*Host{},
		Prices:      map[string]*prices.Price{},
		Targets:     map[string]*Target{},
		OwnAgents:   map[string]OwnAgent{},
		Profiles:    map[string]*Profile{Shell: {Kind: launchspec.Command{}.Name(), Grant: api.GrantTab}},
	}
	s.Panes.DefaultProfile, s.Panes.DetachKey = sidecar.Kinds()[0].Name(), `ctrl-\`
	s.Notify.Tmux, s.Notify.Terminal = true, true
	s.Files.MaxSize = DefaultMaxSize
	for i, kind := range sidecar.Kinds() {
		if kind.Traits().Command != "" {
			profile := &Profile{Kind: kind.Name(), Grant: api.GrantTab, BuiltIn: true}
			profile.Unlisted = launchspec.FromRegistry(kind)
			if i > 0 {
				profile.builtInKind = kind.Name()
			}
			s.Profiles[kind.Name()] = profile
		}
		if slices.Contains(kind.Traits().Lanes, launchspec.LaneChat) {
			s.Profiles[kind.Name()+"-chat"] = &Profile{
				Kind: kind.Name(), Lane: launchspec.LaneChat, Grant: api.GrantTab, BuiltIn: true,
			}
		}
	}
	return s
}

// ProfileNames returns the names of the profiles that are not unlisted, sorted.
func (s Settings) ProfileNames() []string {
	isUnlisted := func(name string) bool { return s.Profiles[name].Unlisted }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Profiles)), isUnlisted)
}

// Profile returns the named profile.
func (s Settings) Profile(name string) (Profile, error) {
	if profile := s.Profiles[name]; profile != nil {
		return *profile, nil
	}
	return Profile{}, noSuch("profile", name, s.ProfileNames())
}

// Policy returns the environment policy of a profile.
func (s Settings) Policy(profile Profile) launchspec.EnvPolicy {
	return launchspec.EnvPolicy{
		Mode: cmp.Or(profile.Env.Mode, s.Env.Mode),
		Keep: slices.Concat(s.Env.Keep, profile.Env.Keep),
		Drop: slices.Concat(s.Env.Drop, profile.Env.Drop),
		Set:  profile.Set.Names(),
	}
}

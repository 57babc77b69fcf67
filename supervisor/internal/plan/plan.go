// Package plan turns the settings into a spec. The launch path, "berth spec"
// and "berth doctor" all go through it, so they cannot disagree.
package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/settings"
	"github.com/berth/berth/supervisor/internal/tools"
)

// A Request is what is to be launched, and from where.
type Request struct {
	// Profile is empty when Command is set.
	Profile string
	Command string
	Args    []string
	// Lane, if set, replaces the profile's.
	Lane    launchspec.Lane
	Dir     string
	Environ launchspec.Environ
	// AsAgent is set for an agent's own command, such as "berth codex", under which
	// a run that holds no conversation is still the agent's.
	AsAgent bool
}

// A Draft is a plan, with the profile that it came from.
type Draft struct {
	launchspec.Plan
	Kind    launchspec.Kind
	Profile settings.Profile
	// Lent names the services that the pane may have. A plain program uses
	// none, but can pass them on to an agent that it starts.
	Lent []string
	// name is the profile's.
	name string
	// Unused has the arguments that are for the profile's own kind, when its twin runs.
	Unused []string
}

// New drafts a launch that has no tools and no pane yet.
func New(s settings.Settings, request Request) (Draft, error) {
	profile := settings.Profile{Kind: launchspec.Command{}.Name(), Command: request.Command, Grant: api.GrantTab}
	if request.Profile != "" {
		var err error
		if profile, err = s.Profile(request.Profile); err != nil {
			return Draft{}, err
		}
	}
	kind, err := launchspec.KindNamed(profile.Kind)
	if err != nil {
		return Draft{}, err
	}
	lane := cmp.Or(request.Lane, profile.Lane, kind.Traits().Lanes[0])
	// Such a profile asks for a pane that runs "codex exec" or "opencode serve" as it is.
	if profile.Guessed && !request.AsAgent && lane == launchspec.LaneTerminal && kind.Read(slices.Concat(profile.Args, request.Args)).OneShot {
		kind = launchspec.Command{}
	}
	if kind.IsAgent() {
		return agentDraft(s, request, profile, kind, lane)
	}
	if lane != launchspec.LaneTerminal {
		return Draft{}, fmt.Errorf("the profile %s runs no agent, so it has no %s lane", request.Profile, lane)
	}
	command := cmp.Or(profile.Command, request.Environ.Get("SHELL"), "/bin/sh")
	program := launchspec.Program{Command: command, ProfileArgs: profile.Args, Args: request.Args, Dir: request.Dir, Env: s.Policy(profile)}
	return Draft{
		Plan: launchspec.Plan{Program: program, Lane: lane}, Kind: kind, Profile: profile,
		Lent: s.ServicesOf(request.Profile), name: request.Profile,
	}, nil
}

// AddTools resolves the MCP recipe, for an agent and with the switch on. berth
// is the path of berth's own binary. An error leaves the draft without tools,
// and otherwise fit to launch.
func (d *Draft) AddTools(mcp settings.MCP, berth string, environ launchspec.Environ) error {
	if !mcp.Enabled || !d.Kind.IsAgent() {
		return nil
	}
	command := berth
	if mcp.Command != "" {
		var err error
		if command, err = sidecar.LookPath(mcp.Command, environ, d.Dir); err != nil {
			return fmt.Errorf("mcp.command %w", err)
		}
	}
	d.MCP = &launchspec.MCPRecipe{Command: command, Args: mcp.Args}
	if mcp.Approve != settings.ApproveNone {
		d.Approved = tools.Names(d.Profile.Grant, mcp.Approve == settings.ApproveRead)
	}
	return nil
}

// Invocation tells what the draft's arguments ask for.
func (d Draft) Invocation() launchspec.Invocation {
	asked := d.Kind.Read(d.AllArgs())
	// A subcommand is the first thing that the person typed.
	asked.BareWord = d.Kind.Read(d.Args).BareWord
	return asked
}

// Spec builds the spec.
func (d Draft) Spec() launchspec.Spec { return d.Kind.Spec(d.Plan) }

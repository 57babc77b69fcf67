// Package plan turns the settings into a spec. The launch path, "berth spec"
// and "berth doctor" all go through it, so they cannot disagree.
package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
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
	// Environ is the request's, with the profile's variables. It is no part of the spec.
	Environ launchspec.Environ
	// AllowedServices names the services that the pane may use. A plain program uses none,
	// but can pass them on to an agent that it starts.
	AllowedServices []string
	// Name is the profile's.
	Name string
	// Unused has the arguments that are for the profile's own kind, when its twin runs.
	Unused []string
}

// New drafts a launch that has no tools and no pane yet.
func New(s settings.Settings, request Request) (Draft, error) {
	profile := settings.Profile{Kind: launchspec.Command{}.Name(), Command: request.Command, Grant: api.GrantTab}
	if request.Profile != "" {
		var err error
		profile, err = s.Profile(request.Profile)
		if err != nil {
			return Draft{}, err
		}
	}
	kind, err := s.Kind(profile.Kind)
	if err != nil {
		return Draft{}, err
	}
	lane := cmp.Or(request.Lane, profile.Lane, kind.Traits().Lanes[0])
	// Such a profile asks for a pane that runs "codex exec" or "opencode serve" as it is.
	if profile.Guessed && !request.AsAgent && lane == launchspec.LaneTerminal &&
		kind.ParseArgs(slices.Concat(profile.Args, request.Args)).OneShot {
		kind = launchspec.Command{}
	}
	draft := Draft{Kind: kind, Profile: profile, AllowedServices: s.ServicesOf(request.Profile), Name: request.Profile}
	draft.Environ = profile.Environ(request.Environ)
	draft.Lane, draft.Program = lane, launchspec.Program{
		Command: profile.Command, ProfileArgs: profile.Args, Args: request.Args,
		Dir: request.Dir, Env: s.Policy(profile),
	}
	switch {
	case kind.IsAgent():
		return draft.inLane(s)
	case lane != launchspec.LaneTerminal:
		return Draft{}, fmt.Errorf("the profile %s runs no agent, so it has no %s lane", request.Profile, lane)
	}
	draft.Command = cmp.Or(draft.Command, draft.Environ.Get("SHELL"), "/bin/sh")
	return draft, nil
}

// inLane finds the command that runs the agent in the draft's lane. If that lane needs the twin
// of the profile's kind, the profile still applies, apart from its command and arguments.
func (d Draft) inLane(s settings.Settings) (Draft, error) {
	kind, ok := launchspec.KindFor(d.Kind, d.Lane)
	if !ok {
		return Draft{}, fmt.Errorf("the profile %s has no %s lane; it runs in the %s lane", d.Name, d.Lane,
			d.Kind.Traits().Lanes[0])
	}
	if kind != d.Kind {
		d.Kind, d.Unused = kind, d.AllArgs()
		d.Command, d.ProfileArgs, d.Args = "", nil, nil
	}
	// An agent is installed in one place, so its other profiles find it there too.
	if builtIn := s.Profiles[kind.Name()]; builtIn != nil && builtIn.BuiltIn {
		d.Command = cmp.Or(d.Command, builtIn.Command)
	}
	d.Command = cmp.Or(d.Command, kind.Traits().Command)
	if d.Command == "" {
		return Draft{}, fmt.Errorf(
			`the profile %s names no agent; run "berth config set profiles.%[1]s.command COMMAND"`, d.Name)
	}
	return d, nil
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
		command, err = sidecar.LookPath(mcp.Command, environ, d.Dir)
		if err != nil {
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
	asked := d.Kind.ParseArgs(d.AllArgs())
	// A subcommand is the first thing that the person typed.
	asked.BareWord = d.Kind.ParseArgs(d.Args).BareWord
	return asked
}

// Spec builds the spec.
func (d Draft) Spec() launchspec.Spec { return d.Kind.Spec(d.Plan) }

// Runnable returns the spec with the environment that it is launched in.
func (d Draft) Runnable() sidecar.Program {
	return sidecar.Program{Spec: launchspec.NewEnvelope(d.Spec()), Environ: d.Environ}
}

// RunsBuiltInAgent reports whether the program is that of a built-in profile. Any pane
// may open that with its provider's key, and with whatever arguments.
func (d Draft) RunsBuiltInAgent() bool {
	own := d.Profile
	return d.Kind.IsAgent() && (own.BuiltIn || own.Command == "" || d.Command == d.Kind.Traits().Command)
}

// PlainProgramWarning returns the problem and its fix if a profile has an agent's name, but its command
// has made it a plain program. For any other profile both are empty.
func (d Draft) PlainProgramWarning() (fault, fix string) {
	kind, err := sidecar.Kinds().Named(d.Name)
	if err != nil || !kind.IsAgent() || kind.Traits().Lanes[0] != launchspec.LaneTerminal || !d.Profile.Guessed ||
		d.Profile.Kind != (launchspec.Command{}).Name() {
		return "", ""
	}
	return fmt.Sprintf("the profile %s runs %s as a plain program, with no tools, states or provider's key", d.Name,
			d.Command),
		fmt.Sprintf(`if that takes the arguments of %s, run "berth config set profiles.%[1]s.kind %[1]s"; `+
			`the kind "command" ends this note`, d.Name)
}

// CheckServices refuses an agent whose services are not all set up.
func (d Draft) CheckServices(s settings.Settings) error {
	for _, name := range d.AllowedServices {
		if _, err := s.Service(name); err != nil && d.Kind.IsAgent() {
			return err
		}
	}
	return nil
}

// AddServices gives an agent a shim for each of its services, and returns the
// warnings. berth is the path of berth's own binary.
func (d *Draft) AddServices(berth string) (warnings []string) {
	if !d.Kind.IsAgent() {
		return nil
	}
	for _, name := range d.AllowedServices {
		shim := launchspec.MCPRecipe{Command: berth, Args: []string{home.Internal, "shim", name}}
		if err := shim.Check(); err != nil {
			warnings = append(warnings, fmt.Sprintf("starting without the service %s: its recipe is malformed: %v",
				name, err))
			continue
		}
		d.Services = append(d.Services, launchspec.Service{Name: name, Shim: shim})
	}
	return warnings
}

// Provided names the variables of an environment by which the agent reaches its
// provider, and those that the settings keep by name.
func (d Draft) Provided(environ launchspec.Environ) []string {
	needs := d.Kind.Needs(environ)
	return slices.DeleteFunc(environ.Names(), func(name string) bool {
		return environ.Get(name) == "" || !launchspec.Matches(needs, name) && !slices.Contains(d.Env.Keep, name)
	})
}

// Missing returns a warning if an environment lacks some of what a pane had.
func Missing(had []string, environ launchspec.Environ) []string {
	missing := slices.DeleteFunc(slices.Clone(had), func(name string) bool { return environ.Get(name) != "" })
	if len(missing) == 0 {
		return nil
	}
	return []string{"it had " + strings.Join(missing, ", ") + ", which this environment lacks; " +
		"if it needs that, export it, then stop and resume the pane"}
}

// TrustWarnings names what a project asked for and did not get. host is "" for this machine.
func TrustWarnings(host string, refusals []sidecar.TrustRefusal) (warnings []string) {
	for _, refusal := range refusals {
		if refusal.Commands.Setup != "" {
			warnings = append(warnings, fmt.Sprintf("the set-up in %s did not run, because it is not trusted; "+
				"to have it run when the pane is next resumed, run: %s", refusal.File, TrustCommand(host, refusal)))
			continue
		}
		warnings = append(warnings, fmt.Sprintf("withheld %s, which the project's %s asks for; to allow that, run: %s",
			strings.Join(refusal.Withheld, ", "), refusal.File, TrustCommand(host, refusal)))
	}
	return warnings
}

// TrustCommand returns the command that allows a request, from any folder.
func TrustCommand(host string, refusal sidecar.TrustRefusal) string {
	command := []string{refusal.Dir}
	if host != "" {
		command = []string{"--host", host, refusal.Dir}
	}
	return "berth trust " + launchspec.ShellJoin(command)
}

// ProxyWarnings names the proxies that pass with a password.
func ProxyWarnings(names []string) []string {
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the proxy password in %s passes, since the program needs it to reach the network; "+
		"the setting env.drop would remove it", strings.Join(names, ", "))}
}

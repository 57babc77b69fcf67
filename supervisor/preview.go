package supervisor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/settings"
)

// A Preview is a launch that has been worked out from the settings, and not made.
type Preview struct {
	// Invocation tells what the arguments ask for.
	launchspec.Invocation
	// Warnings are those that the launch would give.
	Warnings []string
	// Host is the profile's, or "" for this machine.
	Host string

	home   home.Home
	from   api.Origin
	config settings.Settings
	draft  plan.Draft
}

// NewPreview reads the settings, and works out a launch of that profile.
func NewPreview(place home.Place, from api.Origin, profile string, args []string) (Preview, error) {
	return newPreview(place, from, plan.Request{Profile: profile, Args: args})
}

// NewAgentPreview is [NewPreview] for an agent's own command, such as "berth codex".
// Its subcommands are known even if the profile of its name runs a plain program.
func NewAgentPreview(
	place home.Place, from api.Origin, agent launchspec.Kind, args []string,
) (p Preview, note string, err error) {
	p, err = newPreview(place, from, plan.Request{Profile: agent.Name(), Args: args, AsAgent: true})
	if err != nil || p.draft.Kind.IsAgent() {
		return p, "", err
	}
	p.Invocation = agent.ParseArgs(args)
	if fault, fix := p.draft.PlainProgramWarning(); fault != "" {
		note = fault + "; " + fix
	}
	return p, note, nil
}

func newPreview(place home.Place, from api.Origin, request plan.Request) (Preview, error) {
	request.Dir, request.Environ = from.Dir, from.Environ
	config, err := settings.Load(place.Settings)
	if err != nil {
		return Preview{}, err
	}
	draft, err := plan.New(config, request)
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{draft.Invocation(), config.Warnings, "", place.Home, from, config, draft}
	return preview.On(draft.Profile.Host), nil
}

// On returns the launch on that host, or with "" as it is.
func (p Preview) On(host string) Preview {
	p.Host = machine.HostOf(cmp.Or(host, p.Host))
	return p
}

// Direct returns the run that gets the scrub and nothing else: no pane, no
// token, no tools, and the arguments as they were given. Its warnings replace the preview's.
func (p *Preview) Direct() (path string, argv []string, environ launchspec.Environ, err error) {
	if p.Host != "" {
		return "", nil, nil, fmt.Errorf(`this run would get no pane, and only panes go to the host %s; `+
			`run it there yourself, or here with "berth run --host local PROFILE -- ARGS"`, p.Host)
	}
	launch := sidecar.Render(p.draft.Spec(), p.home, "", "", p.draft.Environ)
	p.Warnings = plan.TrustWarnings("", launch.Untrusted)
	path, err = sidecar.FindProgram(p.draft.Spec(), p.draft.Environ)
	environ = sidecar.MarkProgram(p.draft.Kind, path, launch.Env)
	return path, append([]string{p.draft.Command}, p.draft.AllArgs()...), environ, err
}

// InPane returns the spec that a pane would get, and its rendering, with
// placeholders for the ids. Neither holds JSON that the person gave inline.
func (p *Preview) InPane() (launchspec.Spec, launchspec.Launch, error) {
	binary, err := p.home.Binary()
	if err != nil {
		return nil, launchspec.Launch{}, err
	}
	draft := p.draft
	if p.Host != "" {
		p.Warnings = append(p.Warnings,
			fmt.Sprintf("it runs on the host %s, whose paths and variables are not shown", p.Host))
		p.home, p.from.Environ, p.config.MCP = "/HOST", nil, p.config.MCP.Fixed()
		binary, draft.Dir, draft.Environ = p.home.Path("berth"), "FOLDER", draft.Profile.Set
	}
	draft.Pane = &launchspec.PaneContext{TabID: "TAB", PaneID: "PANE"}
	draft.Conversation.ID = "CONVERSATION"
	err = draft.AddTools(p.config.MCP, binary, p.from.Environ)
	if err == nil && draft.MCP != nil {
		err = draft.MCP.Check()
	}
	if err != nil {
		draft.MCP = nil
		p.Warnings = append(p.Warnings, fmt.Sprintf("it would start without berth's tools: %v", err))
	}
	if err := draft.CheckServices(p.config); err != nil {
		return nil, launchspec.Launch{}, err
	}
	p.Warnings = append(p.Warnings, draft.AddServices(binary)...)
	if p.Host == "" {
		p.Warnings = append(p.Warnings, plan.Warnings(draft.Duplicates(p.config))...)
	}
	if described, ok := draft.Spec().(launchspec.DescribedLaunchSpec); ok {
		if err := described.Check(draft.Environ); err != nil {
			return nil, launchspec.Launch{}, err
		}
	}
	launch := sidecar.Render(draft.Spec(), p.home, binary, draft.Pane.PaneID, draft.Environ)
	p.Warnings = slices.Concat(p.Warnings, plan.TrustWarnings("", launch.Untrusted),
		plan.ProxyWarnings(launch.ProxyPasswords))
	if p.InlineJSON {
		draft.ProfileArgs, draft.Args = nil, launch.RelaunchArgs
	}
	return draft.Spec(), launch.Launch, nil
}

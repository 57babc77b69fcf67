package supervisor

import (
	"fmt"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/settings"
)

// A Launcher is the command that would launch something.
type Launcher struct {
	Environ launchspec.Environ
	Dir     string
}

// A Preview is a launch that has been worked out from the settings, and not made.
type Preview struct {
	// Invocation tells what the arguments ask for.
	launchspec.Invocation
	// Warnings are those that the launch would give.
	Warnings []string

	home   home.Home
	from   Launcher
	config settings.Settings
	draft  plan.Draft
}

// NewPreview reads the settings, and works out a launch of that profile.
func NewPreview(place home.Place, from Launcher, profile string, args []string) (Preview, error) {
	config, err := settings.Load(place.Settings)
	if err != nil {
		return Preview{}, err
	}
	draft, err := plan.New(config, plan.Request{Profile: profile, Args: args, Dir: from.Dir, Environ: from.Environ})
	if err != nil {
		return Preview{}, err
	}
	return Preview{draft.Invocation(), config.Warnings, place.Home, from, config, draft}, nil
}

// Direct returns the run that gets the scrub and nothing else: no pane, no
// token, no tools, and the arguments as they were given.
func (p Preview) Direct() (path string, argv []string, environ launchspec.Environ, err error) {
	launch := sidecar.Render(p.draft.Spec(), p.home, "", "", p.from.Environ)
	path, err = sidecar.LookPath(p.draft.Command, p.from.Environ, p.from.Dir)
	return path, append([]string{p.draft.Command}, p.draft.AllArgs()...), launch.Env, err
}

// InPane returns the spec that a pane would get, and its rendering, with
// placeholders for the ids. Neither holds JSON that the person gave inline.
func (p *Preview) InPane() (launchspec.Spec, launchspec.Launch, error) {
	binary, err := p.home.Binary()
	if err != nil {
		return nil, launchspec.Launch{}, err
	}
	draft := p.draft
	draft.Pane = &launchspec.PaneContext{TabID: "TAB", PaneID: "PANE"}
	draft.Conversation.ID = "CONVERSATION"
	if err = draft.AddTools(p.config.MCP, binary, p.from.Environ); err == nil && draft.MCP != nil {
		err = draft.MCP.Check()
	}
	if err != nil {
		draft.MCP = nil
		p.Warnings = append(p.Warnings, fmt.Sprintf("it would start without berth's tools: %v", err))
	}
	launch := sidecar.Render(draft.Spec(), p.home, binary, draft.Pane.PaneID, p.from.Environ)
	if p.InlineJSON {
		draft.ProfileArgs, draft.Args = nil, launch.Kept
	}
	return draft.Spec(), launch, nil
}

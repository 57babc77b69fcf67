package gemini

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/fspath"
)

// chooseHome opens the overlay that a launch names, if Gemini is to have berth's extension.
// Otherwise it gives the launch the person's own home, and returns nil.
func chooseHome(launch *launchspec.Launch, environ launchspec.Environ, extended bool) (*overlay, error) {
	const variable, trusted = "GEMINI_CLI_HOME", "GEMINI_CLI_TRUSTED_FOLDERS_PATH"
	home := fspath.From(launch.Dir, launchspec.Gemini{}.Home(environ))
	if !extended {
		launch.Env = launch.Env.With(variable, home) // Links would lead out of a sandbox.
		return nil, nil
	}
	// Gemini adds to this file under a lock, which works only if all panes use the same path.
	if launch.Env.Get(trusted) == "" {
		launch.Env = launch.Env.With(trusted, filepath.Join(home, ".gemini", "trustedFolders.json"))
	}
	return openOverlay(launch.Env.Get(variable), home)
}

// beforeACP is [agent.Agent.BeforeACP].
func beforeACP(request agent.Request, launch *launchspec.Launch) (agent.Upkeep, error) {
	s, id := storeOf(request.Dir, request.Environ), request.Conversation.ID
	k, err := s.keep(id)
	if err != nil {
		return agent.Upkeep{}, err
	}
	o, err := chooseACPHome(request, launch)
	if err != nil {
		k.stop()
		return agent.Upkeep{}, err
	}
	k.stopLater() // The conversation is loaded at once.
	return agent.Upkeep{Output: o.syncSoon, Exited: func() {
		k.stop()
		s.removeStubs(id)
		_ = o.close() // The pane calls RecoverFiles for what is left, and reports any failure.
	}}, nil
}

// chooseACPHome is [chooseHome] for the ACP lane. Gemini gives up a call to a server of the session after ten
// minutes, so it gets the servers from berth's extension wherever it can. It must not get both, since
// the session's would win.
func chooseACPHome(request agent.Request, launch *launchspec.Launch) (*overlay, error) {
	if len(launch.Session.Servers) == 0 {
		return nil, nil
	}
	// In an extension, Gemini would expand a variable onto the server's command line.
	namesVariable := func(server launchspec.SessionServer) bool {
		return slices.ContainsFunc(server.Argv, regexp.MustCompile(configfile.ShellVariable).MatchString)
	}
	config := readSettings(launchspec.GeminiLaunchSpec(request.Plan), request.Environ)
	extended := config.extensionOff() == "" && !slices.ContainsFunc(launch.Session.Servers, namesVariable)
	o, err := chooseHome(launch, request.Environ, extended)
	if o != nil {
		launch.Session.ConfiguredAgent = "gemini-cli"
	}
	return o, err
}

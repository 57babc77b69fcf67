package supervisor

import (
	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
)

// A Program is what a profile runs.
type Program struct {
	Kind launchspec.Kind
	Lane launchspec.Lane
	// Path is where a launch finds the profile's command, and Args are the profile's.
	Path string
	Args []string
	// Environ is the launcher's, with the profile's variables and before the scrub.
	Environ launchspec.Environ
	// DescribedIn is the person's own file, if one describes the kind.
	DescribedIn string
}

// Program finds the launch's program on this machine. With an error, only the path is missing.
func (p Preview) Program() (Program, error) {
	path, err := sidecar.FindProgram(p.draft.Spec(), p.draft.Environ)
	own := p.config.OwnAgents[p.draft.Kind.Name()]
	return Program{p.draft.Kind, p.draft.Lane, path, p.draft.ProfileArgs, p.draft.Environ, own.Path}, err
}

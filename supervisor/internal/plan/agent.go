package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/internal/settings"
)

// agentDraft drafts the launch of an agent in a lane. If that takes the twin of
// the profile's kind, the profile keeps its say in all but the command line.
func agentDraft(s settings.Settings, request Request, profile settings.Profile, own launchspec.Kind, lane launchspec.Lane) (Draft, error) {
	kind, ok := launchspec.KindFor(own, lane)
	if !ok {
		return Draft{}, fmt.Errorf("the profile %s has no %s lane; it runs in the %s lane", request.Profile, lane, own.Traits().Lanes[0])
	}
	draft := Draft{Kind: kind, Profile: profile, Lent: s.ServicesOf(request.Profile), name: request.Profile}
	draft.Lane, draft.Dir, draft.Env = lane, request.Dir, s.Policy(profile)
	if kind == own {
		draft.Command, draft.ProfileArgs, draft.Args = profile.Command, profile.Args, request.Args
	} else {
		draft.Unused = slices.Concat(profile.Args, request.Args)
	}
	// An agent is installed in one place, so its other profiles find it there too.
	if builtIn := s.Profiles[kind.Name()]; builtIn != nil && builtIn.BuiltIn {
		draft.Command = cmp.Or(draft.Command, builtIn.Command)
	}
	if draft.Command = cmp.Or(draft.Command, kind.Traits().Command); draft.Command == "" {
		return Draft{}, fmt.Errorf(`the profile %s names no agent; run "berth config set profiles.%[1]s.command COMMAND"`, request.Profile)
	}
	return draft, nil
}

// RunsStockAgent reports whether the program is that of a built-in profile. Any pane
// may open that with its provider's key, and with whatever arguments.
func (d Draft) RunsStockAgent() bool {
	own := d.Profile
	return d.Kind.IsAgent() && (own.BuiltIn || own.Command == "" || d.Command == d.Kind.Traits().Command)
}

// Demotion says how to mend a profile that has an agent's name, and whose command
// has made it a plain program. For any other it is empty.
func (d Draft) Demotion() (fault, fix string) {
	kind, err := launchspec.KindNamed(d.name)
	if err != nil || !kind.IsAgent() || kind.Traits().Lanes[0] != launchspec.LaneTerminal || !d.Profile.Guessed || d.Profile.Kind != (launchspec.Command{}).Name() {
		return "", ""
	}
	return fmt.Sprintf("the profile %s runs %s as a plain program, with no tools, states or provider's key", d.name, d.Command),
		fmt.Sprintf(`if that takes the arguments of %s, run "berth config set profiles.%[1]s.kind %[1]s"; the kind "command" ends this note`, d.name)
}

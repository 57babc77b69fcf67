package access

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// A Permission is what a route asks of its caller.
type Permission int

const (
	// Anyone with a valid token may list panes, and open panes of their own.
	Anyone Permission = iota
	// See is like Anyone, except that a caller on a host needs Reach.
	See
	// Reach takes a grant that covers the pane.
	Reach
	// Type is Reach, and also keeps keys away from an agent that asks a question.
	Type
	// Prompt is Reach, and also keeps an agent from prompting itself.
	Prompt
	// Attach is Reach, and also keeps agents away from a terminal, where no key is checked.
	Attach
	// EditFiles is Reach, and also keeps an agent from writing files past its own permission questions.
	EditFiles
	// Manage takes the grant of that name.
	Manage
	// PersonOnly refuses every pane.
	PersonOnly
)

func deny(format string, args ...any) error { return api.Errorf(api.Denied, format, args...) }

// Permit checks a call. target is the zero record for a call that names no pane.
func (c Caller) Permit(table *panes.Table, needs Permission, target records.Record) error {
	grant := c.Launch.Grant
	switch {
	case c.IsPerson(), needs == Anyone, needs == See && c.Sees(target), needs == Manage && c.manages():
		return nil
	case needs == PersonOnly:
		return deny("only the person may do that, from outside any pane or in the agent's own terminal")
	case needs == Manage:
		return deny("pane %s has the grant %q; do it from outside any pane", c.Pane, grant)
	case !c.Reaches(target) && target.Foreign:
		return deny("it is one of the person's own %s panes, which the grant %q only lists",
			target.Shown.Layout, grant)
	case !c.Reaches(target) && !c.MaySpeakFor(target):
		return deny("pane %s has the grant %q, which covers nothing beyond the host %s", c.Pane, grant, c.Host)
	case !c.Reaches(target):
		return deny("pane %s has the grant %q, which covers only its own tab and the panes that it opened",
			c.Pane, grant)
	case needs == Type && showsQuestion(table.Live(), target, panes.Deepest):
		return deny("an agent there is waiting for an answer, which only the person may give")
	// An agent takes a prompt itself, but a plain program may pass it on as keys.
	case needs == Prompt && !target.IsAgent() && showsInnerQuestion(table.Live(), target, panes.Deepest):
		return deny("an agent there is waiting for an answer, which only the person may give")
	case needs == Prompt && target.Pane == c.Pane:
		return deny("that is the caller's own pane; name another")
	case needs == EditFiles && c.IsAgent():
		return deny("an agent cannot change files this way; it has its own tools for that")
	case needs == Attach && c.IsAgent():
		return deny("an agent cannot attach; it can capture and send")
	case needs == Attach && (target.Pane == c.Pane || slices.Contains(c.Status.ShownIn, target.Pane)):
		return deny("this command runs inside that pane")
	}
	return nil
}

// Reaches reports whether the caller's grant covers a pane.
func (c Caller) Reaches(target records.Record) bool {
	isItsOwn := target.Tab == c.Tab || target.OpenedBy == c.Pane
	return c.manages() || isItsOwn && !target.Foreign && c.MaySpeakFor(target)
}

// Sees reports whether the caller may know of a pane. A host is told only of what its grant covers.
func (c Caller) Sees(target records.Record) bool { return !c.IsGuest() || c.Reaches(target) }

// showsQuestion reports whether keys sent to a pane would reach a blocked agent:
// its own, or one that is attached inside it.
func showsQuestion(live []records.Record, target records.Record, depth int) bool {
	return target.Status.State == sidecar.Blocked || showsInnerQuestion(live, target, depth)
}

func showsInnerQuestion(live []records.Record, target records.Record, depth int) bool {
	return depth > 0 && slices.ContainsFunc(live, func(inner records.Record) bool {
		return slices.Contains(inner.Status.ShownIn, target.Pane) && showsQuestion(live, inner, depth-1)
	})
}

// WhilePermitted returns a context that ends when the caller's token does, or when
// the target, if there is one, leaves its reach. A client that calls again is then told why.
func (c Caller) WhilePermitted(
	ctx context.Context, table *panes.Table, target records.Record,
) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	pane, token := c.Pane, c.Launch.TokenHash
	check := func(before, after records.Record) {
		if before.Pane == pane {
			c.Record = after
		}
		if after.Pane == target.Pane && after.Pane != "" {
			target = after
		}
		if !c.Live() || c.Launch.TokenHash != token || target.Pane != "" && !c.Reaches(target) {
			cancel()
		}
	}
	stopListening := table.Listen(func(all []records.Record) {
		var now records.Record // The token may have ended since it was checked.
		if i := slices.IndexFunc(all, func(r records.Record) bool { return r.Pane == pane }); i >= 0 {
			now = all[i]
		}
		check(c.Record, now)
	}, check)
	return ctx, func() {
		stopListening()
		cancel()
	}
}

// The checks below keep a pane from launching one that may do more than it may itself.

// MayOpenOn checks the opening of a pane on another machine. A shell on this
// machine may do so, since whoever types there could run the host's command too.
func (c Caller) MayOpenOn(host string) error {
	if c.manages() || !c.IsGuest() && !c.IsAgent() {
		return nil
	}
	return deny("pane %s has the grant %q, which opens no pane on %s", c.Pane, c.Launch.Grant, machine.Describe(host))
}

// MayResumeAny refuses an agent the conversations that no pane within its reach has. In a pane that it
// had opened, it could read them.
func (c Caller) MayResumeAny() error {
	if c.manages() || !c.IsAgent() {
		return nil
	}
	return deny(`pane %s has the grant %q, so it can go on only with a conversation of a pane that this covers, `+
		`with "berth resume CONVERSATION"`, c.Pane, c.Launch.Grant)
}

// MayUseProfile keeps a host from learning the arguments or variables of a profile that was
// not meant for it, by launching that profile. They may hold secrets.
func (c Caller) MayUseProfile(config settings.Settings, name string) error {
	profile := config.Profiles[name]
	if !c.IsGuest() || c.manages() || name == c.Profile || profile == nil ||
		len(profile.Args)+len(profile.Set) == 0 || profile.Host == c.Host {
		return nil
	}
	return deny("the profile has arguments or variables, and is neither that of pane %s nor one for the host %s",
		c.Pane, c.Host)
}

// MayUseService reports whether a pane was launched with a service, and the settings still give it that.
func (c Caller) MayUseService(config settings.Settings, service string) bool {
	return slices.Contains(c.Launch.Services, service) && slices.Contains(config.ServicesOf(c.Profile), service)
}

// Confine keeps a launch within the caller's own grant, environment and services.
func (c Caller) Confine(draft *plan.Draft, config settings.Settings) error {
	switch asked := draft.Profile.Env.Mode; {
	case c.IsPerson():
		passProviderKeys(draft) // The pane may be one that another has opened, for another agent.
		return draft.CheckServices(config)
	case c.Depth >= panes.Deepest:
		return deny("panes have opened panes %d levels deep, which is the limit", panes.Deepest)
	case draft.Profile.Grant == api.GrantManage && !c.manages():
		return deny("the profile has the grant %q, which is wider than that of pane %s", draft.Profile.Grant, c.Pane)
	case asked != "" && asked.LooserThan(c.Launch.EnvMode):
		return deny("the profile has the environment mode %q, which is looser than that of pane %s", asked, c.Pane)
	}
	if draft.Env.Mode.LooserThan(c.Launch.EnvMode) {
		draft.Env.Mode = c.Launch.EnvMode
	}
	passProviderKeys(draft)
	return cmp.Or(c.confineVariables(draft), c.confineServices(draft, config))
}

// providerKeys returns globs for the provider's variables, if the program is a built-in agent.
func providerKeys(draft *plan.Draft) []string {
	if !draft.RunsBuiltInAgent() {
		return nil
	}
	return draft.Kind.Needs(draft.Environ)
}

// passProviderKeys gives an agent its provider's key even if the pane that opened it did not get that.
func passProviderKeys(draft *plan.Draft) {
	keys := providerKeys(draft)
	draft.Env.OwnKeys = draft.RunsBuiltInAgent()
	draft.Env.Denied = slices.DeleteFunc(slices.Clone(draft.Env.Denied), func(name string) bool {
		return launchspec.Matches(keys, name)
	})
}

// confineVariables keeps an agent from reaching, through another profile, a credential other than a provider's key.
func (c Caller) confineVariables(draft *plan.Draft) error {
	if c.manages() || !c.IsAgent() || draft.Name == c.Profile {
		return nil
	}
	credentials := launchspec.EnvPolicy{}.Scrub(nil, draft.Profile.Set, providerKeys(draft)).Withheld
	if len(credentials) > 0 {
		return deny("the profile sets the credential %s, which pane %s has not; launch it from outside that pane",
			credentials[0], c.Pane)
	}
	return nil
}

func (c Caller) confineServices(draft *plan.Draft, config settings.Settings) error {
	if err := draft.CheckServices(config); err != nil {
		return err
	}
	isBeyond := func(name string) bool {
		return !slices.Contains(config.ServicesOf(""), name) && !c.MayUseService(config, name)
	}
	if i := slices.IndexFunc(draft.AllowedServices, isBeyond); i >= 0 && draft.Kind.IsAgent() {
		return deny("the profile has the service %s, which pane %s has not; "+
			"launch it from outside any pane, or give that pane's profile the service too",
			draft.AllowedServices[i], c.Pane)
	}
	draft.AllowedServices = slices.DeleteFunc(draft.AllowedServices, isBeyond)
	return nil
}

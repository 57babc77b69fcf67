package server

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// This file is the one place that says who may do what.

// deepest is how far panes may open panes.
const deepest = 8

// A caller is the pane whose token came with a call. The zero value is the person.
type caller struct{ records.Record }

func (c caller) isPerson() bool { return c.Pane == "" }

func mintToken() (token launchspec.Token, hash string) {
	token = launchspec.Token(rand.Text())
	return token, hashOf(string(token))
}

func hashOf(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// identify finds the caller. A token that names no pane is refused, and never
// taken for the person. Nor is anything from a host, where a token is good only
// for a pane of that host.
func (s *server) identify(request *http.Request) (caller, error) {
	header, given := request.Header["Authorization"]
	host := request.Header.Get(hosts.Header)
	switch {
	case !given && host == "":
		return caller{}, nil
	case !given, header[0] == "" && host != "":
		return caller{}, api.Errorf(api.Denied, "a call from the host %s needs the token of a pane there", host)
	}
	hash := hashOf(strings.TrimPrefix(header[0], "Bearer "))
	if found := s.panes.where(func(r *records.Record) bool { return r.Launch.TokenHash == hash && r.Host == host && r.Live() }); len(found) > 0 {
		return caller{found[0]}, nil
	}
	return caller{}, api.Errorf(api.Denied, "the token in %s is stale: its pane has exited or was launched again", launchspec.EnvToken)
}

// whilePermitted returns a context that ends with the caller's token, or once the target, if
// there is one, is beyond its reach. A client that calls again is then told why.
func (s *server) whilePermitted(ctx context.Context, c caller, target records.Record) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	pane, token := c.Pane, c.Launch.TokenHash
	look := func(before, after records.Record) {
		if before.Pane == pane {
			c.Record = after
		}
		if after.Pane == target.Pane && after.Pane != "" {
			target = after
		}
		if !c.Live() || c.Launch.TokenHash != token || target.Pane != "" && !c.reaches(target) {
			cancel()
		}
	}
	stopListening := s.panes.listen(func() {
		var now records.Record // The token may have ended since it was checked.
		if e := s.panes.entries[pane]; e != nil {
			now = e.record
		}
		look(c.Record, now)
	}, look)
	return ctx, func() {
		stopListening()
		cancel()
	}
}

// A permission is what a route asks of its caller.
type permission int

const (
	// anyone with a valid token may list, and open panes of their own.
	anyone permission = iota
	// seeing is like anyone, but takes reach of a pane on a host.
	seeing
	// reach takes a grant that covers the pane.
	reach
	// typing also keeps keys away from an agent that is blocked.
	typing
	// prompting also keeps an agent from prompting itself.
	prompting
	// attaching also keeps agents away from a terminal, where no key is checked.
	attaching
	managing
	personOnly
)

// permit checks a call. target is the zero record for a route without a pane.
func (s *server) permit(c caller, needs permission, target records.Record) error {
	deny := func(format string, args ...any) error { return api.Errorf(api.Denied, format, args...) }
	switch {
	case c.isPerson(), needs == anyone, needs == seeing && c.sees(target):
		return nil
	case needs == personOnly:
		return deny("only the person may do that, from outside any pane or in the agent's own terminal")
	case needs == managing && c.Launch.Grant != api.GrantManage:
		return deny("pane %s has the grant %q; do it from outside any pane", c.Pane, c.Launch.Grant)
	case needs == managing:
		return nil
	case isForeign(target) && !c.reaches(target):
		return deny("it is one of the person's own tmux panes, which the grant %q only lists", c.Launch.Grant)
	case !c.reaches(target) && c.Host != "" && c.Host != target.Host:
		return deny("pane %s has the grant %q, which covers nothing beyond the host %s", c.Pane, c.Launch.Grant, c.Host)
	case !c.reaches(target):
		return deny("pane %s has the grant %q, which covers only its own tab and the panes that it opened", c.Pane, c.Launch.Grant)
	case needs == typing && s.showsBlocked(target, deepest):
		return deny("an agent there is waiting for an answer, which only the person may give")
	case needs == prompting && target.Pane == c.Pane:
		return deny("that is the caller's own pane; name another")
	case needs == attaching && c.IsAgent():
		return deny("an agent cannot attach; it can capture and send")
	case needs == attaching && (target.Pane == c.Pane || slices.Contains(c.Status.ShownIn, target.Pane)):
		return deny("this command runs inside that pane")
	}
	return nil
}

func (c caller) reaches(target records.Record) bool {
	if c.isPerson() || c.Launch.Grant == api.GrantManage {
		return true
	}
	return !isForeign(target) && (c.Host == "" || c.Host == target.Host) && (target.Tab == c.Tab || target.OpenedBy == c.Pane)
}

// sees reports whether the caller may know of a pane. A host is told only of what its grant covers.
func (c caller) sees(target records.Record) bool { return c.Host == "" || c.reaches(target) }

// mayCross checks the opening of a pane on another machine. A shell on this one
// may, since whoever types there could run the host's command too.
func (c caller) mayCross(host string) error {
	if c.Launch.Grant == api.GrantManage || c.Host == "" && !c.IsAgent() {
		return nil
	}
	return api.Errorf(api.Denied, "pane %s has the grant %q, which opens no pane on %s", c.Pane, c.Launch.Grant, machineName(host))
}

// mayRead keeps a host from fetching the arguments of a profile that was not
// meant for it, by launching that. They may hold secrets.
func (c caller) mayRead(config settings.Settings, name string) error {
	profile := config.Profiles[name]
	if c.Host == "" || c.Launch.Grant == api.GrantManage || profile == nil || len(profile.Args) == 0 || profile.Host == c.Host || name == c.Profile {
		return nil
	}
	return api.Errorf(api.Denied, "the profile has arguments, and is neither that of pane %s nor one for the host %s", c.Pane, c.Host)
}

// showsBlocked reports whether keys sent to a pane would reach a blocked agent:
// its own, or one that is attached inside it.
func (s *server) showsBlocked(target records.Record, depth int) bool {
	return target.Status.State == sidecar.Blocked || depth > 0 && slices.ContainsFunc(s.panes.live(), func(inner records.Record) bool {
		return slices.Contains(inner.Status.ShownIn, target.Pane) && s.showsBlocked(inner, depth-1)
	})
}

// confine keeps a launch within the caller's own grant and environment.
func (c caller) confine(draft *plan.Draft, environ launchspec.Environ) error {
	switch asked := draft.Profile.Env.Mode; {
	case c.isPerson():
		return nil
	case c.Depth >= deepest:
		return api.Errorf(api.Denied, "panes have opened panes %d levels deep, which is the limit", deepest)
	case draft.Profile.Grant == api.GrantManage && c.Launch.Grant != api.GrantManage:
		return api.Errorf(api.Denied, "the profile has the grant %q, which is wider than that of pane %s", draft.Profile.Grant, c.Pane)
	case asked != "" && asked.LooserThan(c.Launch.EnvMode):
		return api.Errorf(api.Denied, "the profile has the environment mode %q, which is looser than that of pane %s", asked, c.Pane)
	}
	if draft.Env.Mode.LooserThan(c.Launch.EnvMode) {
		draft.Env.Mode = c.Launch.EnvMode
	}
	providers := draft.Kind.Needs(environ)
	draft.Env.OwnKeys = draft.RunsStockAgent()
	draft.Env.Denied = slices.DeleteFunc(slices.Clone(draft.Env.Denied), func(name string) bool {
		return draft.Env.OwnKeys && launchspec.Matches(providers, name)
	})
	return nil
}

// Package access is the one place that says who is calling, and what they may do.
package access

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
)

// A Caller is the pane whose token came with a call.
type Caller struct{ records.Record }

// Person is the caller of a command from outside any pane, who may do anything.
var Person Caller

// IsPerson reports whether the call came from outside any pane.
func (c Caller) IsPerson() bool { return c.Pane == "" }

// IsGuest reports whether the call came from a host, which is trusted less than this machine.
func (c Caller) IsGuest() bool { return c.Host != "" }

func (c Caller) manages() bool { return c.IsPerson() || c.Launch.Grant == api.GrantManage }

// NewToken returns a launch's token, and the hash that its record keeps.
func NewToken() (token launchspec.Token, hash string) {
	token = launchspec.Token(rand.Text())
	return token, hashOf(string(token))
}

// NoToken is the token of a command that a pane has had run outside any pane. Every call with it is refused.
const NoToken launchspec.Token = "none"

func hashOf(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Identify finds the caller by a request's headers. A token that names no pane is
// refused, and never taken for the person. So is a call from a host without the
// token of a pane on that host.
func Identify(table *panes.Table, headers http.Header) (Caller, error) {
	authorization, given := headers["Authorization"]
	host := headers.Get(hosts.Header)
	switch {
	case !given && host == "":
		return Person, nil
	case !given, authorization[0] == "" && host != "":
		return Caller{}, deny("a call from the host %s needs the token of a pane there", host)
	case authorization[0] == "Bearer "+string(NoToken):
		return Caller{}, deny("this command was run for a pane, and has no grant; call berth from the pane itself")
	}
	hash := hashOf(strings.TrimPrefix(authorization[0], "Bearer "))
	found := table.Where(func(r *records.Record) bool {
		return r.Launch.TokenHash == hash && r.Host == host && r.Live()
	})
	if len(found) == 0 {
		return Caller{}, deny("the token in %s is stale: its pane has exited or was launched again",
			launchspec.EnvToken)
	}
	return Caller{found[0]}, nil
}

// InCurrentTab returns the caller in the tab that it has now. The person may have moved its pane.
func (c Caller) InCurrentTab(table *panes.Table) Caller {
	if now, ok := table.Get(c.Pane); ok {
		c.Tab = now.Tab
	}
	return c
}

// Find returns the pane with that id or name, or with none the caller's own. A name
// that no live pane has means the pane that had it last.
func (c Caller) Find(table *panes.Table, name string) (records.Record, error) {
	if name == api.OwnPane || name == "" {
		if c.IsPerson() {
			return records.Record{}, api.Errorf(api.Invalid, "name a pane: %s", c.Choices(table))
		}
		name = c.Pane
	}
	if named := table.Where(func(r *records.Record) bool { return r.Pane == name || r.Name == name }); len(named) > 0 {
		return panes.Latest(named), nil
	}
	missing := api.Errorf(api.NotFound, "there is no pane %q: %s", name, c.Choices(table))
	return records.Record{}, cmp.Or(table.Unread(name), missing)
}

// Choices lists, for an error, the running panes that the caller may know of.
func (c Caller) Choices(table *panes.Table) string {
	const mostChoices = 10
	var labels []string
	for _, record := range table.Live() {
		if c.Sees(record) {
			labels = append(labels, fmt.Sprintf("%s (%s)", record.Pane, record.Label()))
		}
	}
	if len(labels) == 0 {
		return `none is running; "berth ls --all" lists the exited ones`
	}
	if more := len(labels) - mostChoices; more > 0 {
		labels = append(labels[:mostChoices], fmt.Sprintf("and %d more", more))
	}
	return "the running ones are " + strings.Join(labels, ", ") + `; "berth ls --all" lists every pane`
}

// Package bridge lends an agent a remote MCP service. The [Session] with the service lasts as long as the launch and
// the login, and the agent reaches it for one turn at a time, through a [Bridge].
//
// The supervisor holds the real credential. The agent runs a shim, which knows only the turn's temporary one.
package bridge

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/rpc"
	"github.com/berth/berth/supervisor/internal/settings"
	"github.com/berth/berth/supervisor/internal/signin"
)

// ErrWithdrawn occurs when the settings no longer give a pane a service.
var ErrWithdrawn = errors.New("the settings no longer give it to this agent")

// A Borrower is the pane that a service is lent to. The credential commands run in its environment and folder.
type Borrower struct {
	Home    home.Home
	Environ launchspec.Environ
	Dir     string
	// Server reads a service's settings afresh.
	Server func(name string) (settings.Server, error)
}

// A pass is what the settings and the person's login said at one moment.
type pass struct {
	source signin.Source
	login  signin.Login
}

func (b Borrower) source(name string) (signin.Source, error) {
	server, err := b.Server(name)
	return signin.Source{Server: server, Home: b.Home, Environ: b.Environ, Dir: b.Dir}, err
}

func passFrom(ctx context.Context, source signin.Source) (pass, error) {
	login, err := source.Login(ctx)
	return pass{source, login}, err
}

// A Report describes a service as a turn would find it.
type Report struct {
	URL *url.URL
	// SignedIn is unset for a service that answers without a credential.
	SignedIn bool
	Tools    int
	// Offers names what it has besides tools.
	Offers []string
	// Variables names the borrower's environment variables that hold the credential.
	Variables []string
}

func (r Report) String() string {
	state := "reached without a sign-in"
	if r.SignedIn {
		state = "signed in"
	}
	offers := append([]string{fmt.Sprintf("%d tools", r.Tools)}, r.Offers...)
	if r.Tools == 1 {
		offers[0] = "1 tool"
	}
	return fmt.Sprintf("%s at %s, which has %s", state, credential.Origin(r.URL), strings.Join(offers, ", "))
}

// Examine signs in as a turn would. Its error is an [AwayError] if a turn would run without the service.
func (b Borrower) Examine(ctx context.Context, name string) (Report, error) {
	launch := NewLaunch(ctx, "", "", b, hclog.NewNullLogger())
	defer launch.End()
	p, catalog, err := launch.Session(name).check(ctx)
	if err != nil {
		return Report{}, explainSignIn(name, err)
	}
	report := Report{URL: p.login.URL, SignedIn: p.login.Token.Reveal() != "", Tools: len(catalog.Tools)}
	for _, offer := range []string{"prompts", "resources"} {
		if rpc.Get[rpc.Object](catalog.Capabilities, offer) != nil {
			report.Offers = append(report.Offers, offer)
		}
	}
	for _, variable := range b.Environ.Names() {
		if p.login.Token.In(b.Environ.Get(variable)) {
			report.Variables = append(report.Variables, variable)
		}
	}
	return report, nil
}

// An AwayError says that a service gives no answer that can be used. It does not stop a prompt.
type AwayError struct{ error }

// A RejectedError says that a service has turned down the credential, or the lack of one.
type RejectedError struct {
	error
	// Stranger is set if berth had no credential to give.
	Stranger bool
}

func explainSignIn(name string, err error) error {
	if errors.As(err, new(AwayError)) {
		return fmt.Errorf("the service %s is not available: %w", name, err)
	}
	return fmt.Errorf("cannot sign in to the service %s: %w", name, err)
}

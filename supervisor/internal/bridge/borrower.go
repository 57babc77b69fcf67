// Package bridge lends an agent a remote MCP service for one turn at a time.
//
// The supervisor holds the real credential and a [Bridge] for each turn. The
// agent runs a shim, which knows only that turn's temporary credential.
package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/settings"
)

// signInTimeout bounds a sign-in, including the commands that print the credential.
const signInTimeout = credential.Timeout + 5*time.Second

var (
	// ErrWithdrawn occurs when the settings no longer give a pane a service.
	ErrWithdrawn = errors.New("the settings no longer give it to this agent")
	// errChanged occurs when a turn's service is no longer the one that it began with.
	errChanged  = errors.New("its URL or the login has changed")
	errNoAnswer = errors.New("it did not answer in time")
)

// A Borrower is the pane that a service is lent to. The credential commands run in its environment and folder.
type Borrower struct {
	Environ launchspec.Environ
	Dir     string
	// Service reads a service's settings afresh.
	Service func(name string) (settings.Service, error)
}

// A login is what the settings and the person's commands said at one moment.
type login struct {
	url            *url.URL
	token, account credential.Secret
}

// digest is the same for two logins of one turn if they have the same URL and account.
func (l login) digest(turn string) string { return l.account.Digest(turn + l.url.String()) }

func (b Borrower) login(ctx context.Context, service settings.Service) (l login, err error) {
	l.url, err = credential.ParseURL(service.URL)
	if err != nil {
		return l, fmt.Errorf("url: %w", err)
	}
	command := credential.Command{Setting: "token_command", Argv: service.TokenCommand, Environ: b.Environ, Dir: b.Dir}
	if _, err := os.Stat(b.Dir); err != nil {
		command.Dir = cmp.Or(b.Environ.Get("HOME"), "/")
	}
	// The account is read last. If the person switches accounts between the two commands, the new token must
	// not be taken for the old account's.
	l.token, err = command.Token(ctx)
	l.account = l.token
	if err == nil && len(service.AccountCommand) > 0 {
		command.Setting, command.Argv = "account_command", service.AccountCommand
		l.account, err = command.Output(ctx)
	}
	return l, err
}

// signIn checks the login by listing the service's tools. If admit is set, it can reject the login before it is sent.
func (b Borrower) signIn(ctx context.Context, name string, admit func(login) error) (_ *upstream, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, signInTimeout, errNoAnswer)
	defer cancel()
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot sign in to the service %s: %w", name, err)
		}
	}()
	service, err := b.Service(name)
	if err != nil {
		return nil, err
	}
	l, err := b.login(ctx, service)
	if err == nil && admit != nil {
		err = admit(l)
	}
	if err != nil {
		return nil, err
	}
	return dial(ctx, l, b.Environ)
}

// Tools signs in, only to list a service's tools.
func (b Borrower) Tools(ctx context.Context, name string) (protocol.ServiceTools, error) {
	up, err := b.signIn(ctx, name, nil)
	if err != nil {
		return protocol.ServiceTools{}, err
	}
	go up.close()
	return up.catalog, nil
}

// A Report describes a sign-in that succeeded.
type Report struct {
	URL   *url.URL
	Tools int
	// Variables names the borrower's environment variables that hold the credential.
	Variables []string
}

// Examine signs in as a turn would.
func (b Borrower) Examine(ctx context.Context, name string) (Report, error) {
	up, err := b.signIn(ctx, name, nil)
	if err != nil {
		return Report{}, err
	}
	defer up.close()
	report := Report{URL: up.first.url, Tools: len(up.catalog.Tools)}
	for _, variable := range b.Environ.Names() {
		if up.first.token.In(b.Environ.Get(variable)) {
			report.Variables = append(report.Variables, variable)
		}
	}
	return report, nil
}

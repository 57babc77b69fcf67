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

// signInPatience bounds a sign-in, with the person's commands.
const signInPatience = credential.Patience + 5*time.Second

var (
	// ErrWithdrawn occurs when the settings no longer give a pane a service.
	ErrWithdrawn = errors.New("the settings no longer give it to this agent")
	// errChanged occurs when a turn's service is no longer the one that it began with.
	errChanged  = errors.New("its URL or the login has changed")
	errNoAnswer = errors.New("it did not answer in time")
)

// A Borrower is the pane for which the person's commands are run.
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

// digest tells, within one turn, whether two logins are the same.
func (l login) digest(turn string) string { return l.account.Digest(turn + l.url.String()) }

func (b Borrower) login(ctx context.Context, service settings.Service) (l login, err error) {
	if l.url, err = credential.ParseURL(service.URL); err != nil {
		return l, fmt.Errorf("url: %w", err)
	}
	command := credential.Command{Setting: "token_command", Argv: service.TokenCommand, Environ: b.Environ, Dir: b.Dir}
	if _, err := os.Stat(b.Dir); err != nil {
		command.Dir = cmp.Or(b.Environ.Get("HOME"), "/")
	}
	// The account is read last: after a switch between the two commands, the new
	// token must not pass for the old account's.
	l.token, err = command.Token(ctx)
	if l.account = l.token; err == nil && len(service.AccountCommand) > 0 {
		command.Setting, command.Argv = "account_command", service.AccountCommand
		l.account, err = command.Output(ctx)
	}
	return l, err
}

// signIn proves the login to a service, by listing its tools. If admit is set,
// it sees the login before the service does.
func (b Borrower) signIn(ctx context.Context, name string, admit func(login) error) (_ *upstream, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, signInPatience, errNoAnswer)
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
	return up.offer, nil
}

// A Report describes a sign-in that succeeded.
type Report struct {
	URL   *url.URL
	Tools int
	// Variables names those of the borrower's that hold the credential.
	Variables []string
}

// Examine signs in as a turn would.
func (b Borrower) Examine(ctx context.Context, name string) (Report, error) {
	up, err := b.signIn(ctx, name, nil)
	if err != nil {
		return Report{}, err
	}
	defer up.close()
	report := Report{URL: up.first.url, Tools: len(up.offer.Tools)}
	for _, variable := range b.Environ.Names() {
		if up.first.token.In(b.Environ.Get(variable)) {
			report.Variables = append(report.Variables, variable)
		}
	}
	return report, nil
}

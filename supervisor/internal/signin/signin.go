// Package signin gets the credential for a service or a files server: from the person's own command, or from the
// OAuth login that "berth login" has stored.
package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/settings"
)

var (
	// ErrAway marks the failure to reach an authorization server. The login itself may be good.
	ErrAway = errors.New("the login could not be renewed")
	// ErrExpired marks that server's refusal to renew a login.
	ErrExpired = errors.New("the login has expired")
)

// A Source is a server, and the surroundings in which its credential is fetched.
type Source struct {
	settings.Server
	Home home.Home
	// Environ and Dir are those of the person's commands. Environ also has the proxy and the certificates.
	Environ launchspec.Environ
	Dir     string
}

// A Login is the credential at one moment. Without a sign-in its secrets are empty.
type Login struct {
	URL   *url.URL
	Token credential.Secret
	// Account stays the same when the token is renewed.
	Account credential.Secret
	header  string
}

// Digest is the same for two logins if they have the same salt, URL and account.
func (l Login) Digest(salt string) string { return l.Account.Digest(salt + l.URL.String() + l.header) }

// UsesCommand reports whether the credential is the output of token_command.
func (s Source) UsesCommand() bool { return len(s.TokenCommand) > 0 }

// Login returns the current credential, and renews a stored one that is about to expire. With [ErrAway] the login
// lacks only a token that is good.
func (s Source) Login(ctx context.Context) (Login, error) { return s.Renew(ctx, credential.Secret{}) }

// Renew is like Login, and also renews a stored token that the server has rejected.
func (s Source) Renew(ctx context.Context, rejected credential.Secret) (l Login, err error) {
	l.header = s.Header
	l.URL, err = credential.ParseURL(s.URL)
	switch {
	case err != nil:
		return l, fmt.Errorf("url: %w", err)
	case !s.UsesCommand():
		l.Token, l.Account, err = s.stored(ctx, rejected)
		return l, err
	case s.Header != "":
		l.Token, err = s.command("token_command", s.TokenCommand).Line(ctx)
	default:
		l.Token, err = s.command("token_command", s.TokenCommand).Token(ctx)
	}
	// The account is read last. If the person switches accounts between the two commands, the new token must
	// not be taken for the old account's.
	l.Account = l.Token
	if err == nil && len(s.AccountCommand) > 0 {
		l.Account, err = s.command("account_command", s.AccountCommand).Output(ctx)
	}
	return l, err
}

func (s Source) command(setting string, argv []string) credential.Command {
	command := credential.Command{Setting: setting, Argv: argv, Environ: s.Environ, Dir: s.Dir}
	if _, err := os.Stat(s.Dir); err != nil {
		command.Dir = cmp.Or(s.Environ.Get("HOME"), "/")
	}
	return command
}

// Client returns an HTTP client for the server, which presents token().
func (s Source) Client(l Login, token func() credential.Secret) (*http.Client, error) {
	return credential.Client(l.URL, s.Environ, s.Header, token)
}

// WayOut says what the person can do about an answer of 401 or 403 with that header. If the server asks for more
// scopes, it notes them for the next "berth login".
func (s Source) WayOut(status int, header http.Header) string {
	if s.UsesCommand() {
		return fmt.Sprintf("renew what the token_command of [%s] prints", s.Table)
	}
	if status == http.StatusForbidden {
		if scopes := missingScopes(header); len(scopes) > 0 {
			s.wantScopes(scopes)
			return fmt.Sprintf("it needs more access, which %s asks you for", s.loginCommand())
		}
	}
	return "run " + s.loginCommand()
}

func (s Source) loginCommand() string { return fmt.Sprintf("%q", "berth login "+s.Name) }

func missingScopes(header http.Header) []string {
	challenges, _ := oauthex.ParseWWWAuthenticate(header.Values("Www-Authenticate"))
	for _, challenge := range challenges {
		if challenge.Params["error"] == "insufficient_scope" {
			return strings.Fields(challenge.Params["scope"])
		}
	}
	return nil
}

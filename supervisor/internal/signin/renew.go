package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/internal/credential"
)

const (
	// renewTimeout bounds one request to an authorization server.
	renewTimeout = 15 * time.Second
	// renewAhead is how long before its expiry a token is renewed, or a tenth of its life if that is less.
	renewAhead = time.Minute
)

// stored returns the token of the stored login, and that login's id. Both are empty if there is none.
func (s Source) stored(ctx context.Context, rejected credential.Secret) (token, id credential.Secret, err error) {
	r, g, err := s.open(ctx)
	if r != nil && g.needsRenewal(rejected) {
		// The server may have replaced the refresh token, so its answer is stored even if the caller has gone.
		var renewed *record
		var fresh grant
		var failure error
		done := wait.Go(nil, func() { renewed, fresh, failure = s.renew(context.WithoutCancel(ctx), rejected) })
		if wait.For(ctx, done) != nil {
			return token, credential.NewSecret(r.ID), fmt.Errorf("%w: %w", ErrAway, context.Cause(ctx))
		}
		switch stillGood := rejected.Reveal() != g.AccessToken && time.Now().Before(g.Expiry); {
		case !errors.Is(failure, ErrAway):
			r, g, err = renewed, fresh, failure
		case !stillGood:
			err = failure
		}
	}
	if r == nil {
		return token, id, err
	}
	return credential.NewSecret(g.AccessToken), credential.NewSecret(r.ID), err
}

func (s Source) open(ctx context.Context) (*record, grant, error) {
	r, err := s.record()
	if r == nil {
		return nil, grant{}, err
	}
	g, err := r.open(ctx)
	if err != nil {
		return nil, g, fmt.Errorf("%w, or run %s", err, s.loginCommand())
	}
	return r, g, nil
}

func (g grant) needsRenewal(rejected credential.Secret) bool {
	due := !g.RenewAt.IsZero() && time.Now().After(g.RenewAt)
	return g.RefreshToken != "" && (due || rejected.Reveal() == g.AccessToken)
}

func (g *grant) take(token *oauth2.Token) {
	g.AccessToken, g.RefreshToken = token.AccessToken, cmp.Or(token.RefreshToken, g.RefreshToken)
	g.Expiry, g.RenewAt = token.Expiry, time.Time{}
	if !g.Expiry.IsZero() {
		g.RenewAt = g.Expiry.Add(-min(renewAhead, time.Until(g.Expiry)/10))
	}
}

// renew gets a new token, unless another caller in any process has done so first.
func (s Source) renew(ctx context.Context, rejected credential.Secret) (*record, grant, error) {
	waiting, cancel := context.WithTimeout(ctx, renewTimeout)
	defer cancel()
	lock, err := s.slot().lock(waiting)
	if err != nil {
		return nil, grant{}, fmt.Errorf("%w: %w", ErrAway, err)
	}
	defer lock.Close()
	r, g, err := s.open(ctx)
	if r == nil || !g.needsRenewal(rejected) {
		return r, g, err
	}
	client, err := authClient(s.Environ)
	if err != nil {
		return nil, g, err
	}
	defer client.CloseIdleConnections()
	// Of the library's flows only this one can name the resource, which MCP demands of each request for a token.
	flow := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{
			"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}, "resource": {g.Resource},
		},
	}
	token, err := flow.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if err != nil {
		return nil, g, s.renewalFailure(g, err)
	}
	g.take(token)
	if err := r.put(ctx, g); err != nil {
		return nil, g, err
	}
	return r, g, s.slot().write(r)
}

func (s Source) renewalFailure(g grant, err error) error {
	reason := explain(err, g.AccessToken, g.RefreshToken, g.ClientSecret)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := refusal.Response.StatusCode
		if status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
			return fmt.Errorf("%w (%s); run %s", ErrExpired, reason, s.loginCommand())
		}
	}
	return fmt.Errorf("%w: %s", ErrAway, reason)
}

// explain describes a failed request to an authorization server, which may quote the secrets that it was sent.
func explain(err error, secrets ...string) string {
	text := err.Error()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		text = strings.TrimSpace(cmp.Or(refusal.ErrorCode, refusal.Response.Status) + ": " + refusal.ErrorDescription)
	}
	for _, secret := range secrets {
		text = credential.NewSecret(url.QueryEscape(secret)).Redact(credential.NewSecret(secret).Redact(text))
	}
	return credential.Printable(strings.TrimSuffix(text, ":"))
}

// authClient returns a client for authorization servers. It presents no credential by itself, and follows no
// redirect of a request whose body has one.
func authClient(environ launchspec.Environ) (*http.Client, error) {
	transport, err := credential.Transport(environ, true)
	if err != nil {
		return nil, err
	}
	const maxRedirects = 5
	checkRedirect := func(next *http.Request, before []*http.Request) error {
		if len(before) > maxRedirects || before[0].Method != http.MethodGet &&
			credential.Origin(next.URL) != credential.Origin(before[0].URL) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return &http.Client{Transport: transport, Timeout: renewTimeout, CheckRedirect: checkRedirect}, nil
}

package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/rpc"
	"github.com/berth/berth/supervisor/internal/upstream"
)

// ErrNoSignIn occurs when a server answers anybody, and has no way to sign in.
var ErrNoSignIn = errors.New("it answers without a sign-in, and offers none")

// A Person takes part in a login.
type Person struct {
	// Visit has them open the authorization server's page. It does not wait for them.
	Visit func(page string)
	// Pasted has the addresses that they copy from a browser on another machine, and Mistaken hears why one will
	// not do.
	Pasted   <-chan string
	Mistaken func(error)
}

// Saved says where a login is kept.
type Saved struct {
	// File has the tokens, which are encrypted if the keyring holds their key.
	File    string
	Keyring bool
	// KeyringFailure is set if there seemed to be a keyring, and it could not be used.
	KeyringFailure error
}

// An authorization is one run of OAuth's flow. Its fields after redirect are filled in on the way.
type authorization struct {
	Source
	redirect *redirect

	metadata metadataTap
	grant    grant
	scopes   []string
	// code is set once the person has agreed, and page once they were asked.
	code, page string
}

// Authorize signs the person in with OAuth, and stores the login in place of any earlier one.
func (s Source) Authorize(ctx context.Context, person Person) (Saved, error) {
	if s.UsesCommand() {
		return Saved{}, fmt.Errorf(`its credential comes from token_command; to sign in with a browser instead, `+
			`run "berth config unset %s.token_command"`, s.Table)
	}
	challenge, err := s.challenge(ctx)
	if err != nil {
		return Saved{}, err
	}
	a := &authorization{Source: s}
	a.redirect, err = listenForRedirect(s.RedirectURL, person)
	if err != nil {
		return Saved{}, err
	}
	defer a.redirect.close()
	err = a.run(ctx, challenge)
	switch {
	case ctx.Err() != nil:
		return Saved{}, context.Cause(ctx)
	case err == nil:
		return a.save(ctx)
	case a.page != "":
		return Saved{}, errors.New(explain(err, a.code, a.grant.ClientSecret))
	case challenge == nil:
		return Saved{}, ErrNoSignIn
	}
	return Saved{}, fmt.Errorf("it offers no sign-in that berth can begin (%s); if its makers have you register an "+
		"app, set client_id in [%s], and if they give out API keys, set token_command",
		explain(err, a.grant.ClientSecret), s.Table)
}

// challenge returns the header with which the server turns a stranger away, or nil if it does not.
func (s Source) challenge(ctx context.Context) (http.Header, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, renewTimeout, errors.New("it did not answer in time"))
	defer cancel()
	address, err := credential.ParseURL(s.URL)
	if err != nil {
		return nil, err
	}
	client, err := s.Client(Login{URL: address}, func() credential.Secret { return credential.Secret{} })
	if err != nil {
		return nil, err
	}
	defer client.CloseIdleConnections()
	conn, err := upstream.Dial(ctx, upstream.Options{URL: s.URL, HTTP: client, Peer: deaf{}}, upstream.State{})
	if err == nil {
		defer conn.Close(context.Canceled)
		_, err = conn.Tools(ctx)
	}
	if failure, ok := errors.AsType[*upstream.Error](err); ok && failure.Challenged() {
		return failure.Header, nil
	} else if ok {
		return nil, errors.New(credential.Printable(err.Error()))
	}
	return nil, nil
}

// deaf is the client of a session that is only tried.
type deaf struct{}

func (deaf) Notify(rpc.Message) {}

func (deaf) Ask(context.Context, string, rpc.Object) rpc.Answer { return rpc.Unsupported() }

func (a *authorization) run(ctx context.Context, challenge http.Header) error {
	client, err := authClient(a.Environ)
	if err != nil {
		return err
	}
	defer client.CloseIdleConnections()
	tapped := *client
	a.metadata.RoundTripper, tapped.Transport = client.Transport, &a.metadata
	config := &auth.AuthorizationCodeHandlerConfig{
		Client: &tapped, RedirectURL: a.redirect.url, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		ScopeFilter: a.chooseScopes, AuthorizationCodeFetcher: a.fetchCode, NewTokenSource: a.takeToken,
	}
	if err := a.identify(ctx, config); err != nil {
		return err
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, resourceOf(a.URL), nil)
	if err != nil {
		return err
	}
	refusal := &http.Response{StatusCode: http.StatusUnauthorized, Header: challenge, Body: http.NoBody}
	return handler.Authorize(ctx, request, refusal)
}

// resourceOf returns the name by which an authorization server knows a server. A query holds options, or a secret.
func resourceOf(address string) string {
	resource, _, _ := strings.Cut(address, "?")
	return resource
}

// identify says how berth makes itself known to the authorization server.
func (a *authorization) identify(ctx context.Context, config *auth.AuthorizationCodeHandlerConfig) error {
	switch {
	case len(a.ClientSecretCommand) > 0:
		secret, err := a.command("client_secret_command", a.ClientSecretCommand).Token(ctx)
		a.grant.ClientSecret = secret.Reveal()
		config.PreregisteredClient = &oauthex.ClientCredentials{
			ClientID: a.ClientID, ClientSecretAuth: &oauthex.ClientSecretAuth{ClientSecret: secret.Reveal()},
		}
		return err
	case a.ClientID != "": // It may also be the URL of a client metadata document.
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: a.ClientID}
	default:
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{
				ClientName: launchspec.ServerName, RedirectURIs: []string{a.redirect.url},
				TokenEndpointAuthMethod: "none", ResponseTypes: []string{"code"},
				GrantTypes: []string{"authorization_code", "refresh_token"},
			},
		}
	}
	return nil
}

// chooseScopes adds to the server's suggestion what it has asked for since the last login.
func (a *authorization) chooseScopes(suggested []string) []string {
	if len(a.Scopes) > 0 {
		suggested = a.Scopes
	}
	if last, _ := a.record(); last != nil && len(last.Wanted) > 0 {
		return union(suggested, last.Scopes, last.Wanted)
	}
	return suggested
}

func (a *authorization) fetchCode(
	ctx context.Context, args *auth.AuthorizationArgs,
) (*auth.AuthorizationResult, error) {
	page, err := credential.ParseURL(args.URL)
	if err != nil {
		return nil, errors.New("its page for signing in is no web address")
	}
	a.page, a.grant.Resource = page.String(), page.Query().Get("resource")
	answer, err := a.redirect.await(ctx, page)
	a.code = answer.Get("code")
	issuer := a.metadata.asExpected(answer.Get("iss"))
	return &auth.AuthorizationResult{Code: a.code, State: answer.Get("state"), Iss: issuer}, err
}

func (a *authorization) takeToken(
	_ context.Context, c *oauth2.Config, token *oauth2.Token,
) (oauth2.TokenSource, error) {
	a.grant.ClientID, a.grant.ClientSecret = c.ClientID, c.ClientSecret
	a.grant.TokenURL, a.grant.AuthStyle = c.Endpoint.TokenURL, c.Endpoint.AuthStyle
	a.grant.RevokeURL = a.metadata.revokeURL
	a.grant.take(token)
	granted, _ := token.Extra("scope").(string)
	a.scopes = strings.Fields(cmp.Or(granted, strings.Join(c.Scopes, " ")))
	return oauth2.StaticTokenSource(token), nil
}

func (a *authorization) save(ctx context.Context) (saved Saved, err error) {
	r := &record{Version: formatVersion, Table: a.Table, URL: digest(a.URL), ID: rand.Text(), Scopes: a.scopes}
	r.Keyring = findKeyring(a.Environ)
	if r.Keyring != nil {
		saved.KeyringFailure = r.Keyring.newKey(ctx, r.ID)
	}
	if saved.KeyringFailure != nil {
		r.Keyring = nil
	}
	saved.File, saved.Keyring = a.slot().path(), r.Keyring != nil
	if err := r.put(ctx, a.grant); err != nil {
		return saved, err
	}
	lock, err := a.slot().lock(ctx)
	if err != nil {
		return saved, err
	}
	defer lock.Close()
	last, _ := a.slot().read() // A damaged one is replaced too.
	if err := a.slot().write(r); err != nil {
		return saved, err
	}
	// The last login is not revoked, since some servers would end the new one with it.
	last.dropKey(ctx)
	return saved, nil
}

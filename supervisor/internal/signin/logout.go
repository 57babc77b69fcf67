package signin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/oauth2"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
)

// A Removed is a login that berth no longer has, and that its authorization server may still honour.
type Removed struct{ record *record }

// Has reports whether a login is stored for a table of the settings, which need not exist any more.
func Has(h home.Home, table string) bool {
	_, err := os.Stat(slot{h, table}.path())
	return err == nil
}

// Remove deletes a stored login.
func Remove(ctx context.Context, h home.Home, table string) (Removed, error) {
	s := slot{h, table}
	lock, err := s.lock(ctx)
	if err != nil {
		return Removed{}, err
	}
	defer lock.Close()
	r, _ := s.read() // A damaged one goes too.
	return Removed{r}, os.Remove(s.path())
}

// Revoke has the authorization server forget the tokens, if it offers that, and takes the key out of the keyring.
func (r Removed) Revoke(ctx context.Context, environ launchspec.Environ) error {
	if r.record == nil {
		return nil
	}
	defer r.record.dropKey(ctx)
	g, err := r.record.open(ctx)
	if err != nil || g.RevokeURL == "" {
		return err
	}
	client, err := authClient(environ)
	if err != nil {
		return err
	}
	defer client.CloseIdleConnections()
	if err := g.revoke(ctx, client); err != nil {
		return errors.New(explain(err, g.AccessToken, g.RefreshToken, g.ClientSecret))
	}
	return nil
}

// revoke follows RFC 7009, by which the access tokens end with the refresh token.
func (g grant) revoke(ctx context.Context, client *http.Client) error {
	form := url.Values{"token": {cmp.Or(g.RefreshToken, g.AccessToken)}}
	inHeader := g.ClientSecret != "" && g.AuthStyle != oauth2.AuthStyleInParams
	if !inHeader {
		form.Set("client_id", g.ClientID)
	}
	if !inHeader && g.ClientSecret != "" {
		form.Set("client_secret", g.ClientSecret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.RevokeURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if inHeader {
		request.SetBasicAuth(url.QueryEscape(g.ClientID), url.QueryEscape(g.ClientSecret))
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return errors.New("it answered " + response.Status)
	}
	return nil
}

// dropKey takes the key of a record, which may be nil, out of the keyring. A key that stays opens nothing.
func (r *record) dropKey(ctx context.Context) {
	if r != nil && r.Keyring != nil {
		_, _ = r.Keyring.run(ctx, "delete", r.ID, "")
	}
}

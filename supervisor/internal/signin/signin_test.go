package signin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/settings"
)

// storedLogin returns a source whose token is due for renewal at a server that answers with serve.
func storedLogin(t *testing.T, expiresIn time.Duration, serve http.HandlerFunc) Source {
	web := httptest.NewServer(serve)
	t.Cleanup(web.Close)
	s := Source{Home: home.Home(t.TempDir())}
	s.Server = settings.Server{Name: "notes", Table: "services.notes"}
	s.URL = "https://notes.example/mcp"
	a := &authorization{Source: s, grant: grant{
		AccessToken: "old", RefreshToken: "refresh", TokenURL: web.URL, AuthStyle: 1,
		RenewAt: time.Now().Add(-time.Second), Expiry: time.Now().Add(expiresIn),
	}}
	if _, err := a.save(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s
}

func answerWith(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, body)
}

const newToken = `{"access_token":"new","expires_in":3600}`

func TestATokenThatIsDueIsRenewedOnce(t *testing.T) {
	var renewals atomic.Int32
	s := storedLogin(t, time.Hour, func(w http.ResponseWriter, _ *http.Request) {
		renewals.Add(1)
		answerWith(w, http.StatusOK, newToken)
	})
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			if login, err := s.Login(t.Context()); login.Token.Reveal() != "new" {
				t.Errorf("got %q, %v", login.Token.Reveal(), err)
			}
		})
	}
	all.Wait()
	if _, g, _ := s.open(t.Context()); renewals.Load() != 1 || g.RefreshToken != "refresh" {
		t.Errorf("there were %d renewals, and the refresh token is %q", renewals.Load(), g.RefreshToken)
	}
}

func TestARenewalIsStoredThoughItsCallerHasGone(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	left := make(chan struct{})
	var renewals atomic.Int32
	s := storedLogin(t, -time.Second, func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.ReadAll(request.Body)
		renewals.Add(1)
		leave()
		<-left
		answerWith(w, http.StatusOK, newToken)
	})
	_, first := s.Login(ctx)
	close(left)
	login, err := s.Login(t.Context())
	if !errors.Is(first, context.Canceled) || login.Token.Reveal() != "new" || renewals.Load() != 1 {
		t.Errorf("got %v, and then %q, %v after %d renewals", first, login.Token.Reveal(), err, renewals.Load())
	}
}

func TestWhenARenewalFails(t *testing.T) {
	for _, test := range []struct {
		status    int
		expiresIn time.Duration
		want      string
	}{
		{http.StatusBadGateway, time.Hour, "<nil>"},
		{http.StatusBadGateway, -time.Second, "the login could not be renewed: no: [hidden]"},
		{http.StatusBadRequest, time.Hour, `the login has expired (no: [hidden]); run "berth login notes"`},
	} {
		s := storedLogin(t, test.expiresIn, func(w http.ResponseWriter, _ *http.Request) {
			answerWith(w, test.status, `{"error":"no","error_description":"refresh"}`)
		})
		if _, err := s.Login(t.Context()); fmt.Sprint(err) != test.want {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestALoginThatCannotBeReadNamesTheWayOut(t *testing.T) {
	for content, want := range map[string]string{"": "is damaged", `{"version":2}`: "is from a newer berth"} {
		s := storedLogin(t, time.Hour, nil)
		if err := os.WriteFile(s.slot().path(), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := s.Login(t.Context()); !strings.HasSuffix(fmt.Sprint(err), want+`; run "berth login notes"`) {
			t.Errorf("%q: got %v", content, err)
		}
		if _, err := Remove(t.Context(), s.Home, s.Table); err != nil || Has(s.Home, s.Table) {
			t.Errorf("%q stays: %v", content, err)
		}
	}
}

func TestTheStoredSampleOpens(t *testing.T) {
	s := Source{Home: "../../../fixtures/contract/testdata/stored/services/berth/state"}
	s.Table, s.URL = "services.notes", "http://127.0.0.1:47613/mcp"
	if login, err := s.Login(t.Context()); login.Token.Reveal() != "made-up-access" {
		t.Errorf("got %q, %v", login.Token.Reveal(), err)
	}
	// The key is 32 zero bytes.
	keys.known.Store("SEALEDSAMPLE", make([]byte, keySize))
	s.Table = "services.sealed"
	if login, err := s.Login(t.Context()); login.Token.Reveal() != "made-up-access" {
		t.Errorf("with a keyring: got %q, %v", login.Token.Reveal(), err)
	}
}

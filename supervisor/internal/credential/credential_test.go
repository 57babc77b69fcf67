package credential

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
)

func script(text string) Command {
	return Command{Setting: "token_command",
		Argv: []string{"sh", "-c", text}, Environ: launchspec.Environ{"PATH=/usr/bin:/bin", "KEY=s3cret"}, Dir: "/"}
}

func TestATokenIsTheFirstLine(t *testing.T) {
	for _, text := range []string{`printf $KEY`, `printf '%s\r\n' $KEY`, `printf '\357\273\277%s\n' $KEY`,
		`printf '\r\n \n %s \n\nuser: me\n' $KEY`} {
		if got, err := script(text).Token(t.Context()); err != nil || got.text != "s3cret" {
			t.Errorf("%s: got %q, %v", text, got.text, err)
		}
	}
	if got, _ := script(`printf 'You are\r\n\r\n  ann\r\n'`).Output(t.Context()); got.text != "You are\nann" {
		t.Errorf("the whole output is %q", got.text)
	}
}

func TestAFailureNamesItsCauseAndNoOutput(t *testing.T) {
	for text, want := range map[string]string{
		`echo $KEY; echo $KEY >&2; exit 3`: "exit status 3",
		`echo; echo $KEY >&2`:              "printed nothing",
		`echo Bearer $KEY`:                 "token alone",
		`yes $KEY`:                         "more than 64 KiB",
		`echo $KEY >/dev/tty`:              "failed",
	} {
		if _, err := script(text).Token(t.Context()); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := script("sleep 60").Token(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}

func TestASecretIsNeverPrinted(t *testing.T) {
	secret := Secret{"s3cret"}
	if got := fmt.Sprintf("%v %+v %#v %s %v", secret, secret, secret, secret,
		secret.RedactError(errors.New("bad s3cret"))); strings.Contains(got, "s3cret") {
		t.Error(got)
	}
}

func TestTheBearerStaysWithItsOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("another origin got a request")
	}))
	defer other.Close()
	mux := http.NewServeMux()
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization"))
	})
	mux.Handle("/near", http.RedirectHandler("/echo", http.StatusTemporaryRedirect))
	mux.Handle("/far", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	mux.Handle("/get", http.RedirectHandler("/echo", http.StatusFound))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusTemporaryRedirect))
	own := httptest.NewServer(mux)
	defer own.Close()
	address, _ := ParseURL(own.URL)
	client, err := Client(address, nil, "", func() Secret { return Secret{"s3cret"} })
	if err != nil {
		t.Fatal(err)
	}
	defer client.CloseIdleConnections()
	for path, want := range map[string]string{"/echo": "Bearer s3cret", "/near": "Bearer s3cret",
		"/far": "another origin", "/get": "drop the request", "/loop": "loop"} {
		response, err := client.Post(own.URL+path, "text/plain", strings.NewReader("note"))
		got := fmt.Sprint(err)
		if err == nil {
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			got = string(body)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestTheProxyIsThatOfThePane(t *testing.T) {
	environ := launchspec.Environ{"https_proxy=proxy.test:3128", "NO_PROXY=.inner.test, 10.0.0.0/8"}
	for address, want := range map[string]bool{
		"https://notes.test": true, "https://spinner.test": true, "http://notes.test": false,
		"https://a.inner.test": false, "https://10.1.2.3": false, "https://localhost:1": false,
	} {
		parsed, _ := ParseURL(address)
		if proxy, err := proxyFor(parsed, environ); err != nil || (proxy != nil) != want {
			t.Errorf("%s: got %v, %v", address, proxy, err)
		}
	}
}

package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/rpc"
	"github.com/berth/berth/supervisor/internal/settings"
)

const firstToken, secondToken = "made-up-token-1", "made-up-token-2"

// A fixture is a service on loopback, and a launch that borrows it as "notes".
type fixture struct {
	t        *testing.T
	borrower Borrower
	launch   *Launch
	service  settings.Server
	server   *mcp.Server
	// calls counts the calls that reached a tool, and entered gets a value when the tool "hang" starts.
	calls   atomic.Int32
	entered chan struct{}
	// failure, if set, answers the next request with its method. requests counts all that came.
	failure  atomic.Pointer[failure]
	requests atomic.Int32
}

type failure struct {
	method     string
	status     int
	retryAfter string
}

func newFixture(t *testing.T, tools ...string) *fixture {
	f := &fixture{t: t, entered: make(chan struct{}, 1)}
	f.server = mcp.NewServer(&mcp.Implementation{Name: "notes"}, &mcp.ServerOptions{PageSize: 1})
	for _, name := range tools {
		f.server.AddTool(&mcp.Tool{
			Name: name, InputSchema: json.RawMessage(`{"type":"object"}`),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: name == "read"},
		}, f.tool)
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return f.server }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		f.requests.Add(1)
		if next := f.failure.Load(); next != nil && bytes.Contains(body, []byte(next.method)) {
			f.failure.Store(nil)
			w.Header().Set("Retry-After", next.retryAfter)
			http.Error(w, "no", next.status)
			return
		}
		handler.ServeHTTP(w, request)
	}))
	t.Cleanup(web.Close)
	f.service.URL, f.service.TokenCommand = web.URL, []string{"cat", "token"}
	f.borrower = Borrower{Dir: t.TempDir(), Environ: launchspec.Environ{"PATH=/usr/bin:/bin"}, Server: f.lookUp}
	f.writeToken(firstToken)
	f.startSupervisor()
	return f
}

// startSupervisor gives the fixture the launch as another supervisor would have it.
func (f *fixture) startSupervisor() (stop func()) {
	life, stop := context.WithCancel(f.t.Context())
	f.launch = NewLaunch(life, "launch", f.borrower.Dir, f.borrower, hclog.NewNullLogger())
	f.t.Cleanup(f.launch.End)
	return stop
}

// tool answers with its arguments, the credential that it got, and its session.
func (f *fixture) tool(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	f.calls.Add(1)
	if call.Params.Name == "hang" {
		f.entered <- struct{}{}
		select {
		case <-ctx.Done():
		case <-f.t.Context().Done():
		}
	}
	text := fmt.Sprintf("%s %s in %s",
		call.Params.Arguments, call.Extra.Header.Get("Authorization"), call.Session.ID())
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
}

func (f *fixture) lookUp(name string) (settings.Server, error) {
	if name != "notes" {
		return settings.Server{}, ErrWithdrawn
	}
	return f.service, nil
}

func (f *fixture) writeToken(content string) {
	if err := os.WriteFile(filepath.Join(f.borrower.Dir, "token"), []byte(content), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) newTurn() *Turn { return f.launch.NewTurn("turn-1", 1) }

func (f *fixture) begin() (*Turn, protocol.Bridge, sidecar.SignedIn) {
	f.t.Helper()
	turn := f.newTurn()
	signedIn, err := turn.Begin(f.t.Context(), []string{"notes", "withdrawn"})
	if err != nil || len(signedIn.Terms) != 1 {
		f.t.Fatalf("the turn began with %v, %v", signedIn, err)
	}
	access, err := turn.Bridge("notes").Access()
	if err != nil {
		f.t.Fatal(err)
	}
	return turn, access, signedIn
}

func (f *fixture) request(access protocol.Bridge, tool, arguments string) *http.Request {
	body := fmt.Sprintf(`{"id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
	request, err := http.NewRequestWithContext(f.t.Context(), http.MethodPost, access.URL, strings.NewReader(body))
	if err != nil {
		f.t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+string(access.Token))
	return request
}

// call calls a tool as a shim does, and returns the answer's text.
func (f *fixture) call(access protocol.Bridge, tool, arguments string) string {
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(f.request(access, tool, arguments))
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func (f *fixture) expect(got, fragment string, calls int32) {
	f.t.Helper()
	if !strings.Contains(got, fragment) || f.calls.Load() != calls {
		f.t.Errorf("got %s after %d calls, want %q after %d", got, f.calls.Load(), fragment, calls)
	}
}

func TestACallKeepsItsArgumentsAndHidesTheCredential(t *testing.T) {
	f := newFixture(t, "read", "write", "hang")
	_, access, _ := f.begin()
	f.expect(f.call(access, "write", `{"n":12345678901234567890}`), `12345678901234567890} Bearer [hidden]`, 1)
	if catalog, err := f.launch.Session("notes").Tools(t.Context()); len(catalog.Tools) != 3 {
		t.Errorf("the three pages of tools gave %s, %v", catalog.Tools, err)
	}
}

func TestOnlyTheTurnsCredentialOpensTheBridge(t *testing.T) {
	f := newFixture(t, "read")
	turn, access, _ := f.begin()
	f.expect(f.call(protocol.Bridge{URL: access.URL, Token: firstToken}, "read", "{}"), "not the credential", 0)
	bridge := turn.Bridge("notes")
	turn.End()
	if _, err := bridge.Access(); !errors.Is(err, errTurnEnded) || turn.Bridge("notes") != nil {
		t.Errorf("after the turn: %v", err)
	}
	response := httptest.NewRecorder()
	bridge.ServeHTTP(response, f.request(access, "read", "{}"))
	f.expect(fmt.Sprint(response.Code), "401", 0)
}

func TestAWebPageIsKeptOut(t *testing.T) {
	const own = "127.0.0.1:7"
	handler := requireHost(own, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	for _, test := range []struct {
		host    string
		origins []string
		want    int
	}{
		{own, nil, http.StatusOK},
		{own, []string{"http://" + own}, http.StatusOK},
		{"page.example", nil, http.StatusForbidden},
		{own, []string{"null"}, http.StatusForbidden},
		{own, []string{"http://" + own, "http://page.example"}, http.StatusForbidden},
	} {
		request, response := httptest.NewRequest(http.MethodPost, "http://"+test.host, nil), httptest.NewRecorder()
		for _, origin := range test.origins {
			request.Header.Add("Origin", origin)
		}
		handler.ServeHTTP(response, request)
		if response.Code != test.want {
			t.Errorf("%+v: got %d", test, response.Code)
		}
	}
}

func TestAnotherLoginExpiresTheBridge(t *testing.T) {
	f := newFixture(t, "write")
	turn, access, _ := f.begin()
	f.writeToken(secondToken)
	f.expect(f.call(access, "write", "{}"), "the call was not made", 0)
	if _, err := turn.Bridge("notes").Access(); !errors.Is(err, errChanged) {
		t.Errorf("the bridge's state is %v", err)
	}
}

func TestARenewedTokenOfTheSameAccountGoesOn(t *testing.T) {
	f := newFixture(t, "write")
	f.service.AccountCommand = []string{"echo", "ada"}
	_, access, _ := f.begin()
	f.writeToken(secondToken)
	f.expect(f.call(access, "write", "{}"), "Bearer [hidden]", 1)
}

func TestASessionLastsAsLongAsTheLaunchAndTheLogin(t *testing.T) {
	f := newFixture(t, "write")
	session := func() string {
		turn, access, _ := f.begin()
		defer turn.End()
		return f.call(access, "write", "{}")
	}
	stop := f.startSupervisor()
	first := session()
	f.expect(session(), first, 2)
	stop()
	f.startSupervisor()
	f.expect(session(), first, 3)
	open := slices.Collect(f.server.Sessions())

	f.writeToken(secondToken)
	if session() == first {
		t.Error("another login has the same session")
	}
	_ = open[0].Wait() // It returns once the session has been closed.
	f.launch.End()
	for last := range f.server.Sessions() {
		_ = last.Wait()
	}
	if left, _ := filepath.Glob(filepath.Join(f.borrower.Dir, "session-*")); len(open) != 1 || left != nil {
		t.Errorf("there were %d sessions, and %q is left", len(open), left)
	}
}

func TestAnotherSupervisorResumesOnlyTheSameLogin(t *testing.T) {
	f := newFixture(t, "read")
	_, _, signedIn := f.begin()
	if _, err := f.newTurn().Resume(t.Context(), "notes", signedIn.Terms["notes"]); err != nil {
		t.Errorf("with the same login: %v", err)
	}
	f.writeToken(secondToken)
	if _, err := f.newTurn().Resume(t.Context(), "notes", signedIn.Terms["notes"]); !errors.Is(err, errChanged) {
		t.Errorf("with another login: %v", err)
	}
}

func TestOnlyASignInThatFailsStopsThePrompt(t *testing.T) {
	for _, test := range []struct {
		failure
		token, away, refusal string
	}{
		{failure: failure{rpc.Discover, http.StatusTooManyRequests, "0"}},
		{failure: failure{rpc.ListTools, http.StatusServiceUnavailable, "Mon, 02 Jan 2006 15:04:05 GMT"}},
		{failure: failure{rpc.ListTools, http.StatusTooManyRequests, "3600"}, away: "left alone for another 1h0m0s"},
		{failure: failure{rpc.Initialize, http.StatusBadGateway, ""}, away: "502 Bad Gateway: no"},
		{failure: failure{rpc.Initialize, http.StatusNotFound, ""}, away: "404 Not Found"},
		{failure: failure{rpc.ListTools, http.StatusUnauthorized, ""}, refusal: "renew what the token_command"},
		{failure: failure{rpc.Initialize, http.StatusForbidden, ""}, refusal: "403 Forbidden"},
		{token: " ", refusal: "cannot sign in to the service notes: token_command printed nothing"},
	} {
		f := newFixture(t, "read")
		f.failure.Store(&test.failure)
		if test.token != "" {
			f.writeToken(test.token)
		}
		signedIn, err := f.newTurn().Begin(t.Context(), []string{"notes"})
		away := signedIn.Away["notes"]
		if (err != nil) != (test.refusal != "") || !strings.Contains(fmt.Sprint(err), test.refusal) ||
			(away != "") != (test.away != "") || !strings.Contains(away, test.away) {
			t.Errorf("%+v: got %+v, %v", test, signedIn, err)
		}
	}
}

func TestAServiceThatAsksForAPauseGetsIt(t *testing.T) {
	f := newFixture(t, "read")
	f.failure.Store(&failure{rpc.Discover, http.StatusTooManyRequests, "3600"})
	f.begin()
	_, access, _ := f.begin()
	f.expect(f.call(access, "read", "{}"), "the call was not made", 0)
	if f.requests.Load() != 1 {
		t.Errorf("it got %d requests", f.requests.Load())
	}
}

func TestAServiceThatComesBackServesTheTurn(t *testing.T) {
	f := newFixture(t, "write")
	f.failure.Store(&failure{rpc.Initialize, http.StatusBadGateway, ""})
	_, access, signedIn := f.begin()
	f.expect(signedIn.Away["notes"], "502", 0)
	f.failure.Store(&failure{rpc.ListTools, http.StatusBadGateway, ""})
	f.expect(f.call(access, "write", "{}"), "the call was not made", 0)
	f.expect(f.call(access, "write", "{}"), "Bearer [hidden]", 1)
}

func TestAServiceNeedsNoTools(t *testing.T) {
	f := newFixture(t)
	f.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == rpc.ListTools {
				return nil, errors.New("there are none")
			}
			return next(ctx, method, request)
		}
	})
	if _, _, signedIn := f.begin(); len(signedIn.Away) > 0 {
		t.Errorf("it is away: %v", signedIn.Away)
	}
}

func TestOnlyAReadIsSentAgain(t *testing.T) {
	const sessionLost = 0
	for _, test := range []struct {
		tool   string
		status int
		want   string
		calls  int32
	}{
		{"read", sessionLost, "Bearer [hidden]", 1},
		{"write", sessionLost, "the call was not made", 0},
		{"write", http.StatusNotFound, "the call was refused", 0},
		{"read", http.StatusTooManyRequests, "Bearer [hidden]", 1},
		{"write", http.StatusTooManyRequests, "the call was refused", 0},
		{"read", http.StatusServiceUnavailable, "Bearer [hidden]", 1},
		{"write", http.StatusServiceUnavailable, "outcome is unknown", 0},
		{"read", http.StatusBadGateway, "outcome is unknown", 0},
		{"write", http.StatusForbidden, "the call was refused", 0},
	} {
		t.Run(fmt.Sprint(test.tool, test.status), func(t *testing.T) {
			f := newFixture(t, "read", "write")
			_, access, _ := f.begin()
			if test.status == sessionLost {
				for session := range f.server.Sessions() {
					session.Close()
				}
			} else {
				f.failure.Store(&failure{rpc.CallTool, test.status, "0"})
			}
			f.expect(f.call(access, test.tool, "{}"), test.want, test.calls)
			f.expect(f.call(access, test.tool, "{}"), "Bearer [hidden]", test.calls+1)
		})
	}
}

func TestTheEndOfATurnCancelsItsCalls(t *testing.T) {
	f := newFixture(t, "hang")
	turn, access, _ := f.begin()
	go func() {
		<-f.entered
		turn.End()
	}()
	f.expect(f.call(access, "hang", "{}"), "outcome is unknown", 1)
}

func TestTheStoredSampleOfASessionOpens(t *testing.T) {
	const pane = "../../../fixtures/contract/testdata/stored/services/berth/state/panes/p1"
	saved := NewLaunch(t.Context(), "launch", pane, Borrower{}, nil).Session("notes").saved
	if !saved.Resumable || saved.State.Session != "made-up-session" || saved.State.Client["elicitation"] == nil ||
		!slices.Equal(saved.State.Subscribed, []string{"note://a"}) {
		t.Errorf("got %+v", saved)
	}
}

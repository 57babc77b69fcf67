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
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/settings"
)

const firstToken, secondToken = "made-up-token-1", "made-up-token-2"

// A fixture is a service on loopback, and a pane that borrows it as "notes".
type fixture struct {
	t        *testing.T
	borrower Borrower
	service  settings.Service
	// calls counts the calls that reached a tool, and entered gets a value when the tool "hang" starts.
	calls   atomic.Int32
	entered chan struct{}
	// failNext, if it is not 0, is the HTTP status of the next call of a tool.
	failNext atomic.Int32
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, entered: make(chan struct{}, 1)}
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, &mcp.ServerOptions{PageSize: 1})
	for _, name := range []string{"read", "write", "hang"} {
		server.AddTool(&mcp.Tool{
			Name: name, InputSchema: json.RawMessage(`{"type":"object"}`),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: name == "read"},
		}, f.tool)
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte(methodCall)) && f.failNext.Load() != 0 {
			http.Error(w, "no", int(f.failNext.Swap(0)))
			return
		}
		handler.ServeHTTP(w, request)
	}))
	t.Cleanup(web.Close)
	f.service = settings.Service{URL: web.URL, TokenCommand: []string{"cat", "token"}}
	f.borrower = Borrower{Dir: t.TempDir(), Environ: launchspec.Environ{"PATH=/usr/bin:/bin"}, Service: f.lookUp}
	f.writeToken(firstToken)
	return f
}

// tool answers with its arguments and the credential that it got.
func (f *fixture) tool(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	f.calls.Add(1)
	if call.Params.Name == "hang" {
		f.entered <- struct{}{}
		select {
		case <-ctx.Done():
		case <-f.t.Context().Done():
		}
	}
	text := fmt.Sprintf("%s %s", call.Params.Arguments, call.Extra.Header.Get("Authorization"))
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
}

func (f *fixture) lookUp(name string) (settings.Service, error) {
	if name != "notes" {
		return settings.Service{}, ErrWithdrawn
	}
	return f.service, nil
}

func (f *fixture) writeToken(content string) {
	if err := os.WriteFile(filepath.Join(f.borrower.Dir, "token"), []byte(content), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) newTurn() *Turn {
	return NewTurn(f.t.Context(), "turn-1", 1, f.borrower, hclog.NewNullLogger())
}

func (f *fixture) begin() (*Turn, protocol.Bridge, sidecar.Terms) {
	f.t.Helper()
	turn := f.newTurn()
	terms, err := turn.Begin(f.t.Context(), []string{"notes", "withdrawn"})
	if err != nil || len(terms) != 1 {
		f.t.Fatalf("the turn began with %v, %v", terms, err)
	}
	access, err := turn.Bridge("notes").Access()
	if err != nil {
		f.t.Fatal(err)
	}
	return turn, access, terms["notes"]
}

// call calls a tool as the shim does, and returns the result's JSON or the error's text.
func (f *fixture) call(access protocol.Bridge, tool, arguments string) string {
	c := newCaller(nil, "notes", false)
	defer c.transport.CloseIdleConnections()
	ctx := context.WithValue(f.t.Context(), mayDial{}, true)
	got, err := c.post(ctx, access, callParams{tool, json.RawMessage(arguments)})
	if err != nil {
		return err.Error()
	}
	return string(got.Result)
}

func (f *fixture) expect(got, fragment string, calls int32) {
	f.t.Helper()
	if !strings.Contains(got, fragment) || f.calls.Load() != calls {
		f.t.Errorf("got %s after %d calls, want %q after %d", got, f.calls.Load(), fragment, calls)
	}
}

func TestACallKeepsItsArgumentsAndHidesTheCredential(t *testing.T) {
	f := newFixture(t)
	turn, access, _ := f.begin()
	f.expect(f.call(access, "write", `{"n":12345678901234567890}`), `12345678901234567890} Bearer [hidden]`, 1)
	if tools := turn.Bridge("notes").Tools().Tools; len(tools) != 3 {
		t.Errorf("the three pages of tools gave %s", tools)
	}
}

func TestOnlyTheTurnsCredentialOpensTheBridge(t *testing.T) {
	f := newFixture(t)
	turn, access, _ := f.begin()
	f.expect(f.call(protocol.Bridge{URL: access.URL, Token: firstToken}, "read", "{}"), errStale.Error(), 0)
	bridge := turn.Bridge("notes")
	turn.End()
	if _, err := bridge.Access(); !errors.Is(err, errTurnEnded) || turn.Bridge("notes") != nil {
		t.Errorf("after the turn: %v", err)
	}
	request := httptest.NewRequest(http.MethodPost, access.URL, bytes.NewReader(callParams{Name: "read"}.request()))
	request.Header.Set("Authorization", "Bearer "+string(access.Token))
	response := httptest.NewRecorder()
	bridge.ServeHTTP(response, request)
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
	f := newFixture(t)
	turn, access, _ := f.begin()
	f.writeToken(secondToken)
	f.expect(f.call(access, "write", "{}"), "the call was not made", 0)
	if _, err := turn.Bridge("notes").Access(); !errors.Is(err, errChanged) {
		t.Errorf("the bridge's state is %v", err)
	}
}

func TestARenewedTokenOfTheSameAccountGoesOn(t *testing.T) {
	f := newFixture(t)
	f.service.AccountCommand = []string{"echo", "ada"}
	_, access, _ := f.begin()
	f.writeToken(secondToken)
	f.expect(f.call(access, "write", "{}"), "Bearer [hidden]", 1)
}

func TestAnotherSupervisorResumesOnlyTheSameLogin(t *testing.T) {
	f := newFixture(t)
	_, _, terms := f.begin()
	if _, err := f.newTurn().Resume(t.Context(), "notes", terms); err != nil {
		t.Errorf("with the same login: %v", err)
	}
	f.writeToken(secondToken)
	if _, err := f.newTurn().Resume(t.Context(), "notes", terms); !errors.Is(err, errChanged) {
		t.Errorf("with another login: %v", err)
	}
}

func TestAFailedSignInFailsTheTurn(t *testing.T) {
	f := newFixture(t)
	f.writeToken("")
	_, err := f.newTurn().Begin(t.Context(), []string{"notes"})
	f.expect(fmt.Sprint(err), "cannot sign in to the service notes: token_command printed nothing", 0)
}

func TestOnlyAReadIsSentAgain(t *testing.T) {
	for _, test := range []struct {
		tool   string
		status int32
		want   string
		calls  int32
	}{
		{"read", http.StatusNotFound, "Bearer [hidden]", 1},
		{"write", http.StatusNotFound, "the call was not made", 0},
		{"read", http.StatusBadGateway, "outcome is unknown", 0},
		{"write", http.StatusForbidden, "the call was refused", 0},
	} {
		t.Run(fmt.Sprint(test.tool, test.status), func(t *testing.T) {
			f := newFixture(t)
			_, access, _ := f.begin()
			f.failNext.Store(test.status)
			f.expect(f.call(access, test.tool, "{}"), test.want, test.calls)
			f.expect(f.call(access, test.tool, "{}"), "Bearer [hidden]", test.calls+1)
		})
	}
}

func TestTheEndOfATurnCancelsItsCalls(t *testing.T) {
	f := newFixture(t)
	turn, access, _ := f.begin()
	go func() {
		<-f.entered
		turn.End()
	}()
	f.expect(f.call(access, "hang", "{}"), "outcome is unknown", 1)
}

func TestAnAnswerReachesTheAgentUnchanged(t *testing.T) {
	const raw = `{"content":[],"later":12345678901234567890}`
	result, err := answer{Result: json.RawMessage(raw)}.forAgent()
	if got := encode(result); err != nil || string(got) != raw {
		t.Errorf("got %s, %v", got, err)
	}
	_, err = answer{Error: &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "no such tool"}}.forAgent()
	if got, ok := errors.AsType[*jsonrpc.Error](err); !ok || got.Message != "no such tool" {
		t.Errorf("got the error %v", err)
	}
	if _, err := (answer{Result: json.RawMessage("[]")}).forAgent(); err == nil {
		t.Error("a result that is no object was passed on")
	}
}

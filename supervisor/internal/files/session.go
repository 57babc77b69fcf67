package files

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/signin"
)

// bearerCacheTime is how long a token is reused, so that a password manager does not ask at each key press.
const bearerCacheTime = time.Minute

// Bearers caches the bearer tokens that were fetched recently. The zero value is ready.
type Bearers struct{ kept sync.Map }

// A session is a connection to a files server, for one operation.
type session struct {
	client *mcp.ClientSession
	web    *http.Client
	guard  *guard
	source signin.Source
	bearer credential.Secret
}

// A refusedError says that the server has turned down the credential, or the lack of one.
type refusedError struct{ error }

func (e refusedError) Unwrap() error { return e.error }

// connect tries the cached or stored token first, and gets a new one if the server rejects it.
func (r Remote) connect(ctx context.Context, maxSize int) (*session, error) {
	key := fmt.Sprintf("%q %q %q %q", r.Caller, r.Source.URL, r.Source.Header, r.Source.TokenCommand)
	if kept, ok := r.Bearers.kept.Load(key); ok {
		if s, err := r.dial(ctx, kept.(signin.Login), maxSize); !errors.As(err, new(refusedError)) {
			return s, err
		}
	}
	login, err := r.Source.Login(ctx)
	if err != nil {
		return nil, err
	}
	if r.Source.UsesCommand() {
		r.Bearers.kept.Store(key, login)
		time.AfterFunc(bearerCacheTime, func() { r.Bearers.kept.CompareAndDelete(key, login) })
		return r.dial(ctx, login, maxSize)
	}
	s, err := r.dial(ctx, login, maxSize)
	if !errors.As(err, new(refusedError)) {
		return s, err
	}
	renewed, failed := r.Source.Renew(ctx, login.Token)
	if failed != nil || renewed.Token == login.Token {
		return nil, cmp.Or(failed, err)
	}
	return r.dial(ctx, renewed, maxSize)
}

func (r Remote) dial(ctx context.Context, login signin.Login, maxSize int) (_ *session, err error) {
	s := &session{bearer: login.Token, source: r.Source}
	s.web, err = r.Source.Client(login, func() credential.Secret { return login.Token })
	if err != nil {
		return nil, err
	}
	// A reply may hold a whole file in a diff, and repeat itself as text.
	guard := &guard{next: s.web.Transport, limit: 4*maxSize + 2*LargestCall}
	s.guard = guard
	s.client, err = newClient().Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: r.Source.URL, HTTPClient: &http.Client{Transport: guard, CheckRedirect: s.web.CheckRedirect},
		MaxRetries: -1, DisableStandaloneSSE: true, MaxEventSize: guard.limit,
	}, nil)
	if err == nil {
		return s, nil
	}
	s.web.CloseIdleConnections()
	if err := s.refusal(); err != nil {
		return nil, err
	}
	return nil, s.failure(ctx, "the server at "+login.URL.Host+" cannot be reached", err)
}

// refusal returns nil unless the server has turned down the credential.
func (s *session) refusal() error {
	refused := s.guard.refused.Load()
	if refused == nil {
		return nil
	}
	what := "the server refuses the bearer"
	if s.bearer.Reveal() == "" {
		what = "the server needs a sign-in"
	}
	return refusedError{api.Errorf(api.Denied, "%s; %s", what, s.source.WayOut(refused.status, refused.header))}
}

// newClient returns a client that does not offer roots, as the SDK's would. A server would ask for them at each call.
func newClient() *mcp.Client {
	return mcp.NewClient(&mcp.Implementation{Name: "berth"},
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
}

// A guard limits the size of each reply, and records whether the server rejected the token.
type guard struct {
	next    http.RoundTripper
	limit   int
	refused atomic.Pointer[refusal]
}

type refusal struct {
	status int
	header http.Header
}

func (g *guard) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := g.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, int64(g.limit))
		if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
			g.refused.Store(&refusal{response.StatusCode, response.Header})
		}
	}
	return response, err
}

func (s *session) close() {
	s.client.Close()
	s.web.CloseIdleConnections()
}

// failure builds an error without the token, or the URL, whose query may be private.
func (s *session) failure(ctx context.Context, what string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	return api.Errorf(api.Failed, "%s: %s", what, truncate(s.bearer.Redact(err.Error())))
}

func (s *session) call(ctx context.Context, op Op, in, out any) error {
	result, err := s.client.CallTool(ctx, &mcp.CallToolParams{Name: toolOf(op), Arguments: in})
	if err != nil || result.IsError {
		return s.callError(ctx, op, result, err)
	}
	structured, err := json.Marshal(result.StructuredContent)
	if err != nil || result.StructuredContent == nil || json.Unmarshal(structured, out) != nil {
		return api.Errorf(api.NotFound, "it offers no files, because its server's %s is some other tool of that name",
			toolOf(op))
	}
	return nil
}

// callError says why a call failed. Servers report a missing tool in different ways, so it lists the server's
// tools to find out.
func (s *session) callError(ctx context.Context, op Op, result *mcp.CallToolResult, err error) error {
	if refusal := s.refusal(); err != nil && refusal != nil {
		return refusal
	}
	code, texts := api.Failed, []string{}
	if err == nil {
		for _, content := range result.Content {
			if text, ok := content.(*mcp.TextContent); ok {
				texts = append(texts, text.Text)
			}
		}
		given, _ := result.Meta[codeKey].(string)
		if slices.Contains([]api.Code{api.Invalid, api.NotFound, api.Denied}, api.Code(given)) {
			code = api.Code(given)
		}
	}
	switch {
	case code == api.Failed && s.lacksTool(ctx, List):
		return api.Errorf(api.NotFound, "it offers no files, because its server has no tool %s", toolOf(List))
	case code == api.Failed && s.lacksTool(ctx, op):
		return api.Errorf(api.Denied, "its server has no tool %s", toolOf(op))
	case err != nil && op == Apply:
		return s.failure(ctx, "the server gave no answer, so check whether the file was written", err)
	case err != nil:
		return s.failure(ctx, "the server gave no answer", err)
	}
	return api.Errorf(code, "the server says: %s", truncate(s.bearer.Redact(strings.Join(texts, " "))))
}

func (s *session) lacksTool(ctx context.Context, op Op) bool {
	if offers := s.client.InitializeResult().Capabilities; offers == nil || offers.Tools == nil {
		return true
	}
	for tool, err := range s.client.Tools(ctx, nil) {
		if err != nil || tool.Name == toolOf(op) {
			return false
		}
	}
	return true
}

package files

import (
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
)

// bearerCacheTime is how long a token is reused, so that a password manager does not ask at each key press.
const bearerCacheTime = time.Minute

// Bearers caches the bearer tokens that were fetched recently. The zero value is ready.
type Bearers struct{ kept sync.Map }

// A session is a connection to a files server, for one operation.
type session struct {
	client *mcp.ClientSession
	web    *http.Client
	bearer credential.Secret
}

var errBearer = api.Errorf(api.Denied, "the server refuses the bearer; check the target's token_command")

// connect tries the cached token first, and fetches a new one if the server rejects it.
func (r Remote) connect(ctx context.Context, maxSize int) (_ *session, err error) {
	key := fmt.Sprintf("%q %q %q", r.Caller, r.URL, r.Token.Argv)
	if kept, ok := r.Bearers.kept.Load(key); ok {
		if s, err := r.dial(ctx, kept.(credential.Secret), maxSize); !errors.Is(err, errBearer) {
			return s, err
		}
	}
	var bearer credential.Secret
	if len(r.Token.Argv) > 0 {
		bearer, err = r.Token.Token(ctx)
		if err != nil {
			return nil, err
		}
		r.Bearers.kept.Store(key, bearer)
		time.AfterFunc(bearerCacheTime, func() { r.Bearers.kept.CompareAndDelete(key, bearer) })
	}
	return r.dial(ctx, bearer, maxSize)
}

func (r Remote) dial(ctx context.Context, bearer credential.Secret, maxSize int) (*session, error) {
	address, err := credential.ParseURL(r.URL)
	if err != nil {
		return nil, err
	}
	s := &session{bearer: bearer}
	s.web, err = credential.Client(address, r.Token.Environ, func() credential.Secret { return bearer })
	if err != nil {
		return nil, err
	}
	// A reply may hold a whole file in a diff, and repeat itself as text.
	guard := &guard{next: s.web.Transport, limit: 4*maxSize + 2*LargestCall}
	s.client, err = mcp.NewClient(&mcp.Implementation{Name: "berth"}, nil).Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: r.URL, HTTPClient: &http.Client{Transport: guard, CheckRedirect: s.web.CheckRedirect},
		MaxRetries: -1, DisableStandaloneSSE: true, MaxEventSize: guard.limit,
	}, nil)
	if err == nil {
		return s, nil
	}
	s.web.CloseIdleConnections()
	if guard.refused.Load() {
		return nil, errBearer
	}
	return nil, s.failure(ctx, "the server at "+address.Host+" cannot be reached", err)
}

// A guard limits the size of each reply, and records whether the server rejected the token.
type guard struct {
	next    http.RoundTripper
	limit   int
	refused atomic.Bool
}

func (g *guard) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := g.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, int64(g.limit))
		if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
			g.refused.Store(true)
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

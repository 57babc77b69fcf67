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

// bearerKept lets a person browse without a password manager's question at each key.
const bearerKept = time.Minute

// Bearers is the bearers that were fetched lately. The zero value is ready.
type Bearers struct{ kept sync.Map }

// A session is a connection to a files server, for one operation.
type session struct {
	client *mcp.ClientSession
	web    *http.Client
	bearer credential.Secret
}

var errBearer = api.Errorf(api.Denied, "the server refuses the bearer; check the target's token_command")

// connect fetches a new bearer if the server turns down the one that was kept.
func (r Remote) connect(ctx context.Context, maxSize int) (_ *session, err error) {
	key := fmt.Sprintf("%q %q %q", r.Caller, r.URL, r.Token.Argv)
	if kept, ok := r.Bearers.kept.Load(key); ok {
		if s, err := r.dial(ctx, kept.(credential.Secret), maxSize); !errors.Is(err, errBearer) {
			return s, err
		}
	}
	var bearer credential.Secret
	if len(r.Token.Argv) > 0 {
		if bearer, err = r.Token.Token(ctx); err != nil {
			return nil, err
		}
		r.Bearers.kept.Store(key, bearer)
		time.AfterFunc(bearerKept, func() { r.Bearers.kept.CompareAndDelete(key, bearer) })
	}
	return r.dial(ctx, bearer, maxSize)
}

func (r Remote) dial(ctx context.Context, bearer credential.Secret, maxSize int) (*session, error) {
	address, err := credential.ParseURL(r.URL)
	if err != nil {
		return nil, err
	}
	s := &session{bearer: bearer}
	if s.web, err = credential.Client(address, r.Token.Environ, func() credential.Secret { return bearer }); err != nil {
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

// A guard bounds each reply, and notes one that turns the bearer down.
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

// failure leaves out the URL, whose query may be private, and the bearer.
func (s *session) failure(ctx context.Context, what string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	return api.Errorf(api.Failed, "%s: %s", what, clip(s.bearer.Redact(err.Error())))
}

func (s *session) call(ctx context.Context, op Op, in, out any) error {
	result, err := s.client.CallTool(ctx, &mcp.CallToolParams{Name: toolOf(op), Arguments: in})
	if err != nil || result.IsError {
		return s.refusal(ctx, op, result, err)
	}
	structured, err := json.Marshal(result.StructuredContent)
	if err != nil || result.StructuredContent == nil || json.Unmarshal(structured, out) != nil {
		return api.Errorf(api.NotFound, "it offers no files, because its server's %s is some other tool of that name", toolOf(op))
	}
	return nil
}

// refusal says why a call failed. Servers differ in how they say that they have
// no such tool, so that is asked of them.
func (s *session) refusal(ctx context.Context, op Op, result *mcp.CallToolResult, err error) error {
	code, said := api.Failed, []string{}
	if err == nil {
		for _, content := range result.Content {
			if text, ok := content.(*mcp.TextContent); ok {
				said = append(said, text.Text)
			}
		}
		if given, _ := result.Meta[codeKey].(string); slices.Contains([]api.Code{api.Invalid, api.NotFound, api.Denied}, api.Code(given)) {
			code = api.Code(given)
		}
	}
	switch {
	case code == api.Failed && s.lacks(ctx, List):
		return api.Errorf(api.NotFound, "it offers no files, because its server has no tool %s", toolOf(List))
	case code == api.Failed && s.lacks(ctx, op):
		return api.Errorf(api.Denied, "its server has no tool %s", toolOf(op))
	case err != nil && op == Apply:
		return s.failure(ctx, "the server gave no answer, so look whether the file was written", err)
	case err != nil:
		return s.failure(ctx, "the server gave no answer", err)
	}
	return api.Errorf(code, "the server says: %s", clip(s.bearer.Redact(strings.Join(said, " "))))
}

func (s *session) lacks(ctx context.Context, op Op) bool {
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

package bridge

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

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/protocol"
)

// maxPages stops an endless list of tools.
const maxPages = 1000

// An upstream is the connection to a service, for one login.
type upstream struct {
	first login
	// token is the latest token of that login.
	token   atomic.Pointer[credential.Secret]
	http    *http.Client
	catalog protocol.ServiceTools

	mu sync.Mutex
	// session is nil after an error, until the next call.
	session *mcp.ClientSession
	closed  bool
}

func dial(ctx context.Context, l login, environ launchspec.Environ) (_ *upstream, err error) {
	u := &upstream{first: l}
	u.token.Store(&l.token)
	u.http, err = credential.Client(l.url, environ, func() credential.Secret { return *u.token.Load() })
	if err != nil {
		return nil, err
	}
	u.session, u.catalog, err = u.connect(ctx)
	if err != nil {
		u.close()
		return nil, l.token.RedactError(err)
	}
	return u, nil
}

// connect opens a session and lists its tools, from which the SDK also learns
// the headers that a call must have.
func (u *upstream) connect(ctx context.Context) (*mcp.ClientSession, protocol.ServiceTools, error) {
	options := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}
	client := mcp.NewClient(&mcp.Implementation{Name: launchspec.ServerName, Version: "1"}, options)
	handshake, x := withExchange(ctx)
	session, err := client.Connect(handshake, newTap(u.first.url.String(), *u.http), nil)
	if err != nil {
		return nil, protocol.ServiceTools{}, u.explain(ctx, x, err)
	}
	catalog := protocol.ServiceTools{Instructions: string(u.redact([]byte(session.InitializeResult().Instructions)))}
	catalog.Tools, err = u.list(ctx, session)
	if err != nil {
		go session.Close()
		return nil, catalog, err
	}
	return session, catalog, nil
}

func (u *upstream) list(ctx context.Context, session *mcp.ClientSession) ([]json.RawMessage, error) {
	tools := []json.RawMessage{}
	for cursors := []string{""}; len(cursors) <= maxPages; {
		ctx, x := withExchange(ctx)
		_, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursors[len(cursors)-1]})
		got := x.answered.Load()
		if got == nil || got.Error != nil {
			return nil, u.explain(ctx, x, err)
		}
		var page struct {
			Tools      []json.RawMessage `json:"tools"`
			NextCursor string            `json:"nextCursor"`
		}
		if json.Unmarshal(u.redact(got.Result), &page) != nil {
			return nil, errors.New("its list of tools cannot be read")
		}
		tools = append(tools, page.Tools...)
		if page.NextCursor == "" {
			return tools, nil
		}
		if slices.Contains(cursors, page.NextCursor) {
			break
		}
		cursors = append(cursors, page.NextCursor)
	}
	return nil, errors.New("its list of tools has no last page")
}

// call sends a call once. Only a tool that the service says is read-only is
// sent again, and only to a service that has lost the session.
func (u *upstream) call(ctx context.Context, token credential.Secret, params callParams) (answer, error) {
	u.token.Store(&token)
	got, sessionLost, err := u.send(ctx, params)
	if sessionLost && u.onlyReads(params.Name) {
		got, _, err = u.send(ctx, params)
	}
	if err != nil {
		return answer{}, token.RedactError(err)
	}
	var clean answer
	if json.Unmarshal(token.RedactJSON(u.redact(encode(got))), &clean) != nil ||
		clean.Result == nil && clean.Error == nil {
		return answer{}, unknownOutcome(errors.New("the answer cannot be read"))
	}
	return clean, nil
}

func (u *upstream) send(ctx context.Context, params callParams) (_ answer, sessionLost bool, _ error) {
	session, err := u.connected(ctx)
	if err != nil {
		return answer{}, false, notMade(err)
	}
	request := &mcp.CallToolParams{Name: params.Name}
	if params.Arguments != nil {
		request.Arguments = params.Arguments
	}
	ctx, x := withExchange(ctx)
	_, err = session.CallTool(ctx, request)
	if got := x.answered.Load(); got != nil {
		return *got, false, nil
	}
	if ctx.Err() == nil {
		u.drop(session)
	} else {
		defer x.awaitCancelNotice()
	}
	var got answer
	switch rejected := x.rejected.Load(); {
	case !x.sent.Load():
		return got, false, notMade(u.explain(ctx, x, err))
	case rejected != nil && rejected.sessionLost:
		return got, true, notMade(errors.New("the service has lost the session, as after a restart; " +
			"a new call opens another"))
	case rejected != nil && json.Unmarshal(rejected.body, &got) == nil && got.Error != nil:
		return answer{Error: got.Error}, false, nil
	case rejected != nil && rejected.status < http.StatusInternalServerError:
		return answer{}, false, fmt.Errorf("the call was refused: %w", u.explain(ctx, x, err))
	default:
		return answer{}, false, unknownOutcome(u.explain(ctx, x, err))
	}
}

func (u *upstream) onlyReads(name string) bool {
	return slices.ContainsFunc(u.catalog.Tools, func(raw json.RawMessage) bool {
		var tool mcp.Tool
		return json.Unmarshal(raw, &tool) == nil && tool.Name == name && tool.Annotations != nil &&
			tool.Annotations.ReadOnlyHint
	})
}

// explain says why a request has no result, without the credential or a URL,
// whose query may be as secret.
func (u *upstream) explain(ctx context.Context, x *exchange, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if rejected := x.rejected.Load(); rejected != nil {
		return fmt.Errorf("it answered %d %s: %.500q",
			rejected.status, http.StatusText(rejected.status), strings.TrimSpace(string(u.redact(rejected.body))))
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	// The text may come from the service and be shown on a terminal, so control characters are escaped.
	quoted := fmt.Sprintf("%.500q", u.redact(fmt.Append(nil, err)))
	return errors.New(strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`))
}

func (u *upstream) redact(text []byte) []byte {
	if latest := *u.token.Load(); latest != u.first.token {
		text = latest.RedactJSON(text)
	}
	return u.first.token.RedactJSON(text)
}

// connected returns the session, and opens a new one after an error.
func (u *upstream) connected(ctx context.Context) (_ *mcp.ClientSession, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.closed {
		return nil, errTurnEnded
	}
	if u.session == nil {
		ctx, cancel := context.WithTimeoutCause(ctx, signInTimeout, errNoAnswer)
		defer cancel()
		u.session, _, err = u.connect(ctx)
	}
	return u.session, err
}

// drop discards a session that the SDK may consider broken. Its other calls continue.
func (u *upstream) drop(session *mcp.ClientSession) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.session == session {
		u.session = nil
		go session.Close()
	}
}

func (u *upstream) close() {
	u.mu.Lock()
	session := u.session
	u.session, u.closed = nil, true
	u.mu.Unlock()
	if session != nil {
		session.Close()
	}
	u.http.CloseIdleConnections()
}

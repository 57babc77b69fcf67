package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	// largestRejection bounds the body of an HTTP error.
	largestRejection = 1 << 20
)

// An exchange is what became of one request, which the SDK's result and error
// do not tell.
type exchange struct {
	// sent is set once the service may have had the request.
	sent     atomic.Bool
	answered atomic.Pointer[answer]
	rejected atomic.Pointer[rejection]
	// withdrawn ends once the service was told of a cancellation, or could not be.
	withdrawn context.Context
	withdraw  context.CancelFunc
}

// awaitWithdrawal follows a cancelled request. The SDK tells the service in the
// background, and not at all once the session is closing.
func (x *exchange) awaitWithdrawal() {
	select {
	case <-x.withdrawn.Done():
	case <-time.After(closePatience / 2):
	}
}

// A rejection is an HTTP error.
type rejection struct {
	status int
	body   []byte
	// forgotten says that the service no longer knows the session.
	forgotten bool
}

type exchangeKey struct{}

func withExchange(ctx context.Context) (context.Context, *exchange) {
	x := &exchange{}
	x.withdrawn, x.withdraw = context.WithCancel(context.Background())
	return context.WithValue(ctx, exchangeKey{}, x), x
}

// A tap sits on both sides of the SDK's transport, for one session, and fills
// in the exchange of each request.
type tap struct {
	mcp.Connection
	transport mcp.StreamableClientTransport
	http      http.RoundTripper
	// waiting maps a request's id to its reader.
	waiting sync.Map
	// version is what the handshake agreed. The SDK tells only a connection of
	// its own, so it is for us to send.
	version atomic.Pointer[string]
}

type reader func(*jsonrpc.Response) *jsonrpc.Response

func newTap(endpoint string, client http.Client) *tap {
	t := &tap{http: client.Transport}
	client.Transport = t
	// Its retries only resume the stream of an answer. None sends a request again.
	t.transport = mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: &client, MaxRetries: 2, DisableStandaloneSSE: true}
	return t
}

// Connect implements [mcp.Transport].
func (t *tap) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	t.Connection, err = t.transport.Connect(ctx)
	return t, err
}

// Write implements [mcp.Connection].
func (t *tap) Write(ctx context.Context, message jsonrpc.Message) error {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	switch request, ok := message.(*jsonrpc.Request); {
	case !ok || x == nil:
	case request.Method == methodCancelled:
		defer x.withdraw()
	case request.IsCall():
		t.waiting.Store(request.ID, reader(func(response *jsonrpc.Response) *jsonrpc.Response { return t.take(request.Method, response, x) }))
	}
	return t.Connection.Write(ctx, message)
}

// Read implements [mcp.Connection].
func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(ctx)
	if response, ok := message.(*jsonrpc.Response); ok {
		if read, ok := t.waiting.LoadAndDelete(response.ID); ok {
			return read.(reader)(response), err
		}
	}
	return message, err
}

// take keeps an answer, and returns what the SDK is to see of it.
func (t *tap) take(method string, response *jsonrpc.Response, x *exchange) *jsonrpc.Response {
	failure, refused := errors.AsType[*jsonrpc.Error](response.Error)
	switch {
	case response.Error != nil && !refused: // The stream broke off.
	case method == "initialize":
		var result mcp.InitializeResult
		if json.Unmarshal(response.Result, &result) == nil {
			t.version.Store(&result.ProtocolVersion)
		}
	case method == methodList:
		x.answered.Store(&answer{response.Result, failure})
	case method == methodCall:
		x.answered.Store(&answer{response.Result, failure})
		// The SDK would make the call again, for a result that asks for input.
		return &jsonrpc.Response{ID: response.ID, Result: json.RawMessage(`{"content":[]}`)}
	}
	return response
}

// RoundTrip implements [http.RoundTripper].
func (t *tap) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	if x == nil || request.Method != http.MethodPost || ctx.Err() != nil {
		x = &exchange{}
	}
	x.rejected.Store(nil)
	request = request.Clone(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { x.sent.Store(true) }}))
	if version := t.version.Load(); version != nil {
		request.Header.Set(versionHeader, *version)
	}
	response, err := t.http.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, largestRejection))
	response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	x.rejected.Store(&rejection{response.StatusCode, body, response.StatusCode == http.StatusNotFound && t.SessionID() != ""})
	return response, nil
}

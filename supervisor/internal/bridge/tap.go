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

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/sidecar/wait"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	// maxRejection bounds the body of an HTTP error.
	maxRejection = 1 << 20
)

// An exchange records what happened to one request. The SDK's result and error do not say.
type exchange struct {
	// sent is set once the service may have had the request.
	sent     atomic.Bool
	answered atomic.Pointer[answer]
	rejected atomic.Pointer[rejection]
	// cancelNoticed ends once the service was told of a cancellation, or could not be.
	cancelNoticed context.Context
	noteCancel    context.CancelFunc
}

// awaitCancelNotice waits until the service has been told that a request was cancelled. The SDK tells it in the
// background, and not at all once the session is closing.
func (x *exchange) awaitCancelNotice() { wait.Within(closeTimeout/2, x.cancelNoticed.Done()) }

// A rejection is an HTTP error.
type rejection struct {
	status int
	body   []byte
	// sessionLost says that the service no longer knows the session.
	sessionLost bool
}

type exchangeKey struct{}

func withExchange(ctx context.Context) (context.Context, *exchange) {
	x := &exchange{}
	x.cancelNoticed, x.noteCancel = context.WithCancel(context.Background())
	return context.WithValue(ctx, exchangeKey{}, x), x
}

// A tap wraps the SDK's transport for one session, both above it and at the HTTP level. It fills in the
// exchange of each request.
type tap struct {
	mcp.Connection
	transport mcp.StreamableClientTransport
	http      http.RoundTripper
	// waiting maps a request's id to its pendingCall.
	waiting sync.Map
	// version is the protocol version from the handshake. The SDK passes it only to its own connection type, so
	// the tap sets the header.
	version atomic.Pointer[string]
}

type pendingCall struct {
	method string
	*exchange
}

func newTap(endpoint string, client http.Client) *tap {
	t := &tap{http: client.Transport}
	client.Transport = t
	// Its retries only resume the stream of an answer. None sends a request again.
	t.transport = mcp.StreamableClientTransport{
		Endpoint: endpoint, HTTPClient: &client, MaxRetries: 2, DisableStandaloneSSE: true,
	}
	return t
}

func (t *tap) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	t.Connection, err = t.transport.Connect(ctx)
	return t, err
}

func (t *tap) Write(ctx context.Context, message jsonrpc.Message) error {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	switch request, ok := message.(*jsonrpc.Request); {
	case !ok || x == nil:
	case request.Method == methodCancelled:
		defer x.noteCancel()
	case request.IsCall():
		t.waiting.Store(request.ID, pendingCall{request.Method, x})
	}
	return t.Connection.Write(ctx, message)
}

func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(ctx)
	if response, ok := message.(*jsonrpc.Response); ok {
		if call, ok := t.waiting.LoadAndDelete(response.ID); ok {
			return t.take(call.(pendingCall), response), err
		}
	}
	return message, err
}

// take stores an answer in the exchange, and returns the response to pass to the SDK.
func (t *tap) take(call pendingCall, response *jsonrpc.Response) *jsonrpc.Response {
	failure, refused := errors.AsType[*jsonrpc.Error](response.Error)
	switch {
	case response.Error != nil && !refused: // The stream broke off.
	case call.method == "initialize":
		var result mcp.InitializeResult
		if json.Unmarshal(response.Result, &result) == nil {
			t.version.Store(&result.ProtocolVersion)
		}
	case call.method == methodList:
		call.answered.Store(&answer{response.Result, failure})
	case call.method == methodCall:
		call.answered.Store(&answer{response.Result, failure})
		// The SDK would make the call again, for a result that asks for input.
		return &jsonrpc.Response{ID: response.ID, Result: json.RawMessage(`{"content":[]}`)}
	}
	return response
}

func (t *tap) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	if x == nil || request.Method != http.MethodPost || ctx.Err() != nil {
		x = &exchange{}
	}
	x.rejected.Store(nil)
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { x.sent.Store(true) }}
	request = request.Clone(httptrace.WithClientTrace(ctx, trace))
	if version := t.version.Load(); version != nil {
		request.Header.Set(versionHeader, *version)
	}
	response, err := t.http.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRejection))
	response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	sessionLost := response.StatusCode == http.StatusNotFound && t.SessionID() != ""
	x.rejected.Store(&rejection{response.StatusCode, body, sessionLost})
	return response, nil
}

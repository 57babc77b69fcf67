package bridge

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/protocol"
)

const (
	// recheckInterval is how often the login is read while a call is in flight.
	recheckInterval = 2 * time.Second
	// closeTimeout is how long a closing bridge waits for its cancelled calls to answer.
	closeTimeout  = time.Second
	headerTimeout = 10 * time.Second
)

// A Bridge forwards one turn's calls to one service. Its handler checks only the temporary credential, so it
// can be served on any listener.
type Bridge struct {
	turn    *Turn
	service string
	up      *upstream
	// login is the digest of the login that the turn began with.
	login  string
	access protocol.Bridge
	life   context.Context
	expire context.CancelCauseFunc
}

// listen serves a bridge on loopback until it expires.
func listen(t *Turn, service string, up *upstream) (*Bridge, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot open the bridge to the service %s: %w", service, err)
	}
	host := listener.Addr().String()
	b := &Bridge{turn: t, service: service, up: up, login: up.first.digest(t.ID)}
	b.access = protocol.Bridge{URL: "http://" + host + "/mcp", Token: launchspec.Token(rand.Text())}
	b.life, b.expire = context.WithCancelCause(t.life)
	web := &http.Server{
		Handler:           requireHost(host, b),
		ReadHeaderTimeout: headerTimeout,
		ErrorLog:          t.log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Error}),
	}
	go func() { _ = web.Serve(listener) }()
	context.AfterFunc(b.life, func() {
		if t.life.Err() == nil {
			t.log.Info("service.expired", "service", service, "reason", context.Cause(b.life))
		}
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		_ = web.Shutdown(ctx)
		web.Close()
		up.close()
	})
	return b, nil
}

// requireHost rejects requests from a web page, which name another host or origin.
func requireHost(host string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		origin, given := request.Header["Origin"]
		if request.Host != host || given && !slices.Equal(origin, []string{"http://" + host}) {
			http.Error(w, "the bridge takes no foreign Host or Origin", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, request)
	})
}

func expired(cause error) error {
	return fmt.Errorf("this turn's access has expired, because %w; the next turn signs in afresh", cause)
}

// Access returns the bridge's address and its temporary credential.
func (b *Bridge) Access() (protocol.Bridge, error) {
	if b.life.Err() != nil {
		return protocol.Bridge{}, expired(context.Cause(b.life))
	}
	return b.access, nil
}

// Tools returns what the service offered at the turn's start.
func (b *Bridge) Tools() protocol.ServiceTools { return b.up.catalog }

// ServeHTTP answers one JSON-RPC request.
func (b *Bridge) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	got, want := []byte(request.Header.Get("Authorization")), []byte("Bearer "+b.access.Token)
	if subtle.ConstantTimeCompare(got, want) != 1 || b.life.Err() != nil {
		http.Error(w, "that is not the credential of an open turn", http.StatusUnauthorized)
		return
	}
	// The server notices that a client has disconnected only after the body has been read to its end.
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, mcp.DefaultMaxLineLength))
	var call rpcRequest
	if err != nil || request.Method != http.MethodPost || json.Unmarshal(body, &call) != nil {
		http.Error(w, "the bridge takes a POST of one JSON-RPC request", http.StatusBadRequest)
		return
	}
	response := rpcResponse{Version: rpcVersion, ID: call.ID}
	if call.Method == methodCall {
		response.answer, err = b.call(request.Context(), call.Params)
	} else {
		response.Error = &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "the bridge takes only tools/call"}
	}
	if err != nil {
		response.answer = errorResult(b.service, err)
	}
	if b.life.Err() != nil {
		w.Header().Set("Connection", "close") // The shim must not reuse a connection that is closing.
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(encode(response)) // The shim may have gone.
}

func (b *Bridge) call(ctx context.Context, params callParams) (answer, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(b.life, func() { cancel(expired(context.Cause(b.life))) })()
	token, err := b.recheck(ctx)
	if err != nil {
		return answer{}, notMade(err)
	}
	defer time.AfterFunc(recheckInterval, func() { b.watch(ctx) }).Stop()
	return b.up.call(ctx, token, params)
}

// watch cancels a long call if the login changes. It polls, because only running the commands shows a change.
func (b *Bridge) watch(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(recheckInterval) {
		_, _ = b.recheck(ctx) // It expires the bridge, if need be.
	}
}

// recheck reads the settings and the login again, and returns the credential if they have not changed since the
// turn began. Otherwise it expires the bridge.
func (b *Bridge) recheck(ctx context.Context) (credential.Secret, error) {
	service, err := b.turn.borrower.Service(b.service)
	if err != nil && !errors.Is(err, ErrWithdrawn) {
		return credential.Secret{}, err // A file that is being edited may load again by the next call.
	}
	var l login
	if err == nil {
		// A sign-out shows as a command that fails.
		l, err = b.turn.borrower.login(ctx, service)
	}
	if err == nil && l.digest(b.turn.ID) != b.login {
		err = errChanged
	}
	if ctx.Err() != nil {
		return credential.Secret{}, context.Cause(ctx)
	}
	if err != nil {
		b.expire(err)
	}
	_, err = b.Access()
	return l.token, err
}

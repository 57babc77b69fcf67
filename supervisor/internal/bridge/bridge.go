package bridge

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/signin"
)

const (
	// recheckInterval is how often the login is read while a call is in flight.
	recheckInterval = 2 * time.Second
	// closeTimeout is how long a closing bridge waits for its cancelled calls to answer.
	closeTimeout  = time.Second
	headerTimeout = 10 * time.Second
)

// A Bridge forwards one turn's calls to one service. Its handler checks only the temporary credential.
type Bridge struct {
	turn    *Turn
	session *Session
	// login is the digest of the login that the turn began with.
	login  string
	access protocol.Bridge
	life   context.Context
	expire context.CancelCauseFunc
}

// listen serves a bridge on loopback until it expires.
func listen(t *Turn, session *Session, p pass) (*Bridge, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot open the bridge: %w", err)
	}
	host, log := listener.Addr().String(), t.launch.log
	b := &Bridge{turn: t, session: session, login: p.login.Digest(t.ID)}
	b.access = protocol.Bridge{URL: "http://" + host + "/mcp", Token: launchspec.Token(rand.Text())}
	b.life, b.expire = context.WithCancelCause(t.life)
	session.bridge.Store(b)
	web := &http.Server{
		Handler:           requireHost(host, b),
		ReadHeaderTimeout: headerTimeout,
		ErrorLog:          log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Error}),
	}
	go func() { _ = web.Serve(listener) }()
	context.AfterFunc(b.life, func() {
		if t.life.Err() == nil {
			log.Info("service.expired", "service", session.service, "reason", context.Cause(b.life))
		}
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		_ = web.Shutdown(ctx)
		web.Close()
	})
	return b, nil
}

// isOpen reports whether there is a bridge, and it has not expired.
func (b *Bridge) isOpen() bool { return b != nil && b.life.Err() == nil }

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

// ServeHTTP answers one JSON-RPC request.
func (b *Bridge) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	got, want := []byte(request.Header.Get("Authorization")), []byte("Bearer "+b.access.Token)
	if subtle.ConstantTimeCompare(got, want) != 1 || b.life.Err() != nil {
		http.Error(w, "that is not the credential of an open turn", http.StatusUnauthorized)
		return
	}
	r, err := ReadRequest(w, request)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.w = closingWriter{w, b}
	b.Serve(r)
}

// A closingWriter keeps the shim from using a connection again whose bridge is closing.
type closingWriter struct {
	http.ResponseWriter
	bridge *Bridge
}

func (w closingWriter) Write(p []byte) (int, error) {
	if !w.bridge.isOpen() {
		w.Header().Set("Connection", "close")
	}
	return w.ResponseWriter.Write(p)
}

func (w closingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Serve answers a request whose sender is known to be the turn's agent.
func (b *Bridge) Serve(r Request) {
	ctx, cancel := context.WithCancelCause(r.ctx)
	defer cancel(nil)
	defer context.AfterFunc(b.life, func() { cancel(expired(context.Cause(b.life))) })()
	defer time.AfterFunc(recheckInterval, func() { b.watch(ctx) }).Stop()
	b.session.serve(ctx, b.life, r, b.recheck)
}

// watch cancels a long call if the login changes. It polls, because only running the commands shows a change.
func (b *Bridge) watch(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(recheckInterval) {
		// It expires the bridge, if need be. A renewed token is for the replies to the service's questions.
		if p, err := b.recheck(ctx); err == nil {
			_, _ = b.session.linkFor(p)
		}
	}
}

// recheck reads the settings and the login again, and returns them if they have not changed since the turn began.
// Otherwise it expires the bridge.
func (b *Bridge) recheck(ctx context.Context) (p pass, err error) {
	if _, err := b.Access(); err != nil {
		return p, err
	}
	source, err := b.turn.launch.borrower.Load().source(b.session.service)
	if err != nil && !errors.Is(err, ErrWithdrawn) {
		return p, err // A file that is being edited may load again by the next call.
	}
	if err == nil {
		p, err = passFrom(ctx, source) // A sign-out shows as a command that fails.
	}
	switch {
	case ctx.Err() != nil:
		return p, context.Cause(ctx)
	case errors.Is(err, signin.ErrAway):
		return p, err
	case err != nil:
		b.expire(err)
	case p.login.Digest(b.turn.ID) != b.login:
		b.expire(p.change())
	}
	_, err = b.Access()
	return p, err
}

package bridge

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/rpc"
	"github.com/berth/berth/supervisor/internal/signin"
	"github.com/berth/berth/supervisor/internal/upstream"
)

// dialTimeout is longer than any caller waits, so that a service that is slow to wake is there for a later turn.
const dialTimeout = time.Minute

var errReplaced = errors.New("the session was opened afresh")

// A link is a session's way to the service under one login. It opens a connection when there is none.
type link struct {
	session *Session
	source  signin.Source
	// login is the digest of the login, and token the latest of its tokens.
	login   string
	token   atomic.Pointer[credential.Secret]
	options upstream.Options
	life    context.Context
	end     context.CancelCauseFunc
	// pause is the service's last request to be left alone.
	pause atomic.Pointer[pause]

	mu      sync.Mutex
	conn    *upstream.Conn
	dialing *dial
	// used is set once the connection has had a call, and so may hold state.
	used bool
}

// A dial is one attempt to connect, which all callers share.
type dial struct {
	done chan struct{}
	err  error
}

func (s *Session) digest(p pass) string { return p.login.Digest(s.launch.ID + s.service) }

// linkFor returns the link of a login, and closes that of any other.
func (s *Session) linkFor(p pass) (*link, error) {
	s.secrets.add(p.login.Token)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.launch.life.Err() != nil {
		return nil, context.Cause(s.launch.life)
	}
	if k := s.link; k != nil && k.login == s.digest(p) {
		k.token.Store(&p.login.Token)
		return k, nil
	}
	k := &link{session: s, source: p.source, login: s.digest(p)}
	k.token.Store(&p.login.Token)
	client, err := p.source.Client(p.login, func() credential.Secret { return *k.token.Load() })
	if err != nil {
		return nil, err
	}
	k.options = upstream.Options{URL: p.login.URL.String(), HTTP: client, Peer: &s.shims}
	k.life, k.end = context.WithCancelCause(s.launch.life)
	context.AfterFunc(k.life, k.leave)
	if s.link != nil {
		s.outdated.Store(true)
		go s.link.close(errChanged)
	} else if s.saved.Login == k.login && s.saved.Resumable {
		k.conn, k.used = upstream.Resume(k.options, s.saved.State), true
	}
	s.saved = savedSession{}
	s.link = k
	return k, nil
}

// disconnect closes the session at the service. The next use opens another.
func (s *Session) disconnect(cause error) {
	s.mu.Lock()
	k := s.link
	s.link, s.saved = nil, savedSession{}
	s.forget()
	s.mu.Unlock()
	if k != nil {
		s.outdated.Store(true)
		k.close(cause)
	}
}

// introduce takes the agent's capabilities. A service learns them at the handshake, so a connection that was made
// with others is replaced, unless it may hold state.
func (s *Session) introduce(capabilities rpc.Object) {
	s.mu.Lock()
	for name, value := range s.wanted.Client { // An agent may run a shim for each of its subagents.
		if capabilities[name] == nil {
			capabilities = capabilities.With(name, value)
		}
	}
	s.wanted.Client = capabilities
	k := s.link
	s.mu.Unlock()
	if k != nil {
		k.dropIfMisinformed()
	}
}

func (k *link) dropIfMisinformed() {
	k.mu.Lock()
	conn, used := k.conn, k.used
	k.mu.Unlock()
	if conn != nil && !used && !conn.Declares(k.session.wantedNow().Client) {
		k.drop(conn, errReplaced)
	}
}

// current returns the connection of a link, or nil. The link may be nil too.
func (k *link) current() *upstream.Conn {
	if k == nil {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.conn
}

// connected returns the connection, and opens one if there is none.
func (k *link) connected(ctx context.Context, forCall bool) (*upstream.Conn, error) {
	for {
		k.mu.Lock()
		conn := k.conn
		k.used = conn != nil && (k.used || forCall)
		if conn == nil && k.dialing == nil {
			k.dialing = &dial{done: make(chan struct{})}
			go k.dial(k.dialing)
		}
		d := k.dialing
		k.mu.Unlock()
		if conn != nil {
			return conn, nil
		}
		if err := wait.For(ctx, d.done); err != nil {
			return nil, &upstream.Error{Cause: err}
		}
		if d.err != nil {
			return nil, d.err
		}
	}
}

func (k *link) dial(d *dial) {
	defer close(d.done)
	ctx, cancel := context.WithTimeoutCause(k.life, dialTimeout, errNoAnswer)
	defer cancel()
	s := k.session
	conn, err := upstream.Dial(ctx, k.options, s.wantedNow())
	if err == nil {
		conn.Listen()
	}
	k.mu.Lock()
	if err == nil && k.life.Err() != nil {
		go conn.Close(context.Cause(k.life))
		conn, err = nil, &upstream.Error{Cause: context.Cause(k.life)}
	}
	k.conn, k.dialing, d.err = conn, nil, err
	k.mu.Unlock()
	if err == nil {
		s.save(k, conn)
		k.dropIfMisinformed() // The agent may have introduced itself meanwhile.
	}
}

func (s *Session) wantedNow() upstream.State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.wanted
}

// drop discards a connection that is of no more use.
func (k *link) drop(conn *upstream.Conn, cause error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.conn == conn {
		k.conn, k.used = nil, false
		k.session.outdated.Store(true)
		go conn.Close(cause)
	}
}

func (k *link) close(cause error) {
	k.end(cause)
	k.mu.Lock()
	conn := k.conn
	k.conn = nil
	k.mu.Unlock()
	if conn != nil {
		conn.Close(cause)
	}
	k.options.HTTP.CloseIdleConnections()
}

// leave ends the connection's calls and streams. Unless close is called too, the next supervisor has the session.
func (k *link) leave() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.conn != nil {
		k.conn.Leave(context.Cause(k.life))
	}
}

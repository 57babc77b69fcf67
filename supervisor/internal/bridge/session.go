package bridge

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/rpc"
	"github.com/berth/berth/supervisor/internal/signin"
	"github.com/berth/berth/supervisor/internal/upstream"
)

const (
	// signInTimeout bounds a sign-in, including the commands that print the credential.
	signInTimeout = credential.Timeout + 5*time.Second
	// answerTimeout is how long a prompt waits for a service, and awayTimeout for one that was away the last time.
	answerTimeout = 10 * time.Second
	awayTimeout   = 3 * time.Second
)

var (
	errChanged  = errors.New("its URL or the login has changed")
	errNoAnswer = errors.New("it did not answer in time")
)

// A Session is one launch's session with one service. It follows the login: another login gets another session.
type Session struct {
	launch  *Launch
	service string
	secrets secrets
	shims   shims
	// bridge is that of the latest turn.
	bridge atomic.Pointer[Bridge]
	// catalog is what the service offered in this turn. It is nil once the service has said that this has changed.
	catalog atomic.Pointer[protocol.ServiceTools]
	// away is set while the service is away. outdated is set if the agent's lists may not be the service's.
	away, outdated atomic.Bool
	// shaken is set after a call that may have failed because the service went down.
	shaken atomic.Bool

	mu   sync.Mutex
	link *link
	// wanted is what a new connection starts from: the agent's capabilities and subscriptions.
	wanted upstream.State
	// saved is what the last supervisor has left, until there is a link.
	saved savedSession
}

func newSession(launch *Launch, service string) *Session {
	s := &Session{launch: launch, service: service}
	s.shims = shims{session: s, questions: map[string]chan rpc.Answer{}}
	s.saved = s.load()
	s.wanted = s.saved.State
	return s
}

// pass reads the settings and the login afresh.
func (s *Session) pass(ctx context.Context) (pass, error) {
	source, err := s.launch.borrower.Load().source(s.service)
	if err != nil {
		if errors.Is(err, ErrWithdrawn) {
			go s.disconnect(err)
		}
		return pass{}, err
	}
	p, err := passFrom(ctx, source)
	if errors.Is(err, signin.ErrAway) {
		err = AwayError{err}
	}
	return p, err
}

// check signs in, and tries the login by listing the service's tools. With an [AwayError] the pass still says whose
// login it is.
func (s *Session) check(ctx context.Context) (pass, protocol.ServiceTools, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, signInTimeout, errNoAnswer)
	defer cancel()
	p, err := s.pass(ctx)
	var catalog protocol.ServiceTools
	if err == nil {
		catalog, err = s.list(ctx, p)
	}
	s.away.Store(errors.As(err, new(AwayError)))
	if err != nil {
		s.outdated.Store(true)
		return p, catalog, err
	}
	s.catalog.Store(&catalog)
	if s.outdated.Swap(false) {
		s.shims.announceLists()
	}
	return p, catalog, nil
}

// list asks the service what it offers. One that is away gets less time.
func (s *Session) list(ctx context.Context, p pass) (protocol.ServiceTools, error) {
	if !s.away.Load() {
		return s.listWithin(ctx, p, answerTimeout)
	}
	began := time.Now()
	catalog, err := s.listWithin(ctx, p, awayTimeout)
	if err != nil && time.Since(began) >= awayTimeout {
		// It may only be slow, and must not count as away for ever.
		go func() {
			if _, err := s.listWithin(s.launch.life, p, answerTimeout); err == nil {
				s.away.Store(false)
			}
		}()
	}
	return catalog, err
}

func (s *Session) listWithin(
	ctx context.Context, p pass, limit time.Duration,
) (catalog protocol.ServiceTools, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errNoAnswer)
	defer cancel()
	err = s.do(ctx, p, rpc.Message{Method: rpc.ListTools}, func(conn *upstream.Conn) (err error) {
		state, _ := conn.State()
		catalog = protocol.ServiceTools{Instructions: state.Instructions, Capabilities: state.Server}
		catalog.Tools, err = conn.Tools(ctx)
		if err == nil {
			conn.Listen()
		}
		return err
	})
	failure, reached := errors.AsType[*upstream.Error](err)
	switch {
	case err == nil:
		return redacted(&s.secrets, catalog)
	case reached && p.rejectedBy(failure):
		return catalog, s.explain(p, err)
	case reached, errors.Is(err, signin.ErrAway):
		return catalog, AwayError{s.explain(p, err)}
	}
	return catalog, err
}

// Tools returns what the service offers. That needs no open turn.
func (s *Session) Tools(ctx context.Context) (protocol.ServiceTools, error) {
	if known := s.catalog.Load(); known != nil && s.bridge.Load().isOpen() {
		return *known, nil
	}
	_, catalog, err := s.check(ctx)
	return catalog, err
}

// call sends a request to the service, and returns the answer for the agent.
func (s *Session) call(ctx context.Context, p pass, request rpc.Message, peer upstream.Peer) rpc.Answer {
	// A write is not sent again, so a session that may not have outlasted a failure is tried with a list first.
	// That also keeps a call from hanging on a service that is away.
	if s.shaken.Swap(false) || s.away.Load() {
		_, err := s.list(ctx, p)
		s.away.Store(errors.As(err, new(AwayError)) && ctx.Err() == nil)
		if err != nil {
			return rpc.Explain(s.service, request.Method, rpc.NotMade(err))
		}
	}
	var got rpc.Answer
	called := false
	err := s.do(ctx, p, request, func(conn *upstream.Conn) (err error) {
		called = true
		got, err = conn.Call(ctx, request.Method, request.Params, peer)
		return err
	})
	if err == nil {
		return got
	}
	failure, reached := errors.AsType[*upstream.Error](err)
	if reached && ctx.Err() == nil && failure.Status/100 != 4 {
		s.shaken.Store(true)
	}
	refusal, answered := rpc.Answer{}, false
	if reached && !failure.Rejected() && !failure.Busy() {
		refusal, answered = failure.Answer()
	}
	switch reason := s.explain(p, err); {
	case !reached || !called || !failure.Sent:
		err = rpc.NotMade(reason)
	case failure.SessionLost:
		err = rpc.NotMade(errors.New("the service has lost the session, as after a restart; a new call opens another"))
	case answered:
		return refusal
	case failure.Status/100 == 4:
		err = fmt.Errorf("the call was refused: %w", reason)
	default:
		err = rpc.UnknownOutcome(reason)
	}
	return rpc.Explain(s.service, request.Method, err)
}

// explain turns an error into one that a terminal can show, without the credential, and with the way out.
func (s *Session) explain(p pass, err error) error {
	text := credential.Printable(string(s.secrets.redact([]byte(err.Error()))))
	failure, ok := errors.AsType[*upstream.Error](err)
	if !ok {
		return errors.New(text)
	}
	if after, asked := failure.RetryAfter(); asked {
		return fmt.Errorf("%s; it asks to be tried again in %v", text, after.Round(time.Second))
	}
	if errors.Is(err, errRenewed) || !p.rejectedBy(failure) {
		return errors.New(text)
	}
	stranger := p.login.Token.Reveal() == ""
	if stranger {
		text = "it needs a sign-in"
	}
	return RejectedError{fmt.Errorf("%s; %s", text, p.source.WayOut(failure.Status, failure.Header)), stranger}
}

// recheckStoredLogin ends the session, and the turn's access, unless the stored login is still theirs.
func (s *Session) recheckStoredLogin(ctx context.Context) {
	s.mu.Lock()
	k := s.link
	s.mu.Unlock()
	if k == nil || k.source.UsesCommand() {
		return
	}
	p, _ := passFrom(ctx, k.source) // A login that cannot be read is not theirs either.
	if ctx.Err() != nil || s.digest(p) == k.login {
		return
	}
	if b := s.bridge.Load(); b != nil {
		b.expire(p.change())
	}
	s.disconnect(p.change())
}

// rejectedBy reports whether it is the sign-in that a request has failed for.
func (p pass) rejectedBy(failure *upstream.Error) bool {
	return failure.Challenged() || failure.Rejected() && p.login.Token.Reveal() != ""
}

// change says why the pass is not the one that a turn began with.
func (p pass) change() error {
	if p.login.Token.Reveal() == "" && !p.source.UsesCommand() {
		return fmt.Errorf("the person has signed out, or changed its URL (%q signs in)", "berth login "+p.source.Name)
	}
	return errChanged
}

package bridge

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
)

var (
	errLaunchEnded = errors.New("the agent has exited")
	errStopping    = errors.New("the supervisor is stopping")
)

// A Launch has the sessions of one launch of an agent.
type Launch struct {
	// ID tells it from the pane's other launches.
	ID string
	// dir is where its sessions are noted for the next supervisor. With "" they are not.
	dir      string
	borrower atomic.Pointer[Borrower]
	log      hclog.Logger
	life     context.Context
	end      context.CancelCauseFunc

	mu       sync.Mutex
	sessions map[string]*Session
}

// NewLaunch returns a launch without sessions. When life ends first, its sessions stay open at their services.
func NewLaunch(life context.Context, id, dir string, borrower Borrower, log hclog.Logger) *Launch {
	l := &Launch{ID: id, dir: dir, log: log, sessions: map[string]*Session{}}
	l.SetBorrower(borrower)
	l.life, l.end = context.WithCancelCause(context.Background())
	stop := context.AfterFunc(life, func() { l.end(errStopping) })
	context.AfterFunc(l.life, func() { stop() })
	return l
}

// SetBorrower notes the pane as it is now. Its folder may have changed.
func (l *Launch) SetBorrower(borrower Borrower) { l.borrower.Store(&borrower) }

// Session returns the session with a service, which connects when it is first used.
func (l *Launch) Session(service string) *Session {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sessions[service] == nil {
		l.sessions[service] = newSession(l, service)
	}
	return l.sessions[service]
}

func (l *Launch) eachSession(do func(*Session)) {
	l.mu.Lock()
	sessions := slices.Collect(maps.Values(l.sessions))
	l.mu.Unlock()
	var all sync.WaitGroup
	for _, s := range sessions {
		all.Go(func() { do(s) })
	}
	all.Wait()
}

// End closes the sessions.
func (l *Launch) End() {
	l.end(errLaunchEnded)
	l.eachSession(func(s *Session) { s.disconnect(errLaunchEnded) })
}

// RecheckLogins ends each session and each turn's access whose stored login is gone, or has been replaced.
func (l *Launch) RecheckLogins(ctx context.Context) {
	l.eachSession(func(s *Session) { s.recheckStoredLogin(ctx) })
}

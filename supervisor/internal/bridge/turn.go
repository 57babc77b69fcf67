package bridge

import (
	"context"
	"errors"
	"sync"

	"github.com/berth/berth/sidecar"
)

var errTurnEnded = errors.New("the turn has ended")

// A Turn has the bridges of one turn of one agent.
type Turn struct {
	// ID is the sidecar's name for the turn. Since is the sequence number of a status that had this turn.
	ID    string
	Since uint64

	launch *Launch
	life   context.Context
	end    context.CancelCauseFunc

	// resuming lets calls that come at once share one sign-in.
	resuming sync.Mutex
	mu       sync.Mutex
	bridges  map[string]*Bridge
}

// NewTurn returns a turn without bridges. It ends with the launch, at the latest.
func (l *Launch) NewTurn(id string, since uint64) *Turn {
	t := &Turn{ID: id, Since: since, launch: l, bridges: map[string]*Bridge{}}
	t.life, t.end = context.WithCancelCause(l.life)
	return t
}

// End expires the bridges and cancels their calls. It does not block.
func (t *Turn) End() { t.end(errTurnEnded) }

// Bridge returns the bridge to a service, or nil. The turn may be nil too.
func (t *Turn) Bridge(service string) *Bridge {
	if t == nil || t.life.Err() != nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.bridges[service]
}

// Begin opens a bridge to each service that the settings still lend. A service that is away gets one too, since it
// may come back. After an error the turn must not start.
func (t *Turn) Begin(ctx context.Context, services []string) (sidecar.SignedIn, error) {
	var mu sync.Mutex
	terms := map[string]sidecar.Terms{}
	away, err := t.checkEach(ctx, services, func(session *Session, p pass, tools string) error {
		bridge, err := t.open(session, p)
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			terms[session.service] = sidecar.Terms{Login: bridge.login, Tools: tools}
		}
		return err
	})
	return sidecar.SignedIn{Terms: terms, Away: away}, err
}

// Verify signs in for a prompt that joins the turn, and leaves the bridges as they are.
func (t *Turn) Verify(ctx context.Context, services []string) (away map[string]string, err error) {
	return t.checkEach(ctx, services, func(*Session, pass, string) error { return nil })
}

// checkEach signs in to all services at once, and calls lend for each that does not stop the prompt. tools is the
// digest of its tools, or "" if it is away. checkEach returns the reason for each that is away.
func (t *Turn) checkEach(
	ctx context.Context, services []string, lend func(session *Session, p pass, tools string) error,
) (map[string]string, error) {
	failures, reasons := make([]error, len(services)), make([]error, len(services))
	var all sync.WaitGroup
	for i, name := range services {
		all.Go(func() {
			session := t.launch.Session(name)
			p, catalog, err := session.check(ctx)
			// A reason may quote the service, which is for the person and not for the log.
			switch {
			case errors.Is(err, ErrWithdrawn):
				return
			case errors.As(err, new(AwayError)):
				t.launch.log.Warn("service.away", "service", name)
				reasons[i], err = err, lend(session, p, "")
			case err == nil:
				err = lend(session, p, catalog.Digest())
			}
			if err != nil {
				t.launch.log.Warn("service.sign_in_failed", "service", name)
				failures[i] = explainSignIn(name, err)
			}
		})
	}
	all.Wait()
	away := map[string]string{}
	for i, reason := range reasons {
		if reason != nil {
			away[services[i]] = reason.Error()
		}
	}
	return away, errors.Join(failures...)
}

// Resume opens the bridge of a turn that began under another supervisor, if the login is still the same.
func (t *Turn) Resume(ctx context.Context, service string, terms sidecar.Terms) (*Bridge, error) {
	t.resuming.Lock()
	defer t.resuming.Unlock()
	if bridge := t.Bridge(service); bridge != nil {
		return bridge, nil
	}
	session := t.launch.Session(service)
	p, err := session.pass(ctx)
	if err == nil && p.login.Digest(t.ID) != terms.Login {
		err = expired(p.change())
	}
	if err != nil {
		return nil, explainSignIn(service, err)
	}
	// The list says which calls are safe to repeat, and which headers they need. A call meets any error again.
	_, _ = session.list(ctx, p)
	return t.open(session, p)
}

// open keeps the first bridge, should two sign-ins race.
func (t *Turn) open(session *Session, p pass) (_ *Bridge, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	bridge := t.bridges[session.service]
	if bridge == nil {
		bridge, err = listen(t, session, p)
		t.bridges[session.service] = bridge
	}
	return bridge, err
}

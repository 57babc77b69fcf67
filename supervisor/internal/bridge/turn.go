package bridge

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/protocol"
)

var (
	errTurnEnded = errors.New("the turn has ended")
	errStopping  = errors.New("the supervisor is stopping")
)

// A Turn has the bridges of one turn of one agent.
type Turn struct {
	// ID is the sidecar's name for the turn. Since is the sequence number of a status that had this turn.
	ID    string
	Since uint64

	borrower Borrower
	log      hclog.Logger
	life     context.Context
	end      context.CancelCauseFunc

	// resuming lets calls that come at once share one sign-in.
	resuming sync.Mutex
	mu       sync.Mutex
	bridges  map[string]*Bridge
}

// NewTurn returns a turn without bridges. It ends when life does, at the latest.
func NewTurn(life context.Context, id string, since uint64, borrower Borrower, log hclog.Logger) *Turn {
	t := &Turn{ID: id, Since: since, borrower: borrower, log: log, bridges: map[string]*Bridge{}}
	t.life, t.end = context.WithCancelCause(context.Background())
	stop := context.AfterFunc(life, func() { t.end(errStopping) })
	context.AfterFunc(t.life, func() { stop() })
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

// Begin opens a bridge to each service that the settings still lend. If one
// fails, the turn must not start.
func (t *Turn) Begin(ctx context.Context, services []string) (map[string]sidecar.Terms, error) {
	var mu sync.Mutex
	terms := map[string]sidecar.Terms{}
	return terms, t.each(services, func(name string) error {
		up, err := t.borrower.signIn(ctx, name, nil)
		if err != nil {
			return err
		}
		bridge, err := t.open(name, up)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		terms[name] = sidecar.Terms{Login: bridge.login, Tools: digestOf(bridge.Tools())}
		return nil
	})
}

// Verify signs in for a prompt that joins the turn, and leaves the bridges as they are.
func (t *Turn) Verify(ctx context.Context, services []string) error {
	return t.each(services, func(name string) error {
		_, err := t.borrower.Tools(ctx, name)
		return err
	})
}

func (t *Turn) each(services []string, signIn func(name string) error) error {
	failures := make([]error, len(services))
	var all sync.WaitGroup
	for i, name := range services {
		all.Go(func() {
			if err := signIn(name); err != nil && !errors.Is(err, ErrWithdrawn) {
				// The reason may quote the service, which is for the person and not for the log.
				t.log.Warn("service.sign_in_failed", "service", name)
				failures[i] = err
			}
		})
	}
	all.Wait()
	return errors.Join(failures...)
}

// Resume opens the bridge of a turn that began under another supervisor, if the
// login is still the same.
func (t *Turn) Resume(ctx context.Context, service string, terms sidecar.Terms) (*Bridge, error) {
	t.resuming.Lock()
	defer t.resuming.Unlock()
	if bridge := t.Bridge(service); bridge != nil {
		return bridge, nil
	}
	up, err := t.borrower.signIn(ctx, service, func(l login) error {
		if l.digest(t.ID) != terms.Login {
			return expired(errChanged)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t.open(service, up)
}

// open keeps the first bridge, should two sign-ins race.
func (t *Turn) open(service string, up *upstream) (*Bridge, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if first := t.bridges[service]; first != nil {
		go up.close()
		return first, nil
	}
	bridge, err := listen(t, service, up)
	if err != nil {
		go up.close()
		return nil, err
	}
	t.bridges[service] = bridge
	return bridge, nil
}

func digestOf(catalog protocol.ServiceTools) string {
	sum := sha256.Sum256(encode(catalog.Tools))
	return hex.EncodeToString(sum[:])
}

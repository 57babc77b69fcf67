// Package lending lends an agent its services, one turn at a time.
//
// Only the pane's sidecar can say that a turn is open. The caller's word does not
// count, since the agent has the same token as the sidecar.
package lending

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/bridge"
	"github.com/berth/berth/supervisor/internal/monitor"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

var errNoTurn = errors.New("no turn is open, and a service is lent for one turn at a time; " +
	`if the agent is working, either its hooks are off or the sign-in fails, which "berth doctor" would show`)

// A Lender opens and closes the bridges to services. They all end with the supervisor.
type Lender struct {
	Monitor *monitor.Monitor
	mu      sync.Mutex
	// turns has the open turn of each pane that has services.
	turns map[string]*bridge.Turn
}

// openBridge returns the bridge that a pane has to a service, or nil.
func (l *Lender) openBridge(pane, service string) *bridge.Bridge {
	l.mu.Lock()
	turn := l.turns[pane]
	l.mu.Unlock()
	return turn.Bridge(service)
}

// borrower returns what it takes to sign in to the caller's services.
func (l *Lender) borrower(ctx context.Context, c access.Caller) (bridge.Borrower, error) {
	if !c.IsAgent() {
		return bridge.Borrower{}, api.Errorf(api.Denied, "only an agent's pane has services")
	}
	environ, dir, err := l.Monitor.HelperEnviron(ctx, c.Record)
	return bridge.Borrower{Environ: environ, Dir: dir, Service: func(name string) (settings.Service, error) {
		config, err := settings.Load(c.Launch.Settings)
		if err != nil {
			return settings.Service{}, err
		}
		if config.Services[name] == nil || !c.MayUseService(config, name) {
			return settings.Service{}, bridge.ErrWithdrawn
		}
		return config.Service(name)
	}}, err
}

// turnOf returns the turn that the caller's sidecar has open, and what the sidecar has kept of it.
func (l *Lender) turnOf(ctx context.Context, c access.Caller) (*bridge.Turn, sidecar.ServiceAccess, error) {
	borrower, err := l.borrower(ctx, c)
	if err != nil {
		return nil, sidecar.ServiceAccess{}, err
	}
	status, err := l.Monitor.Sidecar(c.Pane).Status(ctx)
	if err != nil {
		return nil, sidecar.ServiceAccess{}, err
	}
	if status.Services == nil {
		return nil, sidecar.ServiceAccess{}, errNoTurn
	}
	lent := *status.Services
	l.mu.Lock()
	defer l.mu.Unlock()
	switch last := l.turns[c.Pane]; {
	case last != nil && last.ID == lent.Turn:
		return last, lent, nil
	case last != nil && last.Since > status.Seq:
		return nil, lent, errNoTurn // A later turn has begun since the sidecar answered.
	case l.turns == nil:
		l.turns = map[string]*bridge.Turn{}
	}
	turn := bridge.NewTurn(l.Monitor.Life, lent.Turn, status.Seq, borrower, l.Monitor.Log.With("pane", c.Pane))
	l.turns[c.Pane] = turn
	go l.endWhenOver(c.Pane, turn)
	return turn, lent, nil
}

// endWhenOver ends a turn at the first status that no longer has it. It does so within
// the change of the record, so that nobody who has seen the agent idle can find a bridge open.
func (l *Lender) endWhenOver(pane string, turn *bridge.Turn) {
	_, _ = l.Monitor.Panes.Await(l.Monitor.Life, pane, func(r records.Record) bool {
		over := r.Status.Seq > turn.Since && (r.Status.Services == nil || r.Status.Services.Turn != turn.ID)
		if over {
			turn.End()
		}
		return over
	})
	turn.End()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.turns[pane] == turn {
		delete(l.turns, pane)
	}
}

// SignIn signs in to each of the caller's services for a prompt, or checks that it still is.
func (l *Lender) SignIn(ctx context.Context, c access.Caller, _ struct{}) (sidecar.ServiceAccess, error) {
	turn, lent, err := l.turnOf(ctx, c)
	switch {
	case errors.Is(err, errNoTurn):
		// The sidecar knows that its turn has ended.
		return sidecar.ServiceAccess{Terms: map[string]sidecar.Terms{}}, nil
	case err != nil:
		return sidecar.ServiceAccess{}, err
	case lent.Terms != nil:
		return lent, turn.Verify(ctx, c.Launch.Services)
	}
	lent.Terms, err = turn.Begin(ctx, c.Launch.Services)
	return lent, err
}

// Bridge returns the caller's bridge to a service. A supervisor that has taken over
// in the middle of a turn opens it again, on the terms that the sidecar has kept.
func (l *Lender) Bridge(ctx context.Context, c access.Caller, service string) (*bridge.Bridge, error) {
	if open := l.openBridge(c.Pane, service); open != nil {
		return open, nil
	}
	turn, lent, err := l.turnOf(ctx, c)
	if err != nil {
		return nil, err
	}
	if lent.Terms == nil {
		return nil, errNoTurn
	}
	terms, ok := lent.Terms[service]
	if !ok {
		return nil, fmt.Errorf("pane %s has no service %q in this turn", c.Pane, service)
	}
	return turn.Resume(ctx, service, terms)
}

// Address returns the address and the token of the caller's bridge to a service.
func (l *Lender) Address(ctx context.Context, c access.Caller, service protocol.Named) (protocol.Bridge, error) {
	open, err := l.Bridge(ctx, c, service.Name)
	if err != nil {
		return protocol.Bridge{}, err
	}
	return open.Access()
}

// Tools lists a service's tools. That needs no open turn.
func (l *Lender) Tools(ctx context.Context, c access.Caller, service protocol.Named) (protocol.ServiceTools, error) {
	if open := l.openBridge(c.Pane, service.Name); open != nil {
		return open.Tools(), nil
	}
	borrower, err := l.borrower(ctx, c)
	if err != nil {
		return protocol.ServiceTools{}, err
	}
	return borrower.Tools(ctx, service.Name)
}

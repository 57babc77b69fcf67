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
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/bridge"
	"github.com/berth/berth/supervisor/internal/monitor"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/records"
)

var errNoTurn = errors.New("no turn is open, and a service is lent for one turn at a time; " +
	`if the agent is working, either its hooks are off or the sign-in fails, which "berth doctor" would show`)

// A Lender opens and closes the sessions with services, and the bridges to them.
type Lender struct {
	Monitor *monitor.Monitor
	mu      sync.Mutex
	// launches has the running launches that have services, by their ids.
	launches map[string]*bridge.Launch
	// turns has the open turn of each of their panes.
	turns map[string]*bridge.Turn
}

// openBridge returns the bridge that a pane has to a service, or nil.
func (l *Lender) openBridge(pane, service string) *bridge.Bridge {
	l.mu.Lock()
	turn := l.turns[pane]
	l.mu.Unlock()
	return turn.Bridge(service)
}

// turnOf returns the turn that the caller's sidecar has open, and what the sidecar has kept of it.
func (l *Lender) turnOf(ctx context.Context, c access.Caller) (*bridge.Turn, sidecar.ServiceAccess, error) {
	launch, err := l.launchOf(ctx, c)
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
	turn := launch.NewTurn(lent.Turn, status.Seq)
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
func (l *Lender) SignIn(ctx context.Context, c access.Caller, _ struct{}) (sidecar.SignedIn, error) {
	turn, lent, err := l.turnOf(ctx, c)
	switch {
	case errors.Is(err, errNoTurn):
		// The sidecar knows that its turn has ended.
		return sidecar.SignedIn{Terms: map[string]sidecar.Terms{}}, nil
	case err != nil:
		return sidecar.SignedIn{}, err
	case lent.Terms != nil:
		away, err := turn.Verify(ctx, c.Launch.Services)
		return sidecar.SignedIn{Terms: lent.Terms, Away: away}, err
	}
	return turn.Begin(ctx, c.Launch.Services)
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

// Serve passes on a shim's message that does not come through a bridge's own address: any from a host, and any but
// the call of a tool.
func (l *Lender) Serve(ctx context.Context, c access.Caller, service string, r bridge.Request) error {
	if r.IsRequest() && r.Need() != bridge.NeedsLaunch {
		open, err := l.Bridge(ctx, c, service)
		if err == nil {
			open.Serve(r)
			return nil
		}
		if r.Need() == bridge.NeedsTurn || !errors.Is(err, errNoTurn) {
			return err
		}
		if coming, _ := l.Monitor.Sidecar(c.Pane).PromptComing(ctx); !coming {
			return err
		}
	}
	session, err := l.Session(ctx, c, service)
	switch {
	case err != nil:
	case r.IsRequest():
		session.ServeBetweenTurns(r)
	default:
		session.Take(r.Message)
	}
	return err
}

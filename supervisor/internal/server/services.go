package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/bridge"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// A pane's sidecar says when a turn is open. The routes here take no word of
// their caller for it, since the agent has the same token as the sidecar.

var errNoTurn = errors.New("no turn is open, and a service is lent for one turn at a time; " +
	`if the agent is working, either its hooks are off or the sign-in fails, which "berth doctor" would show`)

// loans has the open turn of each pane that has services.
type loans struct {
	mu    sync.Mutex
	turns map[string]*bridge.Turn
}

func (l *loans) get(pane string) *bridge.Turn {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.turns[pane]
}

// confineServices keeps a pane from passing on a service that it may not have.
func (c caller) confineServices(draft *plan.Draft, config settings.Settings) error {
	beyond := func(name string) bool {
		return !c.isPerson() && !slices.Contains(config.ServicesOf(""), name) && !c.mayHave(config, name)
	}
	if err := draft.CheckServices(config); err != nil {
		return err
	}
	if i := slices.IndexFunc(draft.Lent, beyond); i >= 0 && draft.Kind.IsAgent() {
		return api.Errorf(api.Denied, "the profile has the service %s, which pane %s has not; launch it from outside any pane, or give that pane's profile the service too",
			draft.Lent[i], c.Pane)
	}
	draft.Lent = slices.DeleteFunc(draft.Lent, beyond)
	return nil
}

// mayHave reports whether a pane was launched with a service, and the settings
// still give it that.
func (c caller) mayHave(config settings.Settings, service string) bool {
	return slices.Contains(c.Launch.Services, service) && slices.Contains(config.ServicesOf(c.Profile), service)
}

// borrower returns what the caller's services are signed in from.
func (s *server) borrower(ctx context.Context, c caller) (bridge.Borrower, error) {
	if !c.IsAgent() {
		return bridge.Borrower{}, api.Errorf(api.Denied, "only an agent's pane has services")
	}
	environ, dir, err := s.localTo(ctx, c.Record)
	return bridge.Borrower{
		// Without the token and the mark of a pane that the launcher ran in.
		Environ: launchspec.EnvPolicy{Mode: launchspec.EnvInherit}.Scrub(environ, nil).Env,
		Dir:     dir,
		Service: func(name string) (settings.Service, error) {
			config, err := settings.Load(c.Launch.Settings)
			if err != nil {
				return settings.Service{}, err
			}
			if config.Services[name] == nil || !c.mayHave(config, name) {
				return settings.Service{}, bridge.ErrWithdrawn
			}
			return config.Service(name)
		},
	}, err
}

// loan returns the turn that the caller's sidecar has open. It ends with the
// first status that no longer has it.
func (s *server) loan(ctx context.Context, c caller) (*bridge.Turn, sidecar.Loan, error) {
	borrower, err := s.borrower(ctx, c)
	if err != nil {
		return nil, sidecar.Loan{}, err
	}
	status, err := s.sidecar(c.Pane).Status(ctx)
	if err != nil {
		return nil, sidecar.Loan{}, err
	}
	if status.Loan == nil {
		return nil, sidecar.Loan{}, errNoTurn
	}
	loan := *status.Loan
	over := func(r records.Record) bool {
		return r.Pane == "" || !r.Live() || r.Status.Seq > status.Seq && (r.Status.Loan == nil || r.Status.Loan.Turn != loan.Turn)
	}
	s.loans.mu.Lock()
	defer s.loans.mu.Unlock()
	last := s.loans.turns[c.Pane]
	if last != nil && last.ID == loan.Turn {
		return last, loan, nil
	}
	if last != nil && last.Since > status.Seq {
		return nil, loan, errNoTurn // A later turn has begun since the sidecar answered.
	}
	turn := bridge.NewTurn(s.life, loan.Turn, status.Seq, borrower, s.log.With("pane", c.Pane))
	if s.loans.turns == nil {
		s.loans.turns = map[string]*bridge.Turn{}
	}
	s.loans.turns[c.Pane] = turn
	go s.endWith(c.Pane, turn, over)
	return turn, loan, nil
}

// endWith ends a turn within the change of the record, so that nobody who has
// seen the agent idle can find the bridge open.
func (s *server) endWith(pane string, turn *bridge.Turn, over func(records.Record) bool) {
	_, _ = s.panes.await(s.life, pane, func(r records.Record) bool {
		if over(r) {
			turn.End()
		}
		return over(r)
	})
	turn.End()
	s.loans.mu.Lock()
	defer s.loans.mu.Unlock()
	if s.loans.turns[pane] == turn {
		delete(s.loans.turns, pane)
	}
}

// signIn verifies each of the caller's services, for a prompt.
func (s *server) signIn(ctx context.Context, c caller, _ none) (sidecar.Loan, error) {
	turn, loan, err := s.loan(ctx, c)
	if errors.Is(err, errNoTurn) {
		return sidecar.Loan{Terms: map[string]sidecar.Terms{}}, nil // The sidecar knows that its turn has ended.
	}
	if err != nil {
		return sidecar.Loan{}, err
	}
	if loan.Terms != nil {
		return loan, turn.Verify(ctx, c.Launch.Services)
	}
	loan.Terms, err = turn.Begin(ctx, c.Launch.Services)
	return loan, err
}

// bridge returns the caller's bridge to a service. A supervisor that has taken
// over in mid-turn opens it anew, on the terms that the sidecar has kept.
func (s *server) bridge(ctx context.Context, c caller, name string) (*bridge.Bridge, error) {
	if open := s.loans.get(c.Pane).Bridge(name); open != nil {
		return open, nil
	}
	turn, loan, err := s.loan(ctx, c)
	if err != nil {
		return nil, err
	}
	if loan.Terms == nil {
		return nil, errNoTurn
	}
	terms, lent := loan.Terms[name]
	if !lent {
		return nil, fmt.Errorf("pane %s has no service %q in this turn", c.Pane, name)
	}
	return turn.Resume(ctx, name, terms)
}

func (s *server) serviceBridge(ctx context.Context, c caller, request protocol.Named) (protocol.Bridge, error) {
	open, err := s.bridge(ctx, c, request.Name)
	if err != nil {
		return protocol.Bridge{}, err
	}
	return open.Access()
}

// serviceCall is the bridge for a shim on a host, where our loopback is out of reach.
func (s *server) serviceCall(w http.ResponseWriter, request *http.Request, c caller, _ records.Record) error {
	open, err := s.bridge(request.Context(), c, request.PathValue("service"))
	if err != nil {
		return err
	}
	access, err := open.Access()
	if err == nil {
		request.Header.Set("Authorization", "Bearer "+string(access.Token))
		open.ServeHTTP(w, request)
	}
	return err
}

func (s *server) serviceTools(ctx context.Context, c caller, request protocol.Named) (protocol.ServiceTools, error) {
	if open := s.loans.get(c.Pane).Bridge(request.Name); open != nil {
		return open.Tools(), nil
	}
	borrower, err := s.borrower(ctx, c)
	if err != nil {
		return protocol.ServiceTools{}, err
	}
	return borrower.Tools(ctx, request.Name)
}

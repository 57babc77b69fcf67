package pane

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// signInPatience is a little more than the supervisor allows itself.
	signInPatience = 28 * time.Second
	// signInTries is how many supervisors may die under one sign-in.
	signInTries = 3
)

var errSupervisorLost = errors.New(`the supervisor went away while it signed in to the services; "berth logs" may say why`)

// A lender opens and closes the loan of an agent's services. The loan is part
// of the pane's status, so the supervisor hears of its end before it hears that
// the agent is idle, and the next supervisor finds it there.
type lender struct {
	pane *pane
	// token is empty if the agent has no services.
	token launchspec.Token
	tools *toolsGate
	// opening is held through a sign-in.
	opening sync.Mutex
	// closed is set once the agent has exited.
	closed atomic.Bool
}

// begin signs in for a prompt. One that joins a running turn leaves that turn's
// loan as it is, whether or not it is turned down.
func (l *lender) begin(ctx context.Context) error {
	if l.token == "" {
		return nil
	}
	l.opening.Lock()
	defer l.opening.Unlock()
	for {
		if err := l.signIn(ctx); err != nil {
			return err
		}
		// If the turn before has ended meanwhile, this prompt needs a loan of its own.
		if loan := l.pane.journal.current().Loan; loan != nil {
			l.tools.current(ctx, loan.Terms)
			return nil
		}
	}
}

// resume lends to a turn that no prompt began: one that waited behind another,
// or the agent's own. It is too late to refuse such a turn, so its calls fail.
func (l *lender) resume(working func() bool) {
	if l.token == "" || l.pane.journal.current().Loan != nil {
		return
	}
	l.opening.Lock()
	defer l.opening.Unlock()
	if l.pane.journal.current().Loan != nil || !working() {
		return
	}
	if l.signIn(l.pane.life) != nil || !working() {
		l.end()
	}
}

// signIn opens a loan unless one is open. The turn may end before it returns.
func (l *lender) signIn(ctx context.Context) error {
	var before wire.Loan
	l.pane.journal.update(func(s *wire.Status) {
		if !l.closed.Load() {
			s.Loan = cmp.Or(s.Loan, &wire.Loan{Turn: rand.Text()})
			before = *s.Loan
		}
	})
	if before.Turn == "" {
		return errExited
	}
	terms, err := l.ask(ctx)
	l.pane.journal.update(func(s *wire.Status) {
		switch {
		case s.Loan == nil || s.Loan.Turn != before.Turn || before.Terms != nil:
		case err != nil:
			s.Loan = nil
		default:
			s.Loan = &wire.Loan{Turn: before.Turn, Terms: terms}
		}
	})
	return err
}

func (l *lender) end() { l.pane.journal.update(func(s *wire.Status) { s.Loan = nil }) }

// close ends the loan of an agent that has exited, and lets no other begin.
func (l *lender) close() {
	l.closed.Store(true)
	l.end()
}

// ask has the supervisor sign in, and starts one if there is none.
func (l *lender) ask(ctx context.Context) (terms map[string]wire.Terms, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, signInPatience, errors.New(`the supervisor did not sign in to the services in time; try "berth supervisor restart"`))
	defer cancel()
	for range signInTries {
		if err := l.pane.home.ReviveSupervisor(ctx); err != nil {
			return nil, fmt.Errorf("cannot start the supervisor, which signs in to the services: %w", err)
		}
		if terms, err = l.post(ctx); !errors.Is(err, errSupervisorLost) {
			break
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	return terms, err
}

func (l *lender) post(ctx context.Context) (map[string]wire.Terms, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://berth/v1/services", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+string(l.token))
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return home.Dial(ctx, l.pane.home.Socket()) }
	response, err := (&http.Transport{DialContext: dial, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return nil, errSupervisorLost
	}
	defer response.Body.Close()
	// The answer is a loan, or an error.
	var answer struct {
		wire.Loan
		Message string `json:"message"`
	}
	switch err := json.NewDecoder(response.Body).Decode(&answer); {
	case answer.Message != "":
		return nil, errors.New(answer.Message)
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf(`the supervisor answered %q; it may be of another version, so try "berth supervisor restart"`, response.Status)
	case err != nil || answer.Terms == nil:
		return nil, errSupervisorLost
	}
	return answer.Terms, nil
}

func (p *pane) serviceListed(ctx context.Context, listed wire.ServiceListed) (wire.None, error) {
	r, err := p.current(ctx)
	if err == nil {
		r.tools.listed(listed.Service, listed.Tools)
	}
	return wire.None{}, err
}

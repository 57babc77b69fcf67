package turn

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/lifecycle"
	"github.com/berth/berth/sidecar/internal/status"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// signInTimeout is a little more than the supervisor allows itself.
	signInTimeout = 28 * time.Second
	// signInTries is how many supervisors may die during one sign-in.
	signInTries = 3
)

var (
	errSupervisorLost = errors.New(`the supervisor went away while it signed in to the services; ` +
		`"berth logs" may say why`)
	errSignInTimeout = errors.New(`the supervisor did not sign in to the services in time; ` +
		`try "berth supervisor restart"`)
)

// Services is the hook that lends an agent its services, for one turn at a time. That access is
// part of the pane's status, so the supervisor hears of its end before it hears that the
// agent is idle, and the next supervisor finds it there.
type Services struct {
	// Life ends with the program.
	Life   context.Context
	Status *status.Owner
	// Working reports whether the agent is in a turn.
	Working func() bool
	// SignIn is [SignIn], for this launch.
	SignIn func(context.Context) (wire.SignedIn, error)
	// AwaitTools is [ToolsReady.AwaitCurrent].
	AwaitTools func(context.Context, map[string]wire.Terms)
	// PromptsOnly is set in the chat and ACP lanes, where only a prompt gives access.
	PromptsOnly bool
	// Off is set if the agent has no services.
	Off atomic.Bool

	// signingIn is held during a sign-in.
	signingIn sync.Mutex
	// away is [wire.SignedIn.Away], from the last sign-in.
	away atomic.Pointer[map[string]string]
}

// Admit signs in for a prompt. A prompt that joins a running turn leaves that
// turn's access as it is, whether or not the prompt is refused.
func (s *Services) Admit(ctx context.Context) error {
	if s.Off.Load() {
		return nil
	}
	s.signingIn.Lock()
	defer s.signingIn.Unlock()
	for {
		if err := s.open(ctx); err != nil {
			return err
		}
		// If the turn before has ended meanwhile, this prompt needs access of its own.
		if access := s.Status.Current().Services; access != nil {
			present := maps.Clone(access.Terms)
			maps.DeleteFunc(present, func(_ string, terms wire.Terms) bool { return terms.Tools == "" })
			s.AwaitTools(ctx, present)
			return nil
		}
	}
}

// Away returns the reason for each service that was away at the last sign-in.
func (s *Services) Away() map[string]string {
	if away := s.away.Load(); away != nil {
		return *away
	}
	return nil
}

// Observe is the hook's [Hook.Observe].
func (s *Services) Observe(event Event) {
	switch e := event.(type) {
	case ToolStart:
		if !s.Off.Load() && !s.PromptsOnly && e.Began.IsZero() { // A call that has begun cannot wait for a sign-in.
			s.openLate()
		}
	case Cancelled:
		if !s.Working() {
			s.end()
		}
	case End, Revoke:
		s.end()
	case ServersRejected:
		s.Off.Store(true)
	}
}

// openLate lends to a turn that no prompt began: one that waited behind another, or the
// agent's own. It is too late to refuse such a turn, so if the sign-in fails, its calls fail.
func (s *Services) openLate() {
	if s.Status.Current().Services != nil {
		return
	}
	s.signingIn.Lock()
	defer s.signingIn.Unlock()
	if s.Status.Current().Services != nil || !s.Working() {
		return
	}
	if s.open(s.Life) != nil || !s.Working() {
		s.end()
	}
}

// open signs in, and gives access unless the agent has it. The turn may end before it returns.
func (s *Services) open(ctx context.Context) error {
	var before *wire.ServiceAccess
	s.Status.ChangeAccess(func(access *wire.ServiceAccess) *wire.ServiceAccess {
		if s.Life.Err() == nil {
			access = cmp.Or(access, &wire.ServiceAccess{Turn: rand.Text()})
			before = access
		}
		return access
	})
	if before == nil {
		return lifecycle.ErrExited
	}
	signedIn, err := s.SignIn(ctx)
	s.away.Store(&signedIn.Away)
	s.Status.ChangeAccess(func(access *wire.ServiceAccess) *wire.ServiceAccess {
		switch {
		case access == nil || access.Turn != before.Turn || before.Terms != nil:
			return access
		case err != nil:
			return nil
		default:
			return &wire.ServiceAccess{Turn: before.Turn, Terms: signedIn.Terms}
		}
	})
	return err
}

func (s *Services) end() {
	s.Status.ChangeAccess(func(*wire.ServiceAccess) *wire.ServiceAccess { return nil })
}

// SignIn has the supervisor sign in to the services of the token's launch. It starts a supervisor if none runs.
func SignIn(ctx context.Context, h home.Home, token launchspec.Token) (got wire.SignedIn, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, signInTimeout, errSignInTimeout)
	defer cancel()
	for range signInTries {
		if err := h.ReviveSupervisor(ctx); err != nil {
			return got, fmt.Errorf("cannot start the supervisor, which signs in to the services: %w", err)
		}
		got, err = postSignIn(ctx, h, token)
		if !errors.Is(err, errSupervisorLost) {
			break
		}
		if ctx.Err() != nil {
			return got, context.Cause(ctx)
		}
	}
	return got, err
}

func postSignIn(ctx context.Context, h home.Home, token launchspec.Token) (none wire.SignedIn, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://berth/v1/services", nil)
	if err != nil {
		return none, err
	}
	request.Header.Set("Authorization", "Bearer "+string(token))
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return home.Dial(ctx, h.Socket()) }
	response, err := (&http.Transport{DialContext: dial, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return none, errSupervisorLost
	}
	defer response.Body.Close()
	// The answer has the terms, or an error's message.
	var answer struct {
		wire.SignedIn
		Message string `json:"message"`
	}
	switch err := json.NewDecoder(response.Body).Decode(&answer); {
	case answer.Message != "":
		return none, errors.New(answer.Message)
	case response.StatusCode != http.StatusOK:
		return none, fmt.Errorf(`the supervisor answered %q; it may be of another version, `+
			`so try "berth supervisor restart"`, response.Status)
	case err != nil || answer.Terms == nil:
		return none, errSupervisorLost
	}
	return answer.SignedIn, nil
}

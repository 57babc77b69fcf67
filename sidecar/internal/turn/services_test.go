package turn

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/berth/berth/sidecar/internal/status"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A lending is the hook with a made-up supervisor.
type lending struct {
	Services
	exit    context.CancelFunc
	working bool
	signIns int
	// during runs in each sign-in, and returns its error.
	during func() error
}

func newLending(t *testing.T) *lending {
	l := &lending{working: true, during: func() error { return nil }}
	l.Life, l.exit = context.WithCancel(t.Context())
	l.Status, l.Working = status.New(), func() bool { return l.working }
	l.AwaitTools = func(context.Context, map[string]wire.Terms) {}
	l.SignIn = func(context.Context) (wire.SignedIn, error) {
		l.signIns++
		return wire.SignedIn{Terms: map[string]wire.Terms{"notes": {}}}, l.during()
	}
	return l
}

func TestWhenAnAgentHasItsServices(t *testing.T) {
	fails := func() error { return errors.New("no sign-in") }
	for _, test := range []struct {
		name string
		// acts returns the error of its last prompt.
		acts            func(l *lending) error
		access, refused bool
	}{
		{"in a turn", func(l *lending) error { return l.Admit(t.Context()) }, true, false},
		{"after it", func(l *lending) error { defer l.Observe(End{}); return l.Admit(t.Context()) }, false, false},
		{"once revoked", func(l *lending) error {
			defer l.Observe(Revoke{})
			return l.Admit(t.Context())
		}, false, false},
		{"the sign-in fails", func(l *lending) error { l.during = fails; return l.Admit(t.Context()) }, false, true},
		{"after the exit", func(l *lending) error { l.exit(); return l.Admit(t.Context()) }, false, true},
		{"a refused prompt leaves the running turn alone", func(l *lending) error {
			_ = l.Admit(t.Context())
			l.during = fails
			defer l.Observe(Cancelled{})
			return l.Admit(t.Context())
		}, true, true},
		{"a cancelled prompt that began no turn", func(l *lending) error {
			l.working = false
			defer l.Observe(Cancelled{})
			return l.Admit(t.Context())
		}, false, false},
		{"the turn before ends during the sign-in", func(l *lending) error {
			l.during = func() error {
				if l.signIns == 1 {
					l.Observe(End{})
				}
				return nil
			}
			return l.Admit(t.Context())
		}, true, false},
		{"a turn without a prompt", func(l *lending) error { l.Observe(ToolStart{}); return nil }, true, false},
		{"a tool that has begun", func(l *lending) error {
			l.Observe(ToolStart{Began: time.Now()})
			return nil
		}, false, false},
		{"a tool between turns", func(l *lending) error {
			l.working = false
			l.Observe(ToolStart{})
			return nil
		}, false, false},
		{"it rejects its servers", func(l *lending) error {
			l.Observe(ServersRejected{})
			return l.Admit(t.Context())
		}, false, false},
	} {
		l := newLending(t)
		err := test.acts(l)
		access := l.Status.Current().Services
		if (access != nil) != test.access || (err != nil) != test.refused || access != nil && access.Terms == nil {
			t.Errorf("%s: the access is %v, and the error %v", test.name, access, err)
		}
	}
}

package pane

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

// This file serves the queue of prompts that the supervisor holds for the pane.

// wakeInterval separates two attempts to start a supervisor.
const wakeInterval = time.Second

func (p *pane) expect(_ context.Context, expects bool) (wire.Status, error) {
	p.status.SetExpectsPrompt(expects)
	return p.status.Current(), nil
}

// wakeSupervisor starts a supervisor whenever the agent is idle, expects a prompt, and none watches the pane.
func (p *pane) wakeSupervisor() {
	isDue := func(s wire.Status) bool { return s.ExpectsPrompt && s.State == wire.Idle && !s.Restorable }
	for wait.Sleep(p.life, wakeInterval) == nil {
		if s, _ := p.status.Await(p.life, isDue); isDue(s) && p.watchers.Load() == 0 {
			_ = callSupervisor(p.life, p.Home) // The next attempt follows.
		}
	}
}

// callSupervisor starts the supervisor. From a host, it takes a call to make the relay do that.
func callSupervisor(ctx context.Context, h home.Home) error {
	if err := h.ReviveSupervisor(ctx); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://berth/v1/status", nil)
	if err != nil {
		return err
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return home.Dial(ctx, h.Socket()) }
	response, err := (&http.Transport{DialContext: dial, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// endsByDenial reports whether an answer is what interrupts the turn that is ending: the turn has had a
// question, nobody has pressed Esc or Ctrl-C since it was asked, and no key has followed its answer.
func (l *launch) endsByDenial() bool {
	asked, current, console := l.lastAsked.Load(), l.pane.status.Current(), l.pane.console
	return asked != nil && console.LastEscape().Before(*asked) &&
		(current.State == wire.Blocked || console.LastTyping().Before(current.Since))
}

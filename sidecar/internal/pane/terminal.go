package pane

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/keys"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// readyPatience is how long keys wait for an agent that is starting. One
	// that has said nothing by then shows a screen that it does not report.
	readyPatience = 10 * time.Second
	// keyGap parts two keys, which a TUI would otherwise take for one paste.
	keyGap = 25 * time.Millisecond
	// matchHistory is how far above the screen a wait looks for its match.
	matchHistory = 200
)

var errBlocked = errors.New("the agent is waiting for an answer from the person")

func (p *pane) capture(_ context.Context, request wire.Capture) (string, error) {
	return p.console.Capture(request.Scrollback, request.ANSI), nil
}

func (p *pane) waitScreen(ctx context.Context, request wire.WaitScreen) (match string, err error) {
	if request.Match == "" {
		if err := p.console.Quiet(ctx, request.Quiet); !errors.Is(err, errExited) {
			return "", err
		}
		return "", nil
	}
	pattern, err := regexp.Compile(request.Match)
	if err != nil {
		return "", err
	}
	err = p.console.Await(ctx, func(s *screen.Screen) bool {
		found := pattern.FindStringSubmatch(s.Text(matchHistory))
		if found != nil {
			match = found[0]
		}
		return found != nil
	})
	return match, err
}

func (p *pane) send(ctx context.Context, request wire.Send) (wire.None, error) {
	p.input.await(ctx)
	r, err := p.current(ctx)
	if err != nil {
		return wire.None{}, err
	}
	ready, stop := context.WithTimeout(ctx, readyPatience)
	defer stop()
	_, _ = p.journal.await(ready, func(s wire.Status) bool { return s.State != wire.Starting })

	if request.Text == "" && len(request.Keys) == 1 && p.console.Overtake(agent.Encode(p.console, request.Keys[0])) {
		return wire.None{}, nil
	}
	press := func(ctx context.Context, input []byte) error {
		if request.UnlessBlocked && p.journal.current().State == wire.Blocked {
			return errBlocked
		}
		r.turns.files.BeforeAnswer()
		return p.console.TypeForPerson(ctx, input)
	}
	return wire.None{}, p.console.Abortably(ctx, func(ctx context.Context) error {
		if err := press(ctx, []byte(request.Text)); err != nil {
			return err
		}
		for i, name := range request.Keys {
			if r.driver != nil && (i > 0 || request.Text != "") {
				time.Sleep(keyGap)
			}
			if pacer, ok := r.driver.(agent.Pacer); ok {
				pacer.BeforeKey(ctx, name)
			}
			var modes screen.Modes
			p.console.Read(func(s *screen.Screen) { modes = s.Modes() })
			if err := press(ctx, keys.Encode(name, modes)); err != nil {
				return err
			}
		}
		return nil
	})
}

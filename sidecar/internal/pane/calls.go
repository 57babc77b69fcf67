package pane

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/keys"
	"github.com/berth/berth/sidecar/internal/lifecycle"
	"github.com/berth/berth/sidecar/internal/prompt"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/turn"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// readyTimeout is how long keys wait for an agent that is starting. One
	// that has said nothing by then shows a screen that it does not report.
	readyTimeout = 10 * time.Second
	// reactionTimeout is how long an agent has to act on Esc.
	reactionTimeout = 10 * time.Second
	// keyPause separates two keys, which an agent would otherwise take for one paste.
	keyPause = 25 * time.Millisecond
	// matchHistory is how far above the screen a wait looks for its match.
	matchHistory = 200
	// screenInterval is the least time between two screens that one caller gets.
	screenInterval = 100 * time.Millisecond
)

var (
	errBlocked     = errors.New("the agent is waiting for an answer from the person")
	errInterrupted = errors.New("it was interrupted")
)

func (p *pane) currentStatus(context.Context, wire.None) (wire.Status, error) {
	return p.status.Current(), nil
}

func (p *pane) watch(conn *wire.Conn, request wire.Watch) (err error) {
	p.watched()
	p.watchers.Add(1)
	defer p.watchers.Add(-1)
	_, _ = p.status.Follow(wait.UntilClosed(p.life, conn), request.After, func(s wire.Status) bool {
		err = conn.Reply(s, nil)
		return err != nil
	})
	return err
}

func (p *pane) attach(conn *wire.Conn, request wire.Attach) error {
	if err := conn.Reply(wire.None{}, nil); err != nil {
		return err
	}
	if p.Home.Hosted() { // The client's paths and process ids are another machine's.
		request.SSHAgent, request.Offer = "", wire.Offer{}
	}
	p.LinkSSHAgent(request.SSHAgent)
	p.console.Serve(conn, request)
	return nil
}

func (p *pane) switchClient(_ context.Context, request wire.Switch) (wire.None, error) {
	return wire.None{}, p.console.Switch(request.Pane, request.All)
}

func (p *pane) resize(_ context.Context, size wire.Size) (wire.None, error) {
	return wire.None{}, p.console.Resize(size)
}

func (p *pane) capture(_ context.Context, request wire.Capture) (string, error) {
	return p.console.Capture(request.Scrollback, request.ANSI), nil
}

// screens skips what a program draws between two screens, so a flood or a slow
// caller builds no backlog. Its caller does not count as attached.
func (p *pane) screens(conn *wire.Conn, _ wire.None) error {
	ctx := wait.UntilClosed(p.life, conn)
	text := p.console.Capture(0, true)
	differs := func(s *screen.Screen) bool {
		sent := text
		text = s.ANSI(0)
		return text != sent
	}
	for {
		if err := conn.Reply(text, nil); err != nil {
			return err
		}
		if wait.Sleep(ctx, screenInterval) != nil {
			return nil
		}
		if err := p.console.Await(ctx, differs); err != nil {
			return err
		}
	}
}

func (p *pane) waitScreen(ctx context.Context, request wire.WaitScreen) (match string, err error) {
	if request.Match == "" {
		if err := p.console.Quiet(ctx, request.Quiet); !errors.Is(err, lifecycle.ErrExited) {
			return "", err
		}
		return "", nil // A program that has exited is quiet.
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
	p.carrier.AwaitInput(ctx)
	l, err := p.awaitProgram(ctx)
	if err != nil {
		return wire.None{}, err
	}
	_, _ = p.status.AwaitStarted(ctx, readyTimeout)
	if request.Text == "" && len(request.Keys) == 1 && p.console.SendUrgent(agent.Encode(p.console, request.Keys[0])) {
		return wire.None{}, nil
	}
	p.console.AwaitReports()
	press := func(ctx context.Context, input []byte) error {
		if request.UnlessBlocked && p.status.Current().State == wire.Blocked {
			return errBlocked
		}
		l.beforeInput(input)
		if request.UnlessBlocked && l.chat != nil {
			l.chat.View.KeysOfPane(input)
			return nil
		}
		return p.console.TypeForPerson(ctx, input)
	}
	return wire.None{}, p.console.Abortably(ctx, func(ctx context.Context) error {
		if err := press(ctx, []byte(request.Text)); err != nil {
			return err
		}
		for i, name := range request.Keys {
			if l.Agent != nil && (i > 0 || request.Text != "") {
				time.Sleep(keyPause)
			}
			if l.driver != nil && l.driver.BeforeKey != nil {
				l.driver.BeforeKey(ctx, name)
			}
			modes := agent.Look(p.console, (*screen.Screen).Modes)
			if err := press(ctx, keys.Encode(name, modes)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *pane) prompt(ctx context.Context, request wire.Prompt) (wire.Prompted, error) {
	result, err := p.prompts.Prompt(ctx, request)
	if prompt.IsBusy(err) {
		return result, &wire.Error{Message: err.Error(), Busy: true}
	}
	return result, p.withPaneID(err)
}

// withPaneID completes the advice in a driver's error. A driver does not know its pane's id.
func (p *pane) withPaneID(err error) error {
	if err == nil || !strings.Contains(err.Error(), " PANE") {
		return err
	}
	return errors.New(regexp.MustCompile(`("berth \w+) PANE`).ReplaceAllString(err.Error(), "$1 "+p.ID))
}

func (p *pane) tell(_ context.Context, note string) (wire.None, error) {
	if l := p.latest.Load(); l != nil {
		l.notes.Add(note)
	}
	return wire.None{}, nil
}

// A reaction is true of the status once the agent has acted on a key.
type reaction func(wire.Status) bool

func (p *pane) interrupt(ctx context.Context, _ wire.None) (wire.Status, error) {
	p.console.Abort(errInterrupted)
	return p.pressAndAwait(ctx, func(l *launch, current wire.Status) (reaction, error) {
		stopped := func(s wire.Status) bool {
			return s.State == wire.Idle || s.State == wire.Running || s.State == wire.Exited
		}
		if stopped(current) {
			return stopped, nil // A second Esc would open a menu.
		}
		l.lastAsked.Store(nil)
		if l.chat != nil {
			l.chat.Recall()
		}
		return stopped, l.driver.Interrupt(ctx)
	})
}

// pressAndAwait gives press the terminal, and then waits for the reaction that press expects.
func (p *pane) pressAndAwait(
	ctx context.Context, press func(*launch, wire.Status) (reaction, error),
) (current wire.Status, err error) {
	l, err := p.awaitStartedAgent(ctx)
	if err != nil {
		return current, err
	}
	err = p.console.Exclusively(func() error {
		current = p.status.Current()
		if current.Suspended {
			return prompt.ErrSuspended
		}
		reacted, err := press(l, current)
		if err != nil {
			return err
		}
		noChange := errors.New(current.WithVersion("the key was sent, but the agent reports no change"))
		ctx, stop := context.WithTimeoutCause(ctx, reactionTimeout, noChange)
		defer stop()
		current, err = p.status.Follow(ctx, current.Seq-1, reacted)
		return err
	})
	return current, err
}

// environ returns what the last program was launched from. That stays in memory only.
func (p *pane) environ(ctx context.Context, _ wire.None) (wire.Environment, error) {
	if p.latest.Load() == nil {
		if err := p.status.AwaitProgram(ctx); err != nil {
			return wire.Environment{}, err
		}
	}
	l := p.latest.Load()
	// The program did not get the values that its profile has replaced, but no pane can do without the basic ones.
	replaced := launchspec.EnvPolicy{Mode: launchspec.EnvStrict}.Scrub(nil, l.Replaced, nil).Removed
	return wire.Environment{
		Environ: l.WithoutSet(p.WithSSHAgent(l.Environ, p.SSHAgentLink())), Umask: l.Umask, Set: l.Set,
		Removed: slices.Concat(l.Rendered.Removed, replaced), Denied: l.Plan.Env.Denied,
	}, nil
}

// variables returns berth's own part of the agent's environment, for the session servers that get none from it.
func (p *pane) variables(ctx context.Context, _ wire.None) (launchspec.Environ, error) {
	l, err := p.awaitAgent(ctx)
	if err != nil {
		return nil, err
	}
	foreign := func(entry string) bool { return !strings.HasPrefix(entry, launchspec.EnvFlag) }
	return slices.DeleteFunc(slices.Clone(l.Rendered.Env), foreign), nil
}

func (p *pane) hook(ctx context.Context, payload []byte) ([]byte, error) {
	l, err := p.awaitAgent(ctx)
	if err != nil {
		return nil, err
	}
	return l.driver.Hook(ctx, payload)
}

func (p *pane) toolsListed(ctx context.Context, _ wire.None) (wire.None, error) {
	return p.serviceListed(ctx, wire.ServiceListed{Service: turn.OwnTools})
}

func (p *pane) promptComing(ctx context.Context, _ wire.None) (bool, error) {
	l, err := p.awaitProgram(ctx)
	return err == nil && l.prompts.PromptComing(), err
}

func (p *pane) serviceListed(ctx context.Context, listed wire.ServiceListed) (wire.None, error) {
	l, err := p.awaitProgram(ctx)
	if err == nil {
		l.tools.Listed(listed.Service, listed.Tools)
	}
	return wire.None{}, err
}

// startSupervisor serves a command inside the pane, which must not do this
// itself: the supervisor would be in the agent's process tree, and its sandbox.
func (p *pane) startSupervisor(ctx context.Context, _ wire.None) (wire.None, error) {
	return wire.None{}, p.Home.ReviveSupervisor(ctx)
}

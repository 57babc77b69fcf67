package lending

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/bridge"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// borrower returns what it takes to sign in to the caller's services.
func (l *Lender) borrower(ctx context.Context, c access.Caller) (bridge.Borrower, error) {
	if !c.IsAgent() {
		return bridge.Borrower{}, api.Errorf(api.Denied, "only an agent's pane has services")
	}
	environ, dir, err := l.Monitor.HelperEnviron(ctx, c.Record)
	server := func(name string) (settings.Server, error) {
		config, err := settings.Load(c.Launch.Settings)
		if err != nil {
			return settings.Server{}, err
		}
		if config.Services[name] == nil || !c.MayUseService(config, name) {
			return settings.Server{}, bridge.ErrWithdrawn
		}
		return config.ServiceServer(name)
	}
	return bridge.Borrower{Home: l.Monitor.Home, Environ: environ, Dir: dir, Server: server}, err
}

// launchOf returns the sessions of the caller's launch.
func (l *Lender) launchOf(ctx context.Context, c access.Caller) (*bridge.Launch, error) {
	borrower, err := l.borrower(ctx, c)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	id := c.Launch.TokenHash
	if launch := l.launches[id]; launch != nil {
		launch.SetBorrower(borrower)
		return launch, nil
	}
	if l.launches == nil {
		l.launches = map[string]*bridge.Launch{}
	}
	m := l.Monitor
	launch := bridge.NewLaunch(m.Life, id, m.Home.PaneDir(c.Pane), borrower, m.Log.With("pane", c.Pane))
	l.launches[id] = launch
	go l.endWithProgram(c.Pane, launch)
	return launch, nil
}

// endWithProgram closes a launch's sessions once its program has exited, or been replaced.
func (l *Lender) endWithProgram(pane string, launch *bridge.Launch) {
	_, _ = l.Monitor.Panes.Await(l.Monitor.Life, pane, func(r records.Record) bool {
		return r.Launch.TokenHash != launch.ID
	})
	if l.Monitor.Life.Err() == nil { // Otherwise the next supervisor goes on with them.
		launch.End()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.launches, launch.ID)
}

// Session returns the caller's session with a service.
func (l *Lender) Session(ctx context.Context, c access.Caller, service string) (*bridge.Session, error) {
	launch, err := l.launchOf(ctx, c)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(c.Launch.Services, service) {
		return nil, fmt.Errorf("pane %s has no service %q", c.Pane, service)
	}
	return launch.Session(service), nil
}

// Tools lists a service's tools. That needs no open turn.
func (l *Lender) Tools(ctx context.Context, c access.Caller, service protocol.Named) (protocol.ServiceTools, error) {
	session, err := l.Session(ctx, c, service.Name)
	if err != nil {
		return protocol.ServiceTools{}, err
	}
	return session.Tools(ctx)
}

// RecheckLogins ends all access that rests on a stored login which is gone, or has been replaced.
func (l *Lender) RecheckLogins(ctx context.Context, _ access.Caller, _ struct{}) (struct{}, error) {
	l.mu.Lock()
	launches := slices.Collect(maps.Values(l.launches))
	l.mu.Unlock()
	var all sync.WaitGroup
	for _, launch := range launches {
		all.Go(func() { launch.RecheckLogins(ctx) })
	}
	all.Wait()
	return struct{}{}, nil
}

package pane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/wire"
)

// A handler answers one call, and has the connection until it returns.
type handler func(conn *wire.Conn, body json.RawMessage) error

type router struct {
	life     context.Context
	handlers map[string]handler
	orders   *sync.Mutex
}

func (p *pane) routes() router {
	r := router{p.life, map[string]handler{}, new(sync.Mutex)}
	order(r, wire.OpStart, p.start)
	order(r, wire.OpHalt, p.halt)
	order(r, wire.OpSettle, p.status)
	call(r, wire.OpStatus, p.status)
	call(r, wire.OpStop, p.stop)
	call(r, wire.OpEnviron, p.environ)
	call(r, wire.OpSwitch, p.switchClient)
	call(r, wire.OpResize, p.resize)
	call(r, wire.OpCapture, p.capture)
	call(r, wire.OpWait, p.waitScreen)
	call(r, wire.OpSend, p.send)
	call(r, wire.OpPrompt, p.prompt)
	call(r, wire.OpAnswer, p.answer)
	call(r, wire.OpInterrupt, p.interrupt)
	call(r, wire.OpHook, p.hook)
	call(r, wire.OpToolsListed, p.toolsListed)
	call(r, wire.OpServiceListed, p.serviceListed)
	call(r, wire.OpVariables, p.variables)
	call(r, wire.OpStartSupervisor, p.startSupervisor)
	stream(r, wire.OpHandOver, p.handOver)
	stream(r, wire.OpWatch, p.watch)
	stream(r, wire.OpScreens, p.screens)
	stream(r, wire.OpAttach, p.attach)
	return r
}

// call routes an op with one result. Its context ends when the caller hangs up
// or the pane ends.
func call[Request, Result any](r router, op wire.Op[Request, Result], do func(context.Context, Request) (Result, error)) {
	stream(r, op, func(conn *wire.Conn, request Request) error {
		return conn.Reply(do(conn.UntilClosed(r.life), request))
	})
}

// order is call, for the ops that take turns. One whose caller has died by its
// turn is dropped, or it could come after the next supervisor's.
func order[Request, Result any](r router, op wire.Op[Request, Result], do func(context.Context, Request) (Result, error)) {
	stream(r, op, func(conn *wire.Conn, request Request) error {
		r.orders.Lock()
		defer r.orders.Unlock()
		if conn.HungUp() {
			return nil
		}
		return conn.Reply(do(conn.UntilClosed(r.life), request))
	})
}

func stream[Request, Result any](r router, op wire.Op[Request, Result], do func(*wire.Conn, Request) error) {
	r.handlers[string(op)] = func(conn *wire.Conn, body json.RawMessage) error {
		var request Request
		if err := json.Unmarshal(body, &request); err != nil {
			return conn.Reply(nil, fmt.Errorf("the sidecar cannot read the request: %w", err))
		}
		return do(conn, request)
	}
}

func (r router) answer(conn *wire.Conn) {
	defer conn.Close()
	message, err := conn.Receive()
	if err != nil {
		return
	}
	// An error from here on means that the caller has gone.
	if handle := r.handlers[message.Op]; handle != nil {
		_ = handle(conn, message.Body)
	} else {
		_ = conn.Reply(nil, fmt.Errorf("its sidecar, of protocol %d, does not know %q; stop the pane and resume it", wire.Version, message.Op))
	}
}

// serve returns once the listener is closed and every call is answered.
func (p *pane) serve(listener net.Listener) {
	routes := p.routes()
	var calls sync.WaitGroup
	defer calls.Wait()
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // Out of descriptors, for now.
			continue
		}
		calls.Go(func() { routes.answer(wire.NewConn(conn)) })
	}
}

func (p *pane) status(context.Context, wire.None) (wire.Status, error) {
	return p.journal.current(), nil
}

func (p *pane) watch(conn *wire.Conn, request wire.Watch) error {
	p.watched()
	var err error
	_, _ = p.journal.follow(conn.UntilClosed(p.life), request.After, func(status wire.Status) bool {
		err = conn.Reply(status, nil)
		return err != nil
	})
	return err
}

func (p *pane) attach(conn *wire.Conn, request wire.Attach) error {
	if err := conn.Reply(wire.None{}, nil); err != nil {
		return err
	}
	if p.home.Hosted() { // The client's paths and process ids are another machine's.
		request.SSHAgent, request.Offer = "", wire.Offer{}
	}
	p.linkSSHAgent(request.SSHAgent)
	p.console.Serve(conn, request)
	return nil
}

func (p *pane) switchClient(_ context.Context, request wire.Switch) (wire.None, error) {
	return wire.None{}, p.console.Switch(request.Pane, request.All)
}

func (p *pane) resize(_ context.Context, size wire.Size) (wire.None, error) {
	return wire.None{}, p.console.Resize(size)
}

func (p *pane) environ(ctx context.Context, _ wire.None) (wire.Environment, error) {
	p.mu.Lock()
	kept := p.environment
	p.mu.Unlock()
	if kept == nil {
		if _, err := p.current(ctx); err != nil {
			return wire.Environment{}, err
		}
		return p.environ(ctx, wire.None{})
	}
	environment := *kept
	if p.linkSSHAgent(p.sshAgentLink()) {
		environment.Environ = environment.Environ.With(sshAgentVariable, p.sshAgentLink())
	}
	return environment, nil
}

func (p *pane) hook(ctx context.Context, payload []byte) ([]byte, error) {
	r, err := p.agent(ctx)
	if err != nil {
		return nil, err
	}
	return r.driver.Hook(ctx, payload)
}

func (p *pane) toolsListed(ctx context.Context, _ wire.None) (wire.None, error) {
	r, err := p.current(ctx)
	if err == nil {
		r.tools.listed(ownTools, "")
	}
	return wire.None{}, err
}

// startSupervisor serves a command inside the pane, which must not do this
// itself: the supervisor would be in the agent's process tree, and its sandbox.
func (p *pane) startSupervisor(ctx context.Context, _ wire.None) (wire.None, error) {
	return wire.None{}, p.home.ReviveSupervisor(ctx)
}

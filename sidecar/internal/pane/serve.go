package pane

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"sync"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

// A handler answers one call.
type handler func(conn *wire.Conn, body json.RawMessage) error

type router struct {
	life     context.Context
	handlers map[string]handler
	ordered  sync.Mutex
}

func (p *pane) routes() *router {
	r := &router{life: p.life, handlers: map[string]handler{}}
	orderedCall(r, wire.OpStart, p.start)
	orderedCall(r, wire.OpHalt, p.halt)
	orderedCall(r, wire.OpSettle, p.currentStatus)
	call(r, wire.OpStatus, p.currentStatus)
	call(r, wire.OpStop, p.stop)
	call(r, wire.OpEnviron, p.environ)
	call(r, wire.OpSwitch, p.switchClient)
	call(r, wire.OpResize, p.resize)
	call(r, wire.OpCapture, p.capture)
	call(r, wire.OpWait, p.waitScreen)
	call(r, wire.OpSend, p.send)
	call(r, wire.OpPrompt, p.prompt)
	call(r, wire.OpCommand, p.prompt)
	call(r, wire.OpCheckPrompt, p.prompts.Check)
	call(r, wire.OpAwaitFree, p.prompts.AwaitFree)
	call(r, wire.OpExpect, p.expect)
	call(r, wire.OpTell, p.tell)
	call(r, wire.OpQuestion, p.question)
	call(r, wire.OpAnswer, p.answer)
	call(r, wire.OpChoose, p.answer)
	call(r, wire.OpInterrupt, p.interrupt)
	call(r, wire.OpGiveUp, p.giveUp)
	call(r, wire.OpAnnounce, p.announceLimit)
	call(r, wire.OpAlert, p.console.Alert)
	call(r, wire.OpHook, p.hook)
	call(r, wire.OpReport, p.reportStatus)
	call(r, wire.OpToolsListed, p.toolsListed)
	call(r, wire.OpServiceListed, p.serviceListed)
	call(r, wire.OpPromptComing, p.promptComing)
	call(r, wire.OpVariables, p.variables)
	call(r, wire.OpStartSupervisor, p.startSupervisor)
	stream(r, wire.OpHandOver, p.handOver)
	stream(r, wire.OpWatch, p.watch)
	stream(r, wire.OpScreens, p.screens)
	stream(r, wire.OpSetUp, p.followSetUp)
	stream(r, wire.OpAttach, p.attach)
	return r
}

// call routes an op with one result. Its context ends when the caller hangs up
// or the pane ends.
func call[In, Out any](r *router, op wire.Op[In, Out], do func(context.Context, In) (Out, error)) {
	stream(r, op, func(conn *wire.Conn, request In) error {
		return conn.Reply(do(wait.UntilClosed(r.life, conn), request))
	})
}

// orderedCall is call, for the ops that run one at a time. If the caller has died while the
// op waited, the op is dropped, because it could otherwise run after the next supervisor's.
func orderedCall[In, Out any](r *router, op wire.Op[In, Out], do func(context.Context, In) (Out, error)) {
	stream(r, op, func(conn *wire.Conn, request In) error {
		r.ordered.Lock()
		defer r.ordered.Unlock()
		if conn.HungUp() {
			return nil
		}
		return conn.Reply(do(wait.UntilClosed(r.life, conn), request))
	})
}

// stream routes an op whose handler has the connection until it returns.
func stream[In, Out any](r *router, op wire.Op[In, Out], do func(*wire.Conn, In) error) {
	r.handlers[string(op)] = func(conn *wire.Conn, body json.RawMessage) error {
		var request In
		if err := json.Unmarshal(body, &request); err != nil {
			return conn.Reply(nil, fmt.Errorf("the sidecar cannot read the request: %w", err))
		}
		return do(conn, request)
	}
}

func (r *router) answer(conn *wire.Conn) {
	defer conn.Close()
	message, err := conn.Receive()
	if err != nil {
		return
	}
	// An error from here on means that the caller has gone.
	if handle := r.handlers[message.Op]; handle != nil {
		_ = handle(conn, message.Body)
	} else {
		_ = conn.Reply(nil, fmt.Errorf("its sidecar, of protocol %d, does not know %q; stop the pane and resume it",
			wire.Version, message.Op))
	}
}

// serve returns once the listener is closed and every call is answered.
func (p *pane) serve(listener net.Listener) {
	routes := p.routes()
	home.Accept(listener, func(conn net.Conn) { routes.answer(wire.NewConn(conn)) })
}

package hosts

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/wait"
)

// This file is the relay's end of a [Link].

// nudgePause keeps a command that runs in a loop from hammering a host.
const nudgePause = time.Second

// A forwarded is a pane of the host, as this machine has it.
type forwarded struct {
	listener net.Listener
	environ  launchspec.Environ
}

func (r *relay) answer(life context.Context, conn lineConn) {
	var asked request
	if conn.receive(&asked) != nil {
		return
	}
	r.update(func() { r.calls++ })
	defer r.update(func() { r.calls, r.used = r.calls-1, time.Now() })

	var err error
	var environ launchspec.Environ
	switch asked.Op {
	case "open":
		r.pass(conn, asked)
		return
	case "connect":
		r.connect(wait.UntilClosed(life, conn), conn, asked.Target)
		return
	case "await":
		r.report(wait.UntilClosed(life, conn), nil, func() bool { return r.current != nil })
	case "hang-up":
		if channel, _ := r.now(); channel != nil {
			go channel.Close()
			r.report(life, nil, func() bool { return r.current != channel })
		}
	case "nudge":
		r.nudge(asked.Target)
	case "forward":
		err = r.forward(asked.Pane, asked.Target.Environ)
	case "release":
		r.release(asked.Pane)
	case "environ":
		environ = r.environOf(asked.Pane)
	case "state":
	default:
		err = fmt.Errorf("it is of protocol %d, and does not know %q; it ends with the host's last pane",
			protocol, asked.Op)
	}
	_, state := r.now()
	state.Environ = environ
	if err != nil {
		state.Error = err.Error()
	}
	_ = conn.send(state) // The caller may have gone.
}

// now returns the open channel, if any, and the state.
func (r *relay) now() (*Channel, State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	builds := []string{r.binary, r.target.Build}
	return r.current, State{Channel: r.state.Channel, Reason: r.state.Reason, Builds: builds}
}

// report returns the state once settled holds, which it calls with mu held.
// Until then it tells of a copy's progress.
func (r *relay) report(ctx context.Context, tell func(State), settled func() bool) State {
	for {
		r.mu.Lock()
		state, done, changed := r.state, settled(), r.changed
		r.mu.Unlock()
		if done || ctx.Err() != nil {
			state.Copying = nil
			return state
		}
		if state.Copying != nil && tell != nil {
			tell(state)
		}
		_ = wait.For(ctx, changed)
	}
}

func (r *relay) connect(ctx context.Context, conn lineConn, target Target) {
	var ticket int
	fits := func() bool { return r.current != nil && r.dialled.sameEnd(r.target) }
	r.update(func() {
		r.setTarget(target)
		r.asked++
		ticket = r.asked
		if fits() {
			return
		}
		if r.current != nil {
			go r.current.Close()
		}
		r.tryNow()
	})
	tell := func(state State) { _ = conn.send(state) } // The caller may have gone.
	tell(r.report(ctx, tell, func() bool { return fits() || r.failed >= ticket }))
}

func (r *relay) nudge(target Target) {
	r.update(func() {
		if r.current == nil {
			r.setTarget(target)
			time.AfterFunc(time.Until(r.tried.Add(nudgePause)), r.tryNow)
		}
	})
}

// pass joins a connection to a new stream.
func (r *relay) pass(conn lineConn, asked request) {
	channel, state := r.now()
	if channel == nil {
		_ = conn.send(state)
		return
	}
	if asked.Channel == 0 || asked.Channel == state.Channel {
		if stream, err := channel.open(asked.Stream); err == nil {
			_ = conn.send(state)
			splice(conn, stream)
			return
		}
	}
	_ = conn.send(State{Reason: "the link dropped meanwhile"})
}

// forward listens on a pane's socket. It also leaves a file, which tells the next relay to do so.
func (r *relay) forward(pane string, environ launchspec.Environ) (err error) {
	r.update(func() {
		f := r.panes[pane]
		if len(environ) > 0 {
			f.environ = environ
		}
		if f.listener == nil {
			err = errors.Join(os.MkdirAll(r.Home.PaneDir(pane), 0o700),
				os.WriteFile(r.path("panes", pane), nil, 0o600))
			if err == nil {
				f.listener, err = home.Listen(r.Home.PaneSocket(pane))
			}
			if err != nil {
				return
			}
			go home.Accept(f.listener, func(conn net.Conn) { r.toSidecar(conn, pane) })
		}
		r.panes[pane] = f
		if r.current == nil && r.asked > 0 {
			r.tryNow()
		}
	})
	return err
}

func (r *relay) toSidecar(conn net.Conn, pane string) {
	if channel, _ := r.now(); channel != nil {
		if stream, err := channel.open(paneStream + pane); err == nil {
			splice(conn, stream)
		}
	}
}

func (r *relay) release(pane string) {
	r.update(func() {
		if f, ok := r.panes[pane]; ok {
			f.listener.Close()
			delete(r.panes, pane)
		}
	})
}

func (r *relay) environOf(pane string) launchspec.Environ {
	r.mu.Lock()
	defer r.mu.Unlock()
	if own := r.panes[pane].environ; len(own) > 0 {
		return own
	}
	return r.target.Environ
}

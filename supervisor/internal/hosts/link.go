package hosts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
)

// relayPause spaces the looks for a relay that is not running. A socket gives no event when it starts to listen.
const relayPause = 200 * time.Millisecond

// A Link is the way to a host, through its relay.
type Link struct {
	// Home is the state folder on this machine.
	Home home.Home
	Name string
	// channel, if set, is the only one of the relay's that will do.
	channel int64
}

// A request opens every connection to a relay, which answers with a [State].
type request struct {
	Version int    `json:"version"`
	Op      string `json:"op"`
	Stream  string `json:"stream,omitempty"`
	Pane    string `json:"pane,omitempty"`
	// Channel, unless it is 0, refuses the request on any channel but the one with that number.
	Channel int64 `json:"channel,omitempty"`
	// Target has only an environment when it comes with a pane.
	Target Target `json:"target,omitzero"`
	// progress hears the answers that come before the last. Only a request to connect gets any.
	progress func(Progress)
}

// A State is what a relay says of its channel.
type State struct {
	// Channel numbers the open channel. With none open it is 0, and Reason says why.
	Channel int64  `json:"channel,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Copying is set in the answers that come before the last.
	Copying *Progress `json:"copying,omitempty"`
	// Builds is the copies of berth that the relay needs.
	Builds []string `json:"builds,omitempty"`
	// Environ is set when it was asked for, and Error when the request failed.
	Environ launchspec.Environ `json:"environ,omitempty"`
	Error   string             `json:"error,omitempty"`
}

// noRelay is the reason for which a host without a relay is unreachable.
const noRelay = `its relay is not running; "berth host connect HOST" starts it`

// Links returns the link to each host that was ever reached from a state folder.
func Links(h home.Home) (links []Link) {
	for _, name := range home.Names(h.Path("hosts")) {
		links = append(links, Link{Home: h, Name: name})
	}
	return links
}

func (l Link) path(names ...string) string {
	return l.Home.Path("hosts", l.Name, filepath.Join(names...))
}

// ask sends a request, and returns the relay's last answer with the connection.
func (l Link) ask(ctx context.Context, r request) (net.Conn, State, error) {
	raw, err := home.Dial(ctx, l.path("sock"))
	var state State
	if err == nil {
		conn := withLines(raw)
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		r.Version = protocol
		for err = conn.send(r); err == nil; r.progress(*state.Copying) {
			state = State{}
			if conn.receive(&state) != nil {
				break
			}
			if state.Error != "" {
				conn.Close()
				return nil, state, fmt.Errorf("the relay of the host %s: %s", l.Name, state.Error)
			}
			if state.Copying == nil {
				return conn, state, nil
			}
		}
		conn.Close()
	}
	if ctx.Err() != nil {
		return nil, state, context.Cause(ctx)
	}
	return nil, State{}, &Unreachable{l.Name, noRelay}
}

func (l Link) call(ctx context.Context, r request) (State, error) {
	conn, state, err := l.ask(ctx, r)
	if err == nil {
		conn.Close()
	}
	return state, err
}

// down returns why there is no channel, if there is none.
func (l Link) down(state State, err error) error {
	if err == nil && state.Channel == 0 {
		return &Unreachable{l.Name, state.Reason}
	}
	return err
}

// Connect starts the relay unless it runs, and returns once it has a channel to
// the target, or has tried once more in vain.
func (l Link) Connect(ctx context.Context, target Target, progress func(Progress)) error {
	for try := 0; ; try++ {
		if _, err := guestID(l.Home, l.Name); err != nil {
			return err
		}
		l.UseSSHAgent(target.Environ)
		// With a context that has ended, Start would miss a relay that runs, and start a second.
		steady := context.WithoutCancel(ctx)
		if err := l.Home.Start(steady, l.path("sock"), "relay", l.Name); err != nil {
			return err
		}
		if ctx.Err() != nil { // A new relay tries nothing until it has a target.
			brief, cancel := context.WithTimeout(steady, time.Second)
			l.Nudge(brief, target)
			cancel()
			return context.Cause(ctx)
		}
		state, err := l.call(ctx, request{Op: "connect", Target: target, progress: progress})
		// An idle relay may have been on its way out.
		if try > 0 || !IsUnreachable(err) {
			return l.down(state, err)
		}
	}
}

// HangUp ends the relay's channel, if it has one, and returns once it has ended.
func (l Link) HangUp(ctx context.Context) { _, _ = l.call(ctx, request{Op: "hang-up"}) }

// Nudge has a relay without a channel try soon, with that target. It reports
// whether the relay runs.
func (l Link) Nudge(ctx context.Context, target Target) bool {
	_, err := l.call(ctx, request{Op: "nudge", Target: target})
	return err == nil
}

// State returns the relay's state, and an error unless it has a channel.
func (l Link) State(ctx context.Context) (State, error) {
	state, err := l.call(ctx, request{Op: "state"})
	return state, l.down(state, err)
}

// AwaitConnection returns once the relay has a channel, or ctx has ended.
func (l Link) AwaitConnection(ctx context.Context) {
	for l.down(l.call(ctx, request{Op: "await"})) != nil && ctx.Err() == nil {
		time.Sleep(relayPause)
	}
}

// Pinned returns a link that is good until the present channel ends. Of several
// steps, none can then follow one whose outcome is unknown.
func (l Link) Pinned(ctx context.Context) (Link, error) {
	state, err := l.State(ctx)
	l.channel = state.Channel
	return l, err
}

// Do implements [Endpoint]. It fails at once if there is no channel.
func (l Link) Do(ctx context.Context, call Call) error {
	conn, err := l.open(ctx, call.Op)
	if err != nil {
		return err
	}
	return call.over(ctx, conn, l.Name)
}

// open opens a stream to the handler of that name on the host.
func (l Link) open(ctx context.Context, handler string) (net.Conn, error) {
	conn, state, err := l.ask(ctx, request{Op: "open", Stream: handler, Channel: l.channel})
	if err == nil && state.Channel == 0 {
		conn.Close()
		return nil, l.down(state, nil)
	}
	return conn, err
}

// Forward has the relay listen on a pane's usual socket, and keep the channel
// open for it. environ is that of the pane's launcher on this machine.
func (l Link) Forward(ctx context.Context, pane string, environ launchspec.Environ) error {
	_, err := l.call(ctx, request{Op: "forward", Pane: pane, Target: Target{Environ: environ}})
	return err
}

// Release undoes Forward, whether or not the relay runs.
func (l Link) Release(ctx context.Context, pane string) {
	_ = os.Remove(l.path("panes", pane))
	_, _ = l.call(ctx, request{Op: "release", Pane: pane})
}

// Panes returns those that are forwarded, or would be if the relay ran.
func (l Link) Panes() []string { return home.Names(l.path("panes")) }

// Environ returns the environment for what is run on this machine on behalf of
// a hosted pane: its launcher's, or else that of the exec command.
func (l Link) Environ(ctx context.Context, pane string) (launchspec.Environ, error) {
	state, err := l.call(ctx, request{Op: "environ", Pane: pane})
	if err == nil && len(state.Environ) == 0 {
		err = errors.New("the relay has no environment yet")
	}
	return state.Environ, err
}

// An ssh agent's socket goes away with its login, and a running program's
// environment cannot be changed; a link can. So there is one at each end: the
// relay's command gets one to the agent of the person's last command, and the
// host's panes one to the agent that the latest channel forwards.

const sshAgent = "SSH_AUTH_SOCK"

func sshAgentLink(h home.Home) string { return h.Path("ssh") }

// UseSSHAgent gives the relay's command the ssh agent of that environment, if
// it has one, even while that command runs.
func (l Link) UseSSHAgent(environ launchspec.Environ) {
	socket, err := filepath.EvalSymlinks(environ.Get(sshAgent))
	info, _ := os.Stat(socket)
	if err != nil || info == nil || info.Mode().Type() != fs.ModeSocket || !filepath.IsAbs(socket) {
		return
	}
	if current, _ := os.Readlink(l.path("ssh")); current != socket {
		_ = renameio.Symlink(socket, l.path("ssh")) // The command keeps the agent that it has.
	}
}

// throughLink returns the environment with the link in its agent's place.
func (l Link) throughLink(environ launchspec.Environ) launchspec.Environ {
	if _, err := os.Stat(l.path("ssh")); err != nil || len(l.path("ssh")) > home.LongestSocketPath {
		return environ
	}
	return environ.With(sshAgent, l.path("ssh"))
}

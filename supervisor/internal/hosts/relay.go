package hosts

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/sidecar/home"
)

const (
	// The pause between two tries doubles, from the first to the longest.
	firstPause   = 250 * time.Millisecond
	longestPause = 30 * time.Second
	// A relay without panes or calls ends after keepIdle, or after keepAlone
	// without a supervisor, which is more than a restart takes.
	keepIdle  = 10 * time.Minute
	keepAlone = 3 * time.Second
)

// A relay is the process that owns the channel to one host.
type relay struct {
	Link
	binary string
	log    hclog.Logger
	// kick holds a token when a try is wanted now.
	kick chan struct{}

	mu     sync.Mutex
	target Target
	state  State
	// open is nil between two channels, and dialled is its target.
	open    *Channel
	dialled Target
	// asked counts the requests to connect, and failed is that count as it was
	// at the start of the last try that failed.
	asked, failed int
	tried, used   time.Time
	calls         int
	panes         map[string]forwarded
	changed       chan struct{}
}

// Relay is the main function of the relay of a host.
func Relay(h home.Home, name string) error {
	listener, err := home.Listener()
	if err != nil {
		return err
	}
	r := &relay{
		Link: Link{Home: h, Name: name}, log: h.Logger("relay").With("host", name),
		kick: make(chan struct{}, 1), changed: make(chan struct{}), panes: map[string]forwarded{},
		state: State{Reason: "the first connection is being made"}, used: time.Now(),
	}
	if r.binary, err = os.Executable(); err != nil {
		return err
	}
	life, end := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer end()
	context.AfterFunc(life, func() { listener.Close() })
	for _, pane := range r.Panes() {
		if err := r.forward(pane, nil); err != nil {
			r.log.Error("host.forward_failed", "pane", pane, "error", err)
		}
	}
	go accept(listener, func(conn net.Conn) { r.answer(life, withLines(conn)) })
	go func() {
		r.awaitDisuse(life)
		end()
	}()
	r.keep(life)
	return nil
}

// update changes the relay, and wakes those who wait for that.
func (r *relay) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	close(r.changed)
	r.changed = make(chan struct{})
}

func (r *relay) tryNow() {
	select {
	case r.kick <- struct{}{}:
	default:
	}
}

// keep opens a channel when asked to, and for as long as the host has panes.
func (r *relay) keep(life context.Context) {
	var pause time.Duration
	for {
		var again <-chan time.Time
		if pause > 0 && len(r.Panes()) > 0 {
			again = time.After(pause)
		}
		select {
		case <-r.kick:
		case <-again:
		case <-life.Done():
			return
		}
		if pause = min(max(2*pause, firstPause), longestPause); r.try(life) > pause {
			pause = firstPause
		}
	}
}

// try opens one channel, holds it to its end, and returns how long that was.
func (r *relay) try(life context.Context) time.Duration {
	r.mu.Lock()
	target, asked := r.target, r.asked
	r.mu.Unlock()
	target.Environ = r.throughLink(target.Environ)
	channel, err := Dial(life, r.Home, target, func(p Progress) { r.update(func() { r.state.Copying = &p }) })
	if err == nil {
		if _, err = (Op[None, None]{Name: "settle"}).Call(life, channel, None{}); err != nil {
			channel.Close()
		}
	}
	if err != nil {
		if unreachable, ok := errors.AsType[*Unreachable](err); ok {
			err = errors.New(unreachable.Reason)
		}
		r.drop(err.Error(), asked)
		return 0
	}

	opened := time.Now()
	r.log.Info("host.connected")
	go r.serveBack(channel.session)
	r.update(func() {
		r.open, r.dialled, r.state = channel, target, State{Channel: opened.UnixNano()}
		if !target.sameEnd(r.target) {
			channel.hangUp()
		}
	})
	select {
	case <-channel.session.CloseChan():
		r.drop("the link has dropped", 0)
	case <-life.Done():
	}
	channel.Close()
	return time.Since(opened)
}

func (r *relay) drop(reason string, asked int) {
	r.update(func() {
		if reason != r.state.Reason {
			r.log.Warn("host.unreachable", "reason", reason)
		}
		r.open, r.state, r.failed, r.tried = nil, State{Reason: reason}, max(r.failed, asked), time.Now()
	})
}

// aim sets the target of the next try. It is called with mu held.
func (r *relay) aim(target Target) {
	target.Build = cmp.Or(target.Build, r.target.Build, r.binary)
	r.target = target
}

func (r *relay) awaitDisuse(life context.Context) {
	alone := time.Now()
	for range time.Tick(keepAlone / 3) {
		r.mu.Lock()
		if len(r.panes) > 0 || r.calls > 0 {
			r.used = time.Now()
		}
		idle := time.Since(r.used)
		r.mu.Unlock()
		if idle < keepAlone/3 {
			alone = time.Now()
		} else if conn, err := home.Dial(life, r.Home.Socket()); err == nil {
			conn.Close()
			alone = time.Now()
		}
		if idle > keepIdle || time.Since(alone) > keepAlone {
			return
		}
	}
}

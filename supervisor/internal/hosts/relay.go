package hosts

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/wait"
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
	// wake holds a token when an attempt to connect is wanted now.
	wake chan struct{}

	mu     sync.Mutex
	target Target
	state  State
	// current is nil between two channels, and dialled is its target.
	current *Channel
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
	listener, binary, err := home.Spawned()
	if err != nil {
		return err
	}
	r := &relay{
		Link: Link{Home: h, Name: name}, binary: binary, log: h.Logger("relay").With("host", name),
		wake: make(chan struct{}, 1), changed: make(chan struct{}), panes: map[string]forwarded{},
		state: State{Reason: "the first connection is being made"}, used: time.Now(),
	}
	life, end := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer end()
	context.AfterFunc(life, func() { listener.Close() })
	for _, pane := range r.Panes() {
		if err := r.forward(pane, nil); err != nil {
			r.log.Error("host.forward_failed", "pane", pane, "error", err)
		}
	}
	go home.Accept(listener, func(conn net.Conn) { r.answer(life, withLines(conn)) })
	go func() {
		r.awaitUnused(life)
		end()
	}()
	r.keepConnected(life)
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
	wait.Offer(r.wake, struct{}{})
}

// keepConnected opens a channel when asked to, and for as long as the host has panes.
func (r *relay) keepConnected(life context.Context) {
	var pause time.Duration
	for {
		var again <-chan time.Time
		if pause > 0 && len(r.Panes()) > 0 {
			again = time.After(pause)
		}
		select {
		case <-r.wake:
		case <-again:
		case <-life.Done():
			return
		}
		pause = min(max(2*pause, firstPause), longestPause)
		if r.try(life) > pause {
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
		_, err = Op[None, None]{Name: "settle"}.Call(life, channel, None{})
		if err != nil {
			channel.Close()
		}
	}
	if err != nil {
		r.drop(reasonOf(err), asked)
		return 0
	}

	opened := time.Now()
	r.log.Info("host.connected")
	go r.serveCallsFromHost(channel.session)
	r.update(func() {
		r.current, r.dialled, r.state = channel, target, State{Channel: opened.UnixNano()}
		if !target.sameEnd(r.target) {
			go channel.Close()
		}
	})
	if wait.For(life, channel.session.CloseChan()) == nil {
		r.drop("the link has dropped", 0)
	}
	channel.Close()
	return time.Since(opened)
}

func (r *relay) drop(reason string, asked int) {
	r.update(func() {
		if reason != r.state.Reason {
			r.log.Warn("host.unreachable", "reason", reason)
		}
		r.current, r.state, r.failed, r.tried = nil, State{Reason: reason}, max(r.failed, asked), time.Now()
	})
}

// setTarget sets the target of the next attempt. The caller must hold mu.
func (r *relay) setTarget(target Target) {
	target.Build = cmp.Or(target.Build, r.target.Build, r.binary)
	r.target = target
}

// awaitUnused returns once the relay has been idle for too long. It polls, since
// nothing tells it when a supervisor stops or starts.
func (r *relay) awaitUnused(life context.Context) {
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

// Header names the host that a call to the supervisor comes from. The relay
// sets it, whatever the host has sent.
const Header = "Berth-Host"

// serveCallsFromHost takes the calls of the host's panes to the supervisor, which is all
// that a host can reach here.
func (r *relay) serveCallsFromHost(session net.Listener) {
	quiet := log.New(io.Discard, "", 0)
	proxy := &httputil.ReverseProxy{
		Rewrite: func(call *httputil.ProxyRequest) {
			call.Out.URL.Scheme, call.Out.URL.Host = "http", "berth"
			// Even an empty token keeps a call from passing for the person's.
			call.Out.Header = http.Header{"Authorization": {call.In.Header.Get("Authorization")}, Header: {r.Name}}
		},
		Transport:     &http.Transport{DialContext: r.dialSupervisor, DisableKeepAlives: true},
		FlushInterval: -1,
		// Dropping the connection lets a client go on with the next supervisor.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ErrorLog:     quiet,
	}
	_ = (&http.Server{Handler: readWhole(proxy), ReadHeaderTimeout: time.Minute, ErrorLog: quiet}).Serve(session)
}

// readWhole reads a request to its end first. A proxy that is still passing one on
// loses an answer that comes early.
func readWhole(next http.Handler) http.Handler {
	const largest = 16 << 20 // The supervisor has a lower limit, and says so.
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, largest))
		if err != nil {
			http.Error(w, `{"code":"invalid","message":"the request is too large"}`, http.StatusBadRequest)
			return
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, request)
	})
}

func (r *relay) dialSupervisor(ctx context.Context, _, _ string) (net.Conn, error) {
	if conn, err := home.Dial(ctx, r.Home.Socket()); err == nil {
		return conn, nil
	}
	if err := r.Home.ReviveSupervisor(ctx); err != nil {
		return nil, err
	}
	return home.Dial(ctx, r.Home.Socket())
}

// Package pane is the sidecar's process: it starts one pane's program, follows
// it, and answers the calls on the pane's socket.
package pane

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// specPatience is how long a sidecar without a program waits for a spec.
	// The supervisor may have died before it could send one.
	specPatience = time.Minute
	// exitVacant is the exit code of a pane that ends without a program.
	exitVacant = 1
	// lastLines is how much history is handed over with the last screen.
	lastLines = 2000
)

var errExited = errors.New("its program has exited")

// A pane is a sidecar's state.
type pane struct {
	home    home.Home
	id      string
	binary  string
	log     hclog.Logger
	journal *journal
	console *console.Console
	claim   claim
	// prompts holds a token while a prompt is being delivered. The others wait
	// for it in the order in which they came.
	prompts chan struct{}

	// life ends with the pane's last program.
	life context.Context
	end  context.CancelCauseFunc

	// launching is held while a program is being started, halted or stopped.
	launching sync.Mutex
	// It guards launches, and vacancy, which ends a pane that has no program.
	launches int
	vacancy  *time.Timer

	mu sync.Mutex
	// run is nil before the first program and between two; ready is open then.
	run   *run
	ready chan struct{}
	// environment is that of the last run. It stays in memory, for relaunches
	// and for the panes that this one opens.
	environment *wire.Environment
}

// Run is the sidecar of a pane. It returns when the pane's program has exited.
func Run(h home.Home, id string) error {
	listener, err := home.Listener()
	if err != nil {
		return err
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	p := &pane{
		home: h, id: id, binary: binary,
		log:     h.Logger("sidecar").With("pane", id),
		journal: newJournal(),
		claim:   claim{home: h, pane: id},
		prompts: make(chan struct{}, 1),
		ready:   make(chan struct{}),
	}
	p.console = console.New(p, wire.Size{})
	p.life, p.end = context.WithCancelCause(context.Background())
	p.vacate()
	served := make(chan struct{})
	go func() {
		p.serve(listener)
		close(served)
	}()

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	select {
	case <-p.life.Done():
	case <-signals:
		_, _ = p.stop(p.life, wire.None{})
	}
	listener.Close()
	p.console.Linger()
	select {
	case <-served:
	case <-time.After(time.Second): // A caller that does not read holds nothing up.
	}
	return nil
}

// current returns the run, and waits for one while there is none.
func (p *pane) current(ctx context.Context) (*run, error) {
	for {
		p.mu.Lock()
		r, ready := p.run, p.ready
		p.mu.Unlock()
		if r != nil {
			return r, nil
		}
		select {
		case <-ready:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// running returns the run, or nil.
func (p *pane) running() *run {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.run
}

// vacate starts the wait for a spec.
func (p *pane) vacate() {
	p.vacancy = time.AfterFunc(specPatience, func() {
		p.launching.Lock()
		defer p.launching.Unlock()
		if p.running() == nil {
			p.finish(exitVacant)
		}
	})
}

// finish ends the pane. The status reaches the disk first, for a supervisor
// that is not running now.
func (p *pane) finish(exitCode int) {
	if p.life.Err() != nil {
		return
	}
	p.claim.release()
	status := p.journal.current()
	status.State, status.Since, status.ExitCode = wire.Exited, time.Now(), &exitCode
	status.Question, status.Suspended, status.Clients, status.ShownIn = "", false, 0, nil
	status.LastScreen = p.console.Last(lastLines)
	p.save(status)
	p.journal.update(func(s *wire.Status) { *s = status })
	p.console.End(exitCode)
	p.end(errExited)
}

func (p *pane) stop(context.Context, wire.None) (wire.Status, error) {
	p.launching.Lock()
	defer p.launching.Unlock()
	if r := p.running(); r != nil {
		r.job.End()
	} else {
		p.finish(exitVacant)
	}
	<-p.life.Done()
	return p.journal.current(), nil
}

// Clients implements [console.Owner].
func (p *pane) Clients(count int, shownIn []string) {
	p.journal.update(func(s *wire.Status) { s.Clients, s.ShownIn = count, shownIn })
}

// Continue implements [console.Owner].
func (p *pane) Continue() {
	if r := p.running(); r != nil {
		r.job.Continue()
		if r.chat != nil {
			go r.chat.redraw()
		}
		p.journal.update(func(s *wire.Status) { s.Suspended = false })
	}
}

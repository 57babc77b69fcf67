// Package pane is the sidecar's process: it starts one pane's program, follows
// it, and answers the calls on the pane's socket.
package pane

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// specPatience is how long a sidecar without a program waits for a spec.
	// The supervisor may have died before it could send one.
	specPatience = time.Minute
	// watcherPatience is how long an exit waits for the supervisor to begin watching.
	watcherPatience = 10 * time.Second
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
	errands errands
	// input and processes are what a move carries from one launch to the next.
	input     carriedInput
	processes processes

	// life ends with the pane's last program.
	life context.Context
	end  context.CancelCauseFunc
	// unwatched ends when a supervisor first watches or stops the pane.
	unwatched context.Context
	watched   context.CancelFunc

	// launching is held while a program is being started, halted or stopped.
	launching sync.Mutex
	// It guards launches; booted, a leader that has no program yet; and
	// vacancy, which ends a pane that has none.
	launches int
	booted   *job.Job
	vacancy  *time.Timer

	saving    sync.Mutex
	savedExit bool

	mu sync.Mutex
	// run is nil before the first program and between two; ready is open then.
	run   *run
	ready chan struct{}
	// environment is that of the last run. It stays in memory, for relaunches
	// and for the panes that this one opens.
	environment *wire.Environment
}

// Run is the sidecar of a pane, or with "" a spare one. It returns when the
// pane's program has exited.
func Run(h home.Home, id string) error {
	listener, err := home.Listener()
	if err != nil {
		return err
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	// Its boot goes on beside the rest of ours. Should it fail, a launch says why.
	booted, _ := job.New(binary)
	if id == "" {
		if id = awaitPane(listener); id == "" {
			return nil
		}
	}
	// With a second thread free to run, each key would wake that one too.
	runtime.GOMAXPROCS(1)
	p := &pane{
		home: h, id: id, binary: binary, booted: booted,
		log:     h.Logger("sidecar").With("pane", id),
		journal: newJournal(),
		claim:   claim{home: h, pane: id},
		prompts: make(chan struct{}, 1),
		errands: errands{whole: time.Now()},
		ready:   make(chan struct{}),
	}
	p.console = console.New(p, wire.Size{})
	p.life, p.end = context.WithCancelCause(context.Background())
	p.unwatched, p.watched = context.WithCancel(context.Background())
	p.vacate()
	go p.saveTurns()
	served := make(chan struct{})
	go func() {
		p.serve(listener)
		close(served)
	}()

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	select {
	case <-p.life.Done():
		p.awaitWatcher(signals)
	case <-signals:
		p.journal.update(func(s *wire.Status) { s.Cut = true })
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

// awaitWatcher keeps the last screen of a program that exited at once, which is
// the one that tells why. It is stored nowhere, so the supervisor must fetch it.
func (p *pane) awaitWatcher(signals <-chan os.Signal) {
	if last := p.journal.current(); last.State != wire.Exited || last.Rested.IsZero() {
		return
	}
	select {
	case <-p.unwatched.Done():
	case <-signals:
	case <-time.After(watcherPatience):
	}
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
	p.processes.end(p.journal.idleSpans())
	p.showSpared()
	p.showLostDraft()
	p.forwardKeys()
	p.claim.release()
	status := p.journal.current()
	status.State, status.Since, status.ExitCode = wire.Exited, time.Now(), &exitCode
	status.Question, status.Suspended, status.Clients, status.ShownIn, status.Seats = "", false, 0, nil, nil
	status.Choice = false
	status.LastScreen = p.console.Last(lastLines)
	if !status.Rested.IsZero() { // One that has launched nothing may have a successor by now.
		p.saveAs(func(s *wire.Status) { *s = status })
	}
	p.journal.update(func(s *wire.Status) { *s = status })
	p.console.End(exitCode)
	p.end(whyExited(p.journal.current()))
}

func (p *pane) stop(context.Context, wire.None) (wire.Stopped, error) {
	p.watched()
	p.launching.Lock()
	defer p.launching.Unlock()
	p.journal.update(func(s *wire.Status) { s.Stopped = !s.Cut })
	var before []wire.Process
	if r := p.running(); r != nil {
		before = r.job.Processes()
		r.job.End()
	} else {
		p.finish(exitVacant)
	}
	<-p.life.Done()
	return wire.Stopped{Status: p.journal.current(), Swept: withEnded(p.processes.result(), before)}, nil
}

// Clients implements [console.Owner].
func (p *pane) Clients(count int, shownIn []string, seats []wire.Seat) {
	p.journal.update(func(s *wire.Status) { s.Clients, s.ShownIn, s.Seats = count, shownIn, seats })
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

// Package pane is the sidecar's process. It wires the other packages of the sidecar together, turns
// calls and the program's exit into events of the package lifecycle, and carries out their effects.
package pane

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/carry"
	"github.com/berth/berth/sidecar/internal/claim"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/lifecycle"
	"github.com/berth/berth/sidecar/internal/prepare"
	"github.com/berth/berth/sidecar/internal/prompt"
	"github.com/berth/berth/sidecar/internal/status"
	"github.com/berth/berth/sidecar/internal/turn"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// specTimeout is how long a sidecar without a program waits for a spec.
	// The supervisor may have died before it could send one.
	specTimeout = time.Minute
	// watcherTimeout is how long an exit waits for the supervisor to begin watching.
	watcherTimeout = 10 * time.Second
	// exitFailure is the exit code of a pane that ends without a program, or whose agent berth had to end.
	exitFailure = 1
	// lastLines is how much history is sent with the last screen.
	lastLines = 2000
)

// A pane is a sidecar's state.
type pane struct {
	prepare.Pane
	status  *status.Owner
	file    *status.File
	console *console.Console
	prompts *prompt.Queue
	carrier *carry.Carrier
	// latest is the last launch whose program was started. The phase says whether it still counts.
	latest    atomic.Pointer[launch]
	specTimer *time.Timer
	// setUpOutput has what a set-up has printed, for a command that does not attach.
	setUpOutput lineLog

	// life ends with the pane.
	life context.Context
	end  context.CancelCauseFunc
	// unwatched ends when a supervisor first watches or stops the pane.
	unwatched context.Context
	watched   context.CancelFunc
	// watchers counts the calls that watch it now.
	watchers atomic.Int32

	// operation is held through a start, a halt, a stop and a hand-over, so that each waits
	// in the phases in which the table says so. It guards the fields below.
	operation sync.Mutex
	// spareLeader has booted, and has no program yet.
	spareLeader *job.Job
	// firstLaunchErr is why the pane never had a program.
	firstLaunchErr error
}

// Run is the sidecar of a pane, or with "" a spare one. It returns when the pane has ended.
func Run(h home.Home, id string) error {
	listener, binary, err := home.Spawned()
	if err != nil {
		return err
	}
	// The leader boots while this process does. If that fails, the launch tries again and says why.
	leader, _ := job.New(binary)
	if id == "" {
		id = awaitPane(listener)
	}
	if id == "" {
		return nil
	}
	// With a second thread free to run, each key would wake that one too.
	runtime.GOMAXPROCS(1)
	p := newPane(h, id, binary, leader)
	go p.file.SaveTurns(p.life)
	go p.wakeSupervisor()
	served := wait.Go(nil, func() { p.serve(listener) })

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	select {
	case <-p.life.Done():
		p.awaitWatcher(signals)
	case <-signals:
		_ = p.fire(lifecycle.Signal)
		_, _ = p.stop(p.life, wire.None{})
	}
	listener.Close()
	p.console.AwaitClients()
	wait.Within(time.Second, served) // A caller that does not read must not keep the process alive.
	return nil
}

func newPane(h home.Home, id, binary string, leader *job.Job) *pane {
	log := h.Logger("sidecar").With("pane", id)
	p := &pane{status: status.New(), spareLeader: leader}
	p.Pane = prepare.Pane{Home: h, ID: id, Binary: binary, Log: log}
	p.Claim = &claim.Claim{Dir: h.Path("claims"), Pane: id, Sweep: job.Sweep}
	p.console = console.New(p, wire.Size{})
	p.file = &status.File{Owner: p.status, Dir: h.PaneDir(id), Log: log}
	p.carrier = &carry.Carrier{Home: h, Pane: id, Log: log, Console: p.console, Status: p.status, Save: p.file.Save}
	p.file.Processes = p.carrier.Marks
	p.prompts = prompt.NewQueue(id, p.status, func(ctx context.Context) (*prompt.Agent, error) {
		l, err := p.awaitAgent(ctx)
		if err != nil {
			return nil, err
		}
		return l.prompts, nil
	})
	p.life, p.end = context.WithCancelCause(context.Background())
	p.unwatched, p.watched = context.WithCancel(context.Background())
	p.specTimer = time.AfterFunc(specTimeout, func() {
		p.operation.Lock()
		defer p.operation.Unlock()
		_ = p.fire(lifecycle.SpecTimeout)
	})
	return p
}

// awaitWatcher keeps the last screen of a program that exited at once, because that screen
// tells why. It is stored nowhere, so the supervisor must fetch it.
func (p *pane) awaitWatcher(signals <-chan os.Signal) {
	if last := p.status.Current(); last.State != wire.Exited || last.LastIdle.IsZero() {
		return
	}
	select {
	case <-p.unwatched.Done():
	case <-signals:
	case <-time.After(watcherTimeout):
	}
}

// fire moves the pane on by an event, and returns once the effects have been carried out.
func (p *pane) fire(event lifecycle.Event) error {
	effects, err := p.status.Fire(event)
	for _, effect := range effects {
		p.carryOut(effect, p.latest.Load())
	}
	return err
}

func (p *pane) carryOut(effect lifecycle.Effect, l *launch) {
	switch effect {
	case lifecycle.StartSpecTimer:
		p.specTimer.Reset(specTimeout)
	case lifecycle.StopSpecTimer:
		p.specTimer.Stop()
	case lifecycle.EndProgram:
		l.job.End()
	case lifecycle.ReplaceProgram:
		l.job.Replace()
	case lifecycle.KeepLeftovers:
		p.carrier.Keep(l.leftovers)
	case lifecycle.EndLeftovers:
		l.leftovers.End(p.status.IdleSpans())
	case lifecycle.EndKept:
		p.carrier.EndKept()
	case lifecycle.ReportLosses:
		p.carrier.ReportLosses()
	case lifecycle.ForwardKeys:
		p.carrier.ForwardKeys()
	case lifecycle.ReleaseClaim:
		p.Claim.Release()
	case lifecycle.MarkStopped:
		p.status.MarkStopped()
	case lifecycle.MarkSignalled:
		p.status.MarkSignalled()
	case lifecycle.MuteAgent:
		l.turns.Mute()
	case lifecycle.ClearProgram:
		p.status.ClearProgram()
	case lifecycle.RecordOutcome:
		l.turns.RecordExit(l.endedBySignal())
	case lifecycle.SaveStatus:
		p.file.Save()
	case lifecycle.PublishExit:
		exitCode := exitFailure
		if p.status.Phase() == lifecycle.Exited {
			exitCode = l.exitCode
		}
		p.file.PublishExit(exitCode, p.console.LastScreen(lastLines))
		p.console.End(exitCode)
	case lifecycle.Quit:
		p.end(cmp.Or(p.firstLaunchErr, status.ExitError(p.status.Current())))
	}
}

// running returns the launch whose program calls may use, or nil.
func (p *pane) running() *launch {
	if !p.status.Accepts(lifecycle.Use) {
		return nil
	}
	return p.latest.Load()
}

// awaitProgram returns that launch, and waits while there is none.
func (p *pane) awaitProgram(ctx context.Context) (*launch, error) {
	if err := p.status.AwaitProgram(ctx); err != nil {
		return nil, err
	}
	return p.latest.Load(), nil
}

// awaitAgent is awaitProgram, for calls that need an agent, or a plain program that reports.
func (p *pane) awaitAgent(ctx context.Context) (*launch, error) {
	l, err := p.awaitProgram(ctx)
	if err == nil && l.Step != nil {
		err = lifecycle.ErrSettingUp
	} else if err == nil && l.plain != nil {
		err = l.awaitReporting(ctx)
	}
	return l, err
}

func (p *pane) Clients(count int, shownIn []string, seats []wire.Seat) {
	p.status.SetClients(count, shownIn, seats)
}

func (p *pane) Continue() {
	if l := p.running(); l != nil {
		l.job.Continue()
		if l.chat != nil {
			go l.chat.Redraw()
		}
		p.status.SetSuspended(false)
	}
}

func (p *pane) BeforeKeys(keys []byte) {
	if l := p.running(); l != nil {
		l.beforeInput(keys)
	}
}

func (l *launch) beforeInput(keys []byte) {
	if l.driver != nil && l.driver.BeforeInput != nil {
		l.driver.BeforeInput(keys)
	}
	l.Notify(turn.Input{})
}

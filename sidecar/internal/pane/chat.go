package pane

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/chat"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// quitPatience is how long an ACP agent has to exit at the end of its input.
	quitPatience = time.Second
	// lastOutputTime is how long the last output of an agent that has exited is read for.
	lastOutputTime = time.Second
	// lastLogged is how many lines of its log are shown if it fails.
	lastLogged = 10
	notSent    = "not sent: "
)

// A chatLane is an agent on pipes, and the view that takes its place on the
// pane's terminal. To the console the view is a program like any other, so
// attaching, capture and Ctrl-Z need nothing of their own.
type chatLane struct {
	*run
	view  *chat.View
	tty   *os.File
	stdin *os.File
	// outputs is the agent's standard output and error.
	outputs []*os.File
	// acp is set in the ACP lane, whose agents log to standard error, and may
	// outlast their input. logged is the last lines of that log.
	acp    bool
	logged []string
	// verdict is the exit code of an agent that the lane has ended.
	verdict atomic.Pointer[int]
	// typed is the person's prompts, which wait here for their turn. more
	// holds a token when one was added.
	mu    sync.Mutex
	typed []string
	more  chan struct{}
	life  context.Context
	end   context.CancelFunc
	// notes is done once all of the agent's standard error has been shown.
	notes sync.WaitGroup
}

// spawnChat starts an agent in the chat lane or the ACP lane, and gives it its
// first prompt.
func (r *run) spawnChat(cli agent.Agent, program job.Program, request wire.Start, plan launchspec.Plan, launch launchspec.Launch) (err error) {
	p, lane := r.pane, &chatLane{run: r, acp: plan.Lane == launchspec.LaneACP, more: make(chan struct{}, 1)}
	made := make(chan struct{})
	defer close(made)
	r.session, err = p.console.Open(console.Options{ClientComing: request.ClientComing, Resized: func() {
		if <-made; lane.view != nil {
			lane.redraw()
		}
	}})
	if err != nil {
		return err
	}
	defer r.session.TTY.Close()
	// The view's end is opened afresh: only then can it be closed under its reader.
	var failed [5]error
	var theirs, ours [3]*os.File
	lane.tty, failed[0] = os.OpenFile(r.session.TTY.Name(), os.O_RDWR|syscall.O_NOCTTY, 0)
	_, failed[1] = term.MakeRaw(int(r.session.TTY.Fd()))
	theirs[0], ours[0], failed[2] = os.Pipe()
	ours[1], theirs[1], failed[3] = os.Pipe()
	ours[2], theirs[2], failed[4] = os.Pipe()
	defer closeAll(theirs[:]...)
	if err = errors.Join(failed[:]...); err == nil {
		err = r.startJob(program, theirs[:]...)
	}
	if err != nil {
		closeAll(lane.tty, ours[0], ours[1], ours[2])
		r.session.Abandon()
		return err
	}

	size := p.console.Size()
	lane.life, lane.end = context.WithCancel(p.life)
	context.AfterFunc(lane.life, func() { closeAll(ours[:]...) })
	lane.stdin, lane.outputs = ours[0], ours[1:]
	lane.view = chat.New(lane.tty, size.Cols, size.Rows, request.Environ.Get("NO_COLOR") == "", lane)
	if r.chat = lane; lane.acp {
		if cli.Tested().Newest == "" {
			r.tools.patience = min(r.tools.patience, sessionServerPatience)
		}
		plan.Conversation = p.journal.current().Conversation
		r.driver = cli.(agent.ACPLane).Converse(agent.Link{
			Plan: plan, Session: launch.Session, Environ: request.Environ, Cautious: r.moved || r.skipsProject, Pane: lane, View: lane.view,
			Stdin: ours[0], Stdout: ours[1], Ledgers: LedgerRoot(p.home),
		})
	} else {
		r.driver = cli.(agent.ChatLane).Chat(launch, r, lane.view, ours[0], ours[1])
	}
	if launch.Prompt != "" {
		lane.Submit(launch.Prompt)
	}
	go lane.readKeys()
	go lane.deliver()
	lane.notes.Go(func() { lane.showErrors(ours[2]) })
	return nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}

func (l *chatLane) readKeys() {
	buf := make([]byte, 4<<10)
	for {
		n, err := l.tty.Read(buf)
		if err != nil {
			return
		}
		l.view.Keys(buf[:n])
	}
}

func (l *chatLane) showErrors(stderr io.Reader) {
	reader := bufio.NewReader(stderr)
	for {
		line, _, err := reader.ReadLine()
		if err != nil {
			return
		}
		if reader, ok := l.driver.(agent.LogReader); ok && !reader.Logged(string(line)) {
			continue
		}
		if l.acp {
			l.logged = append(l.logged[max(len(l.logged)+1-lastLogged, 0):], string(line))
		} else {
			l.view.Note(string(line))
		}
	}
}

// deliver submits the person's prompts. Unlike a script's, they also wait out
// a question or a Ctrl-Z, since the person is there to end either.
func (l *chatLane) deliver() {
	p := l.pane
	for {
		if _, err := p.journal.await(l.life, func(s wire.Status) bool { return s.State == wire.Idle && !s.Suspended }); err != nil {
			return
		}
		if text, ok := l.next(); ok {
			if _, _, err := p.deliver(l.life, text); err != nil && !errors.As(err, new(shownError)) {
				l.view.Note(notSent + err.Error())
				l.recall()
			}
			continue
		}
		select {
		case <-l.more:
		case <-l.life.Done():
			return
		}
	}
}

func (l *chatLane) next() (text string, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.typed) > 0 {
		text, l.typed, ok = l.typed[0], l.typed[1:], true
	}
	return text, ok
}

// recall takes the waiting prompts back, so that an interrupt leaves the agent idle.
func (l *chatLane) recall() {
	l.mu.Lock()
	l.typed = nil
	l.mu.Unlock()
	l.view.Recall()
}

func (l *chatLane) redraw() {
	size := l.pane.console.Size()
	l.view.Resize(size.Cols, size.Rows)
}

// endWith ends the agent, whose exit code then says nothing.
func (l *chatLane) endWith(exitCode int) {
	l.verdict.CompareAndSwap(nil, &exitCode)
	l.job.End()
}

// stopReading ends the reading of an agent that has exited, whose pipes a process
// that it left may hold open.
func (l *chatLane) stopReading() {
	for _, output := range l.outputs {
		_ = output.SetReadDeadline(time.Now().Add(lastOutputTime))
	}
}

func (l *chatLane) close() {
	l.notes.Wait()
	if verdict := l.verdict.Load(); verdict != nil {
		l.exitCode = *verdict
	} else if l.exitCode != 0 && l.exitCode != 128+int(syscall.SIGTERM) && !l.replaced.Load() {
		l.view.Note(strings.Join(l.logged, "\n"))
	}
	l.view.Close()
	l.end()
	l.tty.Close()
}

// Submit implements [chat.Actions].
func (l *chatLane) Submit(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.typed = append(l.typed, text)
	select {
	case l.more <- struct{}{}:
	default:
	}
}

// Answer implements [chat.Actions]. It fails only if the question has gone.
func (l *chatLane) Answer(allow bool) { _ = l.driver.Answer(l.life, allow) }

// Choose implements [chat.Actions].
func (l *chatLane) Choose(option int) {
	if chooser, ok := l.driver.(agent.Chooser); ok {
		chooser.Choose(option)
	}
}

// Interrupt implements [chat.Actions].
func (l *chatLane) Interrupt() {
	l.recall()
	_ = l.driver.Interrupt(l.life)
}

// Suspend implements [chat.Actions].
func (l *chatLane) Suspend() { l.job.Suspend() }

// Quit implements [chat.Actions]. The end of its input makes most agents exit.
func (l *chatLane) Quit() {
	if l.stdin.Close(); l.acp {
		time.AfterFunc(quitPatience, func() { l.endWith(0) })
	}
}

// Package chatlane runs an agent on pipes, in the chat lane or the ACP lane, with the chat view in
// its place on the pane's terminal. To the console the view is a program like any other, so
// attaching, capture and Ctrl-Z need no code of their own.
package chatlane

import (
	"bufio"
	"context"
	"errors"
	"fmt"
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
	"github.com/berth/berth/sidecar/internal/prepare"
	"github.com/berth/berth/sidecar/internal/status"
	"github.com/berth/berth/sidecar/internal/turn"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// quitTimeout is how long an ACP agent has to exit at the end of its input.
	quitTimeout = time.Second
	// lastOutputTime is how long the last output of an agent that has exited is read for.
	lastOutputTime = time.Second
	// untestedToolsTimeout is how long the first turn waits for an untested ACP agent
	// to list its tools. It may do that only once it has a prompt, or never.
	untestedToolsTimeout = 5 * time.Second
	// logLines is how many lines of an ACP agent's log are shown if it fails.
	logLines = 10
	notSent  = "not sent: "
)

// A Lane is one launch of such an agent. Its exported fields up to Reply are set before [Lane.Start].
type Lane struct {
	Pane    prepare.Pane
	Launch  *prepare.Launch
	Console *console.Console
	Status  *status.Owner
	Tools   *turn.ToolsReady
	// Deliver submits one of the person's prompts, and RunCommand one of their commands.
	Deliver, RunCommand func(ctx context.Context, text string) error
	// Reply gives the agent the person's reply to a question.
	Reply func(context.Context, question.Question, question.Reply) error

	Session *console.Session
	Job     *job.Job
	View    *chat.View
	Driver  *agent.Driver

	life context.Context
	end  context.CancelFunc
	tty  *os.File
	// pipes is our ends of the agent's standard input, output and error.
	pipes [3]*os.File
	// log is the last lines of an ACP agent's standard error. readingLog is done at the end of that.
	log        []string
	readingLog sync.WaitGroup
	upkeep     agent.Upkeep
	// exitCode is set if the lane has ended the agent, whose own exit code then says nothing.
	exitCode atomic.Pointer[int]

	mu sync.Mutex
	// typed is the person's prompts that wait to be sent. more holds a token when one was added.
	typed []typed
	more  chan struct{}
}

// A typed is a prompt or a command, with the function that sends it.
type typed struct {
	text string
	send func(ctx context.Context, text string) error
}

func (l *Lane) isACP() bool { return l.Launch.Plan.Lane == launchspec.LaneACP }

// Start starts the agent through startJob, and gives it its first prompt. Its driver reports to pane.
func (l *Lane) Start(
	ctx context.Context, pane agent.ACPPane, startJob func(tty *os.File, stdio ...*os.File) (*job.Job, error),
) (err error) {
	launch, started := l.Launch, make(chan struct{})
	defer close(started)
	l.Session, err = l.Console.Open(console.Options{ClientComing: launch.ClientComing, Resized: func() {
		<-started
		if l.View != nil {
			l.Redraw()
		}
	}})
	if err != nil {
		return err
	}
	defer l.Session.TTY.Close()
	var failed [5]error
	var theirs [3]*os.File
	// The view opens the terminal again, because only then can the file be closed while it is being read.
	l.tty, failed[0] = os.OpenFile(l.Session.TTY.Name(), os.O_RDWR|syscall.O_NOCTTY, 0)
	_, failed[1] = term.MakeRaw(int(l.Session.TTY.Fd()))
	theirs[0], l.pipes[0], failed[2] = os.Pipe()
	l.pipes[1], theirs[1], failed[3] = os.Pipe()
	l.pipes[2], theirs[2], failed[4] = os.Pipe()
	defer closeAll(theirs[:]...)
	err = errors.Join(failed[:]...)
	if before := launch.Agent.BeforeACP; err == nil && before != nil {
		request := agent.Request{Plan: launch.Plan, Environ: launch.Environ, Relaunch: launch.Relaunch}
		l.upkeep, err = before(request, &launch.Rendered.Launch)
	}
	if err == nil {
		l.Job, err = startJob(l.Session.TTY, theirs[:]...)
	}
	if err != nil {
		closeAll(l.tty, l.pipes[0], l.pipes[1], l.pipes[2])
		l.Session.Abandon()
		l.endUpkeep()
		return err
	}

	size := l.Console.Size()
	l.life, l.end = context.WithCancel(ctx)
	context.AfterFunc(l.life, func() { closeAll(l.pipes[:]...) })
	l.more = make(chan struct{}, 1)
	l.View = chat.New(l.tty, size.Cols, size.Rows, launch.Environ.Get("NO_COLOR") == "", l)
	l.Driver = l.newDriver(pane)
	l.showEarlier()
	if launch.Rendered.Prompt != "" {
		l.Submit(launch.Rendered.Prompt)
	}
	go l.readKeys()
	go l.deliverTyped()
	l.readingLog.Go(func() { l.readLog(l.pipes[2]) })
	return nil
}

func (l *Lane) newDriver(pane agent.ACPPane) *agent.Driver {
	launch, pipes := l.Launch, agent.Pipes{View: l.View, Stdin: l.pipes[0], Stdout: l.pipes[1]}
	if !l.isACP() {
		return launch.Agent.Chat(agent.ChatLaunch{Launch: launch.Rendered.Launch, Pane: pane, Pipes: pipes})
	}
	if l.upkeep.Output != nil {
		pipes.Stdout = watchedReader{pipes.Stdout, l.upkeep.Output}
	}
	if launch.Agent.Versions.Newest == "" {
		l.Tools.Timeout = min(l.Tools.Timeout, untestedToolsTimeout)
	}
	plan := launch.Plan
	plan.Conversation = launch.Conversation
	return launch.Agent.ACP(agent.ACPLaunch{
		Plan: plan, Session: launch.Rendered.Session, Environ: launch.Environ, Pane: acpPane{pane, l}, Pipes: pipes,
		Cautious: launch.Move || launch.Rendered.SkipsProject, TurnLists: prepare.TurnListRoot(l.Pane.Home),
		Move: launch.Move,
	})
}

// A watchedReader calls a function after each read.
type watchedReader struct {
	io.Reader
	afterRead func()
}

func (r watchedReader) Read(buf []byte) (int, error) {
	defer r.afterRead()
	return r.Reader.Read(buf)
}

func (l *Lane) endUpkeep() {
	if l.upkeep.Exited != nil {
		l.upkeep.Exited()
	}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}

// An acpPane shows in the view what went wrong at a turn's start. In the other lanes the agent does that.
type acpPane struct {
	agent.ACPPane
	lane *Lane
}

// A shownError is already on the pane's screen.
type shownError struct{ error }

func (p acpPane) BeginTurn(ctx context.Context, prompt string) error {
	err, l := p.ACPPane.BeginTurn(ctx, prompt), p.lane
	if missing := l.Tools.GiveUp(); len(missing) > 0 {
		l.View.Note("The agent has not asked for the tools of " + strings.Join(missing, ", ") +
			". Some agents start servers only in a folder that they trust.")
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	l.View.Note(notSent + err.Error())
	return shownError{err}
}

func (l *Lane) readKeys() {
	buf := make([]byte, 4<<10)
	for {
		n, err := l.tty.Read(buf)
		if err != nil {
			return
		}
		l.View.Keys(buf[:n])
	}
}

func (l *Lane) readLog(stderr io.Reader) {
	for reader := bufio.NewReader(stderr); ; {
		switch line, _, err := reader.ReadLine(); {
		case err != nil:
			return
		case l.Driver.LogLine != nil && !l.Driver.LogLine(string(line)):
		case l.isACP():
			l.log = append(l.log[max(len(l.log)+1-logLines, 0):], string(line))
		default:
			l.View.Note(string(line))
		}
	}
}

// deliverTyped submits the person's prompts. Unlike a script's, they also wait while the
// agent asks a question or is suspended, because the person is there to end either.
func (l *Lane) deliverTyped() {
	ready := func(s wire.Status) bool { return s.State == wire.Idle && !s.Suspended }
	for {
		if _, err := l.Status.Await(l.life, ready); err != nil {
			return
		}
		if next, ok := l.nextTyped(); ok {
			if err := next.send(l.life, next.text); err != nil && !errors.As(err, new(shownError)) {
				l.View.Note(notSent + err.Error())
				l.Recall()
			}
			continue
		}
		if wait.For(l.life, l.more) != nil {
			return
		}
	}
}

func (l *Lane) nextTyped() (next typed, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.typed) > 0 {
		next, l.typed, ok = l.typed[0], l.typed[1:], true
	}
	return next, ok
}

// Recall moves the waiting prompts back into the input box, so that an interrupt leaves the agent idle.
func (l *Lane) Recall() {
	l.mu.Lock()
	l.typed = nil
	l.mu.Unlock()
	l.View.Recall()
}

// Redraw draws the view again, at the console's size.
func (l *Lane) Redraw() {
	size := l.Console.Size()
	l.View.Resize(size.Cols, size.Rows)
}

// EndWith ends the agent. The pane reports this exit code in place of the agent's own.
func (l *Lane) EndWith(exitCode int) {
	l.exitCode.CompareAndSwap(nil, &exitCode)
	l.Job.End()
}

// StopReading soon ends the reading of an agent that has exited, whose pipes a process that it left may hold open.
func (l *Lane) StopReading() {
	for _, output := range l.pipes[1:] {
		_ = output.SetReadDeadline(time.Now().Add(lastOutputTime))
	}
}

// Close closes the view of an agent that has exited, and returns the exit code for the pane.
func (l *Lane) Close(exitCode int, halted bool) int {
	l.readingLog.Wait()
	l.endUpkeep()
	if own := l.exitCode.Load(); own != nil {
		exitCode = *own
	} else if exitCode != 0 && exitCode != 128+int(syscall.SIGTERM) && !halted {
		l.View.Note(strings.Join(l.log, "\n"))
	}
	l.View.Close()
	l.end()
	l.tty.Close()
	return exitCode
}

// Submit implements [chat.Actions].
func (l *Lane) Submit(text string) { l.add(typed{text, l.Deliver}) }

// Command implements [chat.Actions].
func (l *Lane) Command(text string) {
	l.add(typed{text, func(ctx context.Context, text string) error {
		err := l.RunCommand(ctx, text)
		if errors.Is(err, agent.ErrNoCommand) {
			return fmt.Errorf("%w; to send it as text, put a space before it", err)
		}
		return err
	}})
}

func (l *Lane) add(next typed) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.typed = append(l.typed, next)
	wait.Offer(l.more, struct{}{})
}

// Answer implements [chat.Actions].
func (l *Lane) Answer(asked question.Question, reply question.Reply) {
	go func() {
		if err := l.Reply(l.life, asked, reply); err != nil && l.life.Err() == nil {
			l.View.Note("not answered: " + err.Error())
		}
	}()
}

// Interrupt implements [chat.Actions].
func (l *Lane) Interrupt() {
	l.Recall()
	_ = l.Driver.Interrupt(l.life)
}

// Suspend implements [chat.Actions].
func (l *Lane) Suspend() { l.Job.Suspend() }

// Quit implements [chat.Actions]. The end of its input makes most agents exit.
func (l *Lane) Quit() {
	l.pipes[0].Close()
	if l.isACP() {
		time.AfterFunc(quitTimeout, func() { l.EndWith(0) })
	}
}

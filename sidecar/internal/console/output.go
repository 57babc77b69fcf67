package console

import (
	"io"
	"math"
	"os"
	"sync/atomic"
	"time"

	"github.com/berth/berth/sidecar/internal/direct"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// After the job has ended, a process that could not be killed may still hold the
	// terminal. Reading then stops at the first pause of this length, or after this many bytes.
	lastOutputPause = 200 * time.Millisecond
	lastOutputLimit = 256 << 10
	// releaseTimeout is the longest that [Session.Release] shows the output of processes that never pause.
	releaseTimeout = time.Second

	// maxQueuedReports is how many pieces of output with status reports may wait before the program's output does.
	maxQueuedReports = 64
	// reportTimeout is the longest that a key waits for the status reports before it.
	reportTimeout = time.Second
	forever       = time.Duration(math.MaxInt64)

	// StatusQuery is the payload with which a program asks whether its status reports are wanted.
	StatusQuery = "?"
	// statusAnswer differs from the query, so that a program which echoes its input does not ask again.
	statusAnswer = "\x1b]7501;?:states=idle,working,done,blocked,error:kinds=permission,question,auth\x1b\\"
	// shortStatusAnswer means the same, and is the form that the agents are tested with.
	shortStatusAnswer = "\x1b]7501;?\x1b\\"
	// cancel makes a terminal drop the sequence that it is in the middle of.
	cancel = 0x18
)

// A Session is one program's use of the console.
type Session struct {
	// TTY is the program's end. The caller closes it once the program has it.
	TTY *os.File

	console *Console
	master  *os.File
	options Options
	// ended is set once the program has exited, and muted once nothing more is to be shown.
	ended, muted atomic.Bool
	drained      chan struct{}
}

// Options says how a session treats its program.
type Options struct {
	// Reported, if set, takes the events of the Program Status Protocol in a piece of output, with the process
	// group that was then in the foreground. The program is told that its reports are wanted. It is called in
	// order, outside the output lock, and may use the disk.
	Reported func(events []screen.Event, foreground int)
	// Tap, if set, gets the program's output too. It must not block, or keep the bytes.
	Tap func([]byte)
	// Resized, if set, is called where a program would get SIGWINCH.
	Resized func()
	// InputBox is set for an agent, whose draft may have to be read.
	InputBox bool
	// ClientComing leaves the output unread until a client has attached.
	ClientComing bool
}

// Open makes a terminal for the next program.
func (c *Console) Open(options Options) (*Session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	master, tty, err := OpenPTY(c.size)
	if err != nil {
		return nil, err
	}
	c.input.connect(master)
	c.typing = typing{remember: options.InputBox}
	c.session = &Session{TTY: tty, console: c, master: master, options: options, drained: make(chan struct{})}
	return c.session, nil
}

// Relay carries the program's output to the screen and the clients, until the
// terminal has no more users.
func (s *Session) Relay() {
	defer close(s.drained)
	if s.options.ClientComing {
		wait.Within(clientTimeout, s.console.attached)
	}
	var report *statusReader
	if s.options.Reported != nil {
		reports := &s.console.statusReports
		report = &statusReader{answer: statusAnswer, take: func(events []screen.Event) {
			foreground := s.Foreground()
			reports.add(func() { s.options.Reported(events, foreground) })
		}}
		if s.options.InputBox {
			report.answer = shortStatusAnswer
		}
		defer reports.await(forever)
	}
	master, buf := direct.Of(s.master), make([]byte, 32<<10)
	for late := 0; late < lastOutputLimit && !s.muted.Load(); {
		ended := s.ended.Load()
		if ended {
			_ = s.master.SetReadDeadline(time.Now().Add(lastOutputPause))
		}
		n, err := master.Read(buf)
		if err != nil {
			return
		}
		if ended {
			late += n
		}
		s.console.show(buf[:n], report)
		if s.options.Tap != nil {
			s.options.Tap(buf[:n])
		}
		if report != nil && s.console.statusReports.length.Load() > maxQueuedReports {
			s.console.statusReports.await(forever)
		}
	}
}

// Abandon closes the session of a program that did not start.
func (s *Session) Abandon() {
	s.console.input.connect(nil)
	s.master.Close()
}

// Close waits for Relay to pass on the program's last output and reports, and then
// undoes whatever modes the program left on.
func (s *Session) Close() {
	s.finish()
	s.master.Close()
}

// Release is Close for a program that has left processes behind on purpose. Their terminal stays open and what they
// print is discarded, because many servers exit when a write to their output fails.
func (s *Session) Release() {
	defer time.AfterFunc(releaseTimeout, func() { s.muted.Store(true) }).Stop()
	s.finish()
	go func() {
		defer s.master.Close()
		_ = s.master.SetReadDeadline(time.Time{})
		_, _ = io.Copy(io.Discard, s.master) // It ends when the last of them has closed the terminal.
	}()
}

func (s *Session) finish() {
	s.ended.Store(true)
	_ = s.master.SetReadDeadline(time.Now().Add(lastOutputPause))
	<-s.drained
	c := s.console
	c.input.connect(nil)
	c.endAside()
	c.show(c.draw((*screen.Screen).Release), nil)
	c.suspended.Store(false)
}

// A statusReader is the console's part in the Program Status Protocol.
type statusReader struct {
	answer string
	take   func([]screen.Event)
}

// show gives output to the screen and then to every client. Each query gets
// one answer: from the responder's terminal, or else from the screen. status may be nil.
func (c *Console) show(output []byte, status *statusReader) {
	c.out.Lock()
	defer c.out.Unlock()
	if c.hidden != nil {
		c.hidden.show(output, status)
		return
	}
	c.mu.Lock()
	events := c.screen.Feed(output)
	c.noteChange()
	c.mu.Unlock()

	responder := c.responder()
	var reports []screen.Event
	for _, event := range events {
		switch {
		case event.Kind == screen.Query && responder == nil:
			c.input.answer(event.Answer)
		case event.Kind == screen.Query:
			responder.unanswered.add(event.Answer)
		case status == nil:
		case isStatusQuery(event):
			// This goes in before any terminal sees the output, so it comes
			// ahead of the reply that tells the program to stop waiting.
			c.input.answer([]byte(status.answer))
			fallthrough
		default:
			reports = append(reports, event)
		}
	}
	if len(reports) > 0 {
		status.take(reports)
	}
	for _, client := range c.clients {
		if !client.following() {
			continue
		}
		client.write(wire.Output, without(output, events, func(event screen.Event) bool {
			switch {
			case event.Kind == screen.Query:
				return client != responder
			case isStatusQuery(event):
				return client != responder || status != nil
			default: // The pane that the client runs in would take the report for that of its own program.
				return event.Kind == screen.Status && client.Inside != ""
			}
		}))
	}
}

func isStatusQuery(event screen.Event) bool {
	return event.Kind == screen.Status && event.Payload == StatusQuery
}

// without returns the output without the sequences that a terminal must not get.
func without(output []byte, events []screen.Event, withheld func(screen.Event) bool) []byte {
	var kept []byte
	from := 0
	for _, event := range events {
		if !withheld(event) {
			continue
		}
		if event.Start < from {
			kept = append(kept, cancel)
		} else {
			kept = append(kept, output[from:event.Start]...)
		}
		from = event.End
	}
	if from == 0 {
		return output
	}
	return append(kept, output[from:]...)
}

// A reportQueue handles a program's status reports in order, in the background. A report
// may start a checkpoint or save the status, and a slow disk must not hold up the output.
type reportQueue struct {
	length atomic.Int64
	// last is closed once the latest report has been handled.
	last atomic.Pointer[chan struct{}]
}

func (q *reportQueue) add(handle func()) {
	done := make(chan struct{})
	before := q.last.Swap(&done)
	q.length.Add(1)
	go func() {
		if before != nil {
			<-*before
		}
		handle()
		q.length.Add(-1)
		close(done)
	}()
}

// await returns once the reports so far have been handled, or after the time-out.
func (q *reportQueue) await(timeout time.Duration) {
	if q.length.Load() > 0 {
		wait.Within(timeout, *q.last.Load())
	}
}

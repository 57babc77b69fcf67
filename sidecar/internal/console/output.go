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

	// maxQueuedReports is how many status reports may wait before the program's output does.
	maxQueuedReports = 1024
	// reportTimeout is the longest that a key waits for the status reports before it.
	reportTimeout = time.Second
	forever       = time.Duration(math.MaxInt64)

	statusQuery  = "?"
	statusAnswer = "\x1b]7501;?\x1b\\"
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
	// Reported, if set, takes the payload of each OSC 7501, the Program Status
	// Protocol, and the program is told that its reports are wanted. It is called in
	// order, outside the output lock, and may use the disk.
	Reported func(payload string)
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
	c.input.connect(master, options.Reported != nil)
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
	var report func(string)
	if s.options.Reported != nil {
		reports := &s.console.statusReports
		report = func(payload string) { reports.add(func() { s.options.Reported(payload) }) }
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
	s.console.input.connect(nil, false)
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
	c.input.connect(nil, false)
	c.endAside()
	c.show(c.draw((*screen.Screen).Release), nil)
	c.suspended.Store(false)
}

// show gives output to the screen and then to every client. Each query gets
// one answer: from the responder's terminal, or else from the screen.
func (c *Console) show(output []byte, reported func(string)) {
	c.out.Lock()
	defer c.out.Unlock()
	if c.hidden != nil {
		c.hidden.show(output, reported)
		return
	}
	c.mu.Lock()
	events := c.screen.Feed(output)
	c.noteChange()
	c.mu.Unlock()

	responder := c.responder()
	for _, event := range events {
		switch {
		case event.Kind == screen.Query && responder == nil:
			c.input.answer(event.Answer)
		case event.Kind == screen.Query:
			responder.unanswered.add(event.Answer)
		case reported == nil:
		case event.Payload == statusQuery:
			// This goes in before any terminal sees the output, so it comes
			// ahead of the reply that tells the program to stop waiting.
			c.input.answer([]byte(statusAnswer))
		default:
			reported(event.Payload)
		}
	}
	for _, client := range c.clients {
		if client == responder {
			client.write(wire.Output, output)
		} else if client.following() {
			client.write(wire.Output, withoutQueries(output, events))
		}
	}
}

// withoutQueries returns the output for a terminal that must not reply.
func withoutQueries(output []byte, events []screen.Event) []byte {
	if len(events) == 0 {
		return output
	}
	var quiet []byte
	from := 0
	for _, event := range events {
		if event.Kind != screen.Query && event.Payload != statusQuery {
			continue
		}
		if event.Start < from {
			quiet = append(quiet, cancel)
		} else {
			quiet = append(quiet, output[from:event.Start]...)
		}
		from = event.End
	}
	return append(quiet, output[from:]...)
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

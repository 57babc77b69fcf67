package console

import (
	"os"
	"sync/atomic"
	"time"

	"github.com/berth/berth/sidecar/internal/direct"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// After the job has ended, a process that could not be killed may still
	// hold the terminal. Output is then read only this patiently, and this far.
	lastOutputPause = 200 * time.Millisecond
	lastOutputLimit = 256 << 10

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
	ended   atomic.Bool
	drained chan struct{}
}

// Options says how a session treats its program.
type Options struct {
	// Reported, if set, takes the payload of each OSC 7501, the Program Status
	// Protocol, and the program is told that its reports are wanted.
	Reported func(payload string)
	// Resized, if set, stands in for SIGWINCH.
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
	master, tty, err := openPTY(c.size)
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
		select {
		case <-s.console.attached:
		case <-time.After(clientPatience):
		}
	}
	master, buf := direct.Of(s.master), make([]byte, 32<<10)
	for late := 0; late < lastOutputLimit; {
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
		s.console.show(buf[:n], s.options.Reported)
	}
}

// Abandon closes the session of a program that did not start.
func (s *Session) Abandon() {
	s.console.input.connect(nil, false)
	s.master.Close()
}

// Close waits for Relay to pass on the program's last output, and then undoes
// whatever modes the program left on.
func (s *Session) Close() {
	s.ended.Store(true)
	_ = s.master.SetReadDeadline(time.Now().Add(lastOutputPause))
	<-s.drained
	s.Abandon()
	c := s.console
	c.endAside()
	c.show(c.draw((*screen.Screen).Release), nil)
	c.suspended.Store(false)
}

// show gives output to the screen and then to every client. Each query gets
// one answer: from the leading client's terminal, or else from the screen.
func (c *Console) show(output []byte, reported func(string)) {
	c.out.Lock()
	defer c.out.Unlock()
	if c.hidden != nil {
		c.hidden.show(output, reported)
		return
	}
	c.mu.Lock()
	events := c.screen.Feed(output)
	c.touch()
	c.mu.Unlock()

	leader := c.leader()
	for _, event := range events {
		switch {
		case event.Kind == screen.Query && leader == nil:
			c.input.answer(event.Answer)
		case event.Kind == screen.Query:
			leader.owed.add(event.Answer)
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
		if client == leader {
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

package hosts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// pingTimeout is how long a host may take to answer a ping.
	pingTimeout = 10 * time.Second
	// lastPingTimeout is the same for a channel that is being closed.
	lastPingTimeout = 2 * time.Second
	// exitTimeout is how long the command has to end, once its channel is closed.
	exitTimeout = time.Second
)

// A Channel is a host's command, with berth running at its far end.
type Channel struct {
	name    string
	command *exec.Cmd
	stderr  tail
	exited  <-chan struct{}
	shell   *bootstrap
	// writer is what session writes to. Closing it gives berth on the host its end of file.
	writer  io.WriteCloser
	session *yamux.Session
	closing sync.Once
}

// start runs the command without a terminal, and without any pane's token or mark.
func (c *Channel) start(h home.Home, target Target, mode sharing, shell []string) error {
	dir := cmp.Or(target.Environ.Get("HOME"), "/")
	if _, err := os.Stat(dir); err != nil {
		dir = "/"
	}
	path, err := sidecar.LookPath(target.Exec[0], target.Environ, dir)
	if err != nil {
		return err
	}
	path, environ, err := Link{Home: h, Name: c.name}.withShim(path, sidecar.WithoutPane(target.Environ), mode)
	if err != nil {
		return err
	}
	stdin, in, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	out, stdout, err := os.Pipe()
	if err != nil {
		return errors.Join(err, in.Close())
	}
	defer stdout.Close()
	c.shell = newBootstrap(in, out)
	c.command = home.Command(context.Background(), environ, dir, path)
	c.command.Args = slices.Concat(target.Exec, shell)
	c.command.Stdin, c.command.Stdout, c.command.Stderr = stdin, stdout, &c.stderr
	c.command.WaitDelay = 100 * time.Millisecond // A shared ssh connection keeps our standard error open.
	if err := c.command.Start(); err != nil {
		c.cut()
		return err
	}
	c.exited = wait.Go(nil, func() { _ = c.command.Wait() })
	return nil
}

// multiplex starts the session, once berth runs on the host.
func (c *Channel) multiplex() (err error) {
	var reader io.Reader = c.shell.reader
	c.writer = c.shell.in
	if c.shell.terminal {
		reader, c.writer, err = openText(c.shell.reader, c.shell.in)
		if err != nil {
			return fmt.Errorf("exchanging keys with berth there: %w", err)
		}
	}
	if err := c.shell.out.SetDeadline(time.Time{}); err != nil {
		return err
	}
	c.session, err = yamux.Client(pipes{reader, c.writer, c.cut}, multiplexing(pingTimeout))
	return err
}

// cut closes our ends of the command's pipes.
func (c *Channel) cut() {
	c.shell.in.Close()
	c.shell.out.Close()
}

// abandon ends a command that cannot be trusted to end by itself.
func (c *Channel) abandon() {
	c.cut()
	if !wait.Within(exitTimeout, c.exited) {
		_ = syscall.Kill(-c.command.Process.Pid, syscall.SIGKILL)
		<-c.exited
	}
}

// Close ends the channel. What runs on the host goes on.
//
// If the link works, the command is not killed: it ends with berth on the host, unless it carries someone else's
// sessions too. An ssh that a script runs by its full path, past the shim, can be such a master.
func (c *Channel) Close() {
	c.closing.Do(func() {
		answered := make(chan struct{})
		go func() {
			if _, err := c.Ping(); err == nil {
				close(answered)
			}
		}()
		select {
		case <-answered:
			_ = c.shell.in.SetDeadline(time.Now().Add(exitTimeout))
			_ = c.writer.Close()
			wait.Within(exitTimeout, c.session.CloseChan())
			c.cut()
			wait.Within(exitTimeout, c.exited)
		case <-c.session.CloseChan():
			c.abandon()
		case <-time.After(lastPingTimeout):
			c.abandon()
		}
	})
}

// ending says how the command of an abandoned channel ended.
func (c *Channel) ending() string {
	return fmt.Sprintf("%s ended (%v)", c.command.Args[0], c.command.ProcessState)
}

func (c *Channel) Do(ctx context.Context, call Call) error {
	conn, err := c.open(call.Op)
	if err != nil {
		return err
	}
	return call.over(ctx, conn, c.name)
}

// open opens a stream to the host's berth.
func (c *Channel) open(stream string) (net.Conn, error) {
	conn, err := c.session.Open()
	if err == nil {
		err = lineConn{Conn: conn}.send(stream)
	}
	if err != nil {
		return nil, &Unreachable{c.name, "the link has just dropped"}
	}
	return conn, nil
}

// Ping returns the time of a round trip.
func (c *Channel) Ping() (time.Duration, error) { return c.session.Ping() }

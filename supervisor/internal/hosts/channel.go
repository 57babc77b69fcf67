package hosts

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/internal/settings"
)

const (
	// pingTimeout is how long a host may take to answer a ping.
	pingTimeout = 10 * time.Second
	// exitTimeout is how long the command has to end, once its channel is closed.
	exitTimeout = time.Second
)

// A Target is all that it takes to open a channel.
type Target struct {
	settings.Host
	// Environ is that of the command or pane for which the host is reached.
	Environ launchspec.Environ
	// Build is the berth to copy to a host of this platform. Left out, it is
	// the one that dials.
	Build string
}

// sameEnd reports whether a channel to one target will do for the other.
func (t Target) sameEnd(other Target) bool {
	return slices.Equal(t.Exec, other.Exec) && t.Binary == other.Binary && t.Build == other.Build
}

// A Channel is a host's command, with berth running at its far end.
type Channel struct {
	name    string
	session *yamux.Session
	command *exec.Cmd
	ends    [2]*os.File
	stderr  stderrTail
	exited  <-chan struct{}
}

// Dial opens a channel. Unless progress is nil, it copies berth to a host that
// lacks it. ctx bounds only the opening.
func Dial(ctx context.Context, h home.Home, target Target, progress func(Progress)) (*Channel, error) {
	guest, err := guestID(h, target.Name)
	if err == nil && target.Build == "" {
		target.Build, err = os.Executable()
	}
	if err != nil {
		return nil, err
	}
	c := &Channel{name: target.Name}
	if err := c.start(target); err != nil {
		return nil, &Unreachable{c.name, err.Error()}
	}
	defer context.AfterFunc(ctx, c.hangUp)()
	b := bootstrap{target: target, in: c.ends[0], out: c.ends[1], reader: bufio.NewReader(c.ends[1])}
	err = b.run(guest, progress)
	if err == nil {
		c.session, err = yamux.Client(pipes{b.reader, b.in, c.hangUp}, multiplexing(pingTimeout))
	}
	if err == nil {
		c.stderr.forget()
		return c, nil
	}
	c.Close()
	if errors.Is(err, ErrNotInstalled) {
		return nil, err
	}
	return nil, &Unreachable{c.name, strings.Replace(err.Error(), errEnded.Error(), c.why(), 1)}
}

// start runs the command without a terminal, and without any pane's token or mark.
func (c *Channel) start(target Target) error {
	dir := cmp.Or(target.Environ.Get("HOME"), "/")
	if _, err := os.Stat(dir); err != nil {
		dir = "/"
	}
	path, err := sidecar.LookPath(target.Exec[0], target.Environ, dir)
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
	c.ends = [2]*os.File{in, out}
	c.command = home.Command(context.Background(), sidecar.WithoutPane(target.Environ), dir, path)
	c.command.Args = slices.Concat(target.Exec, []string{"sh"})
	c.command.Stdin, c.command.Stdout, c.command.Stderr = stdin, stdout, &c.stderr
	c.command.WaitDelay = 100 * time.Millisecond // A shared ssh connection keeps our standard error open.
	if err := c.command.Start(); err != nil {
		c.hangUp()
		return err
	}
	c.exited = wait.Go(nil, func() { _ = c.command.Wait() })
	return nil
}

func (c *Channel) hangUp() {
	c.ends[0].Close()
	c.ends[1].Close()
}

// Close ends the channel and its command. What runs on the host goes on.
func (c *Channel) Close() {
	c.hangUp()
	if !wait.Within(exitTimeout, c.exited) {
		_ = syscall.Kill(-c.command.Process.Pid, syscall.SIGKILL)
		<-c.exited
	}
}

// why says what became of a channel that is closed.
func (c *Channel) why() string {
	return cmp.Or(c.stderr.line(), fmt.Sprintf("%s ended (%v)", c.command.Args[0], c.command.ProcessState))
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

// stderrTail keeps the end of a command's standard error.
type stderrTail struct {
	mu   sync.Mutex
	tail []byte
}

func (w *stderrTail) Write(p []byte) (int, error) {
	const most = 500
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tail = append(w.tail, p...)
	w.tail = w.tail[max(len(w.tail)-most, 0):]
	return len(p), nil
}

// line returns the last line, which unlike those before it is seldom a banner.
func (w *stderrTail) line() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := strings.TrimSpace(string(w.tail))
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// forget drops what was said so far, which explains no later fault.
func (w *stderrTail) forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tail = nil
}

package console

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

// stallLimit is how long a client may read nothing before the program goes on
// without it.
const stallLimit = time.Second

// A client is one attached terminal. Its fields are guarded by the console's
// out lock.
type client struct {
	wire.Attach
	console *Console
	conn    *wire.Conn
	// terminal, if set, takes the output in place of conn.
	terminal *terminal
	frame    []byte
	// suspended is set from Ctrl-Z until fg.
	suspended bool
	// stalled is set while the client does not read. It misses the output meanwhile,
	// and its other frames wait in delayed.
	stalled bool
	delayed []byte
	// unanswered has its own lock.
	unanswered unansweredQueries
	// progress counts the client's signs of life. It is set without the lock.
	progress atomic.Int64
	// focused is set if the terminal has last reported that it has the focus. It needs no lock either.
	focused atomic.Bool
}

// following reports whether the client is taking output.
func (cl *client) following() bool { return !cl.suspended && !cl.stalled }

// A sink is the client's connection, or its terminal.
type sink interface {
	io.Writer
	SetWriteDeadline(time.Time) error
}

// write sends a frame. A slow terminal holds the program up here, as it would
// without berth.
func (cl *client) write(tag wire.Tag, payload []byte) {
	switch {
	case tag == wire.Output:
		if cl.following() && len(payload) > 0 {
			cl.output(payload)
		}
	case cl.stalled:
		cl.delayed = wire.AppendFrame(cl.delayed, tag, payload)
	default:
		cl.send(cl.conn, wire.AppendFrame(nil, tag, payload))
	}
}

func (cl *client) output(payload []byte) {
	// The terminal is never used again, because its output could overtake what is still in the socket.
	if cl.terminal != nil && !cl.terminal.clientRuns() {
		cl.terminal.close()
		cl.terminal = nil
	}
	if cl.terminal != nil {
		cl.send(cl.terminal, payload)
		return
	}
	cl.frame = wire.AppendFrame(cl.frame[:0], wire.Output, payload)
	cl.send(cl.conn, cl.frame)
	if cap(cl.frame) > 64<<10 {
		cl.frame = nil // Do not keep a buffer that a snapshot has made large.
	}
}

// send writes data, and marks the client as stalled if it makes no progress for stallLimit.
func (cl *client) send(to sink, data []byte) {
	const tries = 4
	for idle := 0; idle < tries; idle++ {
		before := cl.progress.Load()
		_ = to.SetWriteDeadline(time.Now().Add(stallLimit / tries))
		n, err := to.Write(data)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return // The client's reader notices any other error.
		}
		data = data[n:]
		if n > 0 || cl.progress.Load() != before {
			idle = -1
		}
	}
	cl.stalled = true
	go cl.catchUp(to, bytes.Clone(data))
}

// catchUp finishes the write at which the client stalled, whenever it reads
// again, and then redraws its terminal.
func (cl *client) catchUp(to sink, rest []byte) {
	_ = to.SetWriteDeadline(time.Time{})
	if _, err := to.Write(rest); err != nil {
		return
	}
	c := cl.console
	c.out.Lock()
	defer c.out.Unlock()
	redraw := c.draw((*screen.Screen).Repaint)
	if len(cl.delayed) > 0 {
		// Every frame but output gives the terminal back to the shell.
		redraw = append(redraw, c.draw((*screen.Screen).Release)...)
	}
	cl.stalled = false
	cl.output(redraw)
	if !cl.stalled && len(cl.delayed) > 0 {
		delayed := cl.delayed
		cl.delayed = nil
		cl.send(cl.conn, delayed)
	}
}

// release gives the terminal back to the person's shell, and says why.
func (cl *client) release(tag wire.Tag, payload []byte) {
	cl.write(wire.Output, cl.console.draw((*screen.Screen).Release))
	cl.write(tag, payload)
}

// maxUnanswered bounds the queries that are remembered for a terminal that never replies.
const maxUnanswered = 64

// unansweredQueries holds the screen's own answer to each query that a terminal has not
// replied to yet. The program gets those answers if the terminal goes away.
type unansweredQueries struct {
	mu      sync.Mutex
	answers [][]byte
}

// alwaysAnswered reports whether every terminal sends this reply, so that programs wait for it
// without a time-out. That holds for device attributes, status and the cursor's position.
func alwaysAnswered(reply []byte) bool {
	return bytes.HasPrefix(reply, []byte("\x1b[")) && strings.IndexByte("cnR", reply[len(reply)-1]) >= 0 &&
		!bytes.HasPrefix(reply, []byte("\x1b[?997")) // Few terminals report their colour scheme.
}

func (q *unansweredQueries) add(answer []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if alwaysAnswered(answer) && len(q.answers) < maxUnanswered {
		q.answers = append(q.answers, bytes.Clone(answer))
	}
}

// noteReplies forgets one query for each reply in a terminal's input.
func (q *unansweredQueries) noteReplies(input []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.answers) > 0 && len(input) > 0 {
		n := reportLength(input)
		if n > 0 && alwaysAnswered(input[:n]) {
			q.answers = q.answers[1:]
		}
		input = input[max(n, 1):]
	}
}

func (q *unansweredQueries) take() []byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	answers := q.answers
	q.answers = nil
	return slices.Concat(answers...)
}

// aliveFor is how long a sign of life from a client lets us write to its terminal.
const aliveFor = 20 * time.Millisecond

// A terminal is a client's terminal, which the sidecar has opened itself so that output
// need not pass through the client. Keys still pass through it, so after a client is
// stopped or killed the sidecar never reads what is meant for the shell.
type terminal struct {
	*os.File
	writer io.Writer
	// stat is the client's entry in /proc, which unlike a pid is never reused.
	stat *os.File
	// alive is when the client was last known to run, counted from opened.
	opened time.Time
	alive  atomic.Int64
}

func (t *terminal) Write(p []byte) (int, error) { return t.writer.Write(p) }

func (t *terminal) noteAlive() { t.alive.Store(int64(time.Since(t.opened))) }

// clientRuns reports whether the client still runs. If not, a shell has the terminal.
func (t *terminal) clientRuns() bool {
	if time.Since(t.opened)-time.Duration(t.alive.Load()) < aliveFor {
		return true
	}
	var head [64]byte
	n, _ := t.stat.ReadAt(head[:], 0)
	// The state follows the command's name, which is free text.
	state := bytes.LastIndexByte(head[:n], ')') + 2
	if state >= n || bytes.IndexByte([]byte("TtZX"), head[state]) >= 0 {
		return false
	}
	t.noteAlive()
	return true
}

func (t *terminal) close() {
	t.Close()
	t.stat.Close()
}

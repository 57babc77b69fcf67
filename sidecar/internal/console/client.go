package console

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

// stallLimit is how long a client may take nothing before the program goes on
// without it.
const stallLimit = time.Second

// A client is one attached terminal. Its fields are guarded by the console's
// out lock.
type client struct {
	console *Console
	conn    *wire.Conn
	// terminal, if set, takes the output in place of conn.
	terminal *terminal
	inside   string
	seat     wire.Seat
	size     wire.Size
	frame    []byte
	// suspended is set from Ctrl-Z until fg.
	suspended bool
	// behind is set while a stalled client catches up. It misses output, and
	// its other frames wait in overdue.
	behind  bool
	overdue []byte
	// owed is the replies that its terminal has yet to give. It has its own lock.
	owed debts
	// progress counts the client's signs of life. It is set without the lock.
	progress atomic.Int64
}

// following reports whether the client is taking output.
func (cl *client) following() bool { return !cl.suspended && !cl.behind }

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
	case cl.behind:
		cl.overdue = wire.AppendFrame(cl.overdue, tag, payload)
	default:
		cl.send(cl.conn, wire.AppendFrame(nil, tag, payload))
	}
}

func (cl *client) output(payload []byte) {
	// It is never taken up again: output could then overtake that in the socket.
	if cl.terminal != nil && !cl.terminal.lent() {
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
		cl.frame = nil // A snapshot is too large to keep room for.
	}
}

func (cl *client) send(to sink, data []byte) {
	const looks = 4
	for idle := 0; idle < looks; idle++ {
		before := cl.progress.Load()
		_ = to.SetWriteDeadline(time.Now().Add(stallLimit / looks))
		n, err := to.Write(data)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return // The client's reader notices any other error.
		}
		if data = data[n:]; n > 0 || cl.progress.Load() != before {
			idle = -1
		}
	}
	cl.behind = true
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
	if len(cl.overdue) > 0 {
		// Every frame but output gives the terminal back to the shell.
		redraw = append(redraw, c.draw((*screen.Screen).Release)...)
	}
	cl.behind = false
	if cl.output(redraw); !cl.behind && len(cl.overdue) > 0 {
		overdue := cl.overdue
		cl.overdue = nil
		cl.send(cl.conn, overdue)
	}
}

// release gives the terminal back to the person's shell, and says why.
func (cl *client) release(tag wire.Tag, payload []byte) {
	cl.write(wire.Output, cl.console.draw((*screen.Screen).Release))
	cl.write(tag, payload)
}

package console

import (
	"bytes"
	"errors"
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
	inside  string
	size    wire.Size
	frame   []byte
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

// write sends a frame. A slow terminal holds the program up here, as it would
// without berth.
func (cl *client) write(tag wire.Tag, payload []byte) {
	switch {
	case tag == wire.Output && (!cl.following() || len(payload) == 0):
	case cl.behind:
		cl.overdue = wire.AppendFrame(cl.overdue, tag, payload)
	default:
		cl.frame = wire.AppendFrame(cl.frame[:0], tag, payload)
		cl.send(cl.frame)
		if cap(cl.frame) > 64<<10 {
			cl.frame = nil // A snapshot is too large to keep room for.
		}
	}
}

func (cl *client) send(frames []byte) {
	const looks = 4
	for idle := 0; idle < looks; idle++ {
		before := cl.progress.Load()
		_ = cl.conn.SetWriteDeadline(time.Now().Add(stallLimit / looks))
		n, err := cl.conn.Write(frames)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return // The client's reader notices any other error.
		}
		if frames = frames[n:]; n > 0 || cl.progress.Load() != before {
			idle = -1
		}
	}
	cl.behind = true
	go cl.catchUp(bytes.Clone(frames))
}

// catchUp finishes the frame at which the client stalled, whenever it reads
// again, and then redraws its terminal.
func (cl *client) catchUp(rest []byte) {
	_ = cl.conn.SetWriteDeadline(time.Time{})
	if _, err := cl.conn.Write(rest); err != nil {
		return
	}
	c := cl.console
	c.out.Lock()
	defer c.out.Unlock()
	frames := wire.AppendFrame(nil, wire.Output, c.draw((*screen.Screen).Repaint))
	if len(cl.overdue) > 0 {
		// Every frame but output gives the terminal back to the shell.
		frames = wire.AppendFrame(frames, wire.Output, c.draw((*screen.Screen).Release))
		frames = append(frames, cl.overdue...)
	}
	cl.behind, cl.overdue = false, nil
	cl.send(frames)
}

// release gives the terminal back to the person's shell, and says why.
func (cl *client) release(tag wire.Tag, payload []byte) {
	cl.write(wire.Output, cl.console.draw((*screen.Screen).Release))
	cl.write(tag, payload)
}

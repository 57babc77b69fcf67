package console

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/sidecar/internal/direct"
)

const (
	// queueLimit is how far input may run ahead of a program that reads none.
	queueLimit = 1 << 20
	// typingTimeout is how long Type waits for a program to take any input.
	typingTimeout = 5 * time.Second
	// pieceSize keeps each write short, so that a slow reader shows progress.
	pieceSize = 512
)

// errNoProgram occurs when input is sent between two launches, or after the last.
var errNoProgram = errors.New("no program is running")

// input carries bytes to the program. Nothing that writes to it blocks on the
// program while holding a lock, so output flows while input is stuck.
type input struct {
	// typist is held by whoever types on berth's behalf.
	typist sync.Mutex

	mu     sync.Mutex
	master *os.File
	// queue is what the kernel has not taken yet. progress is closed whenever the
	// kernel takes some of it, and is nil while the queue is empty.
	queue    []byte
	progress chan struct{}
	// held keeps clients' keys while berth types.
	holding bool
	held    []byte
	// abort cancels berth's typing, within Abortably. typing is what Type is writing.
	abort  context.CancelCauseFunc
	typing []byte
	// queuedAfter counts the bytes that were queued after typing.
	queuedAfter  int
	noCtrlCUntil time.Time
	// kept has the clients' keys while keeping is set, from one launch to the next.
	keeping bool
	kept    [][]byte
	// line counts the bytes since the last end of a line.
	line    int
	lastKey time.Time
}

func (in *input) connect(master *os.File) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.master, in.queue, in.line = master, nil, 0
}

// answer replies to a query. A program that asks without reading loses some.
func (in *input) answer(reply []byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.queue) < queueLimit {
		in.put(reply)
	}
}

// fromClient passes on what a terminal sent. It waits while the queue is full.
func (in *input) fromClient(p []byte, typed bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.dropsCtrlC(p) {
		return
	}
	if in.keeping {
		p, typed = in.keep(p), false
	}
	if in.holding && !in.keeping {
		p, typed = in.hold(p)
	}
	if typed {
		in.lastKey = time.Now()
	}
	in.put(p)
	for len(in.queue) > queueLimit {
		progress := in.progress
		in.mu.Unlock()
		<-progress
		in.mu.Lock()
	}
}

// put writes what the kernel takes at once, and queues the rest. The caller
// holds mu.
func (in *input) put(p []byte) {
	if in.master == nil || len(p) == 0 {
		return
	}
	in.queuedAfter += len(p)
	_, in.line = lineLengths(in.line, p)
	if in.progress == nil {
		direct.Control(in.master, func(fd int) {
			n, _ := direct.Write(fd, p)
			p = p[n:]
		})
	}
	in.queue = append(in.queue, p...)
	if len(in.queue) > 0 && in.progress == nil {
		in.progress = make(chan struct{})
		go in.drain()
	}
}

func (in *input) drain() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for len(in.queue) > 0 {
		master := in.master
		in.mu.Unlock()
		err := whenWritable(master, func(fd int) error {
			in.mu.Lock()
			defer in.mu.Unlock()
			if in.master != master {
				return nil
			}
			n, err := unix.Write(fd, in.queue[:min(len(in.queue), pieceSize)])
			in.queue = in.queue[max(n, 0):]
			return err
		})
		in.mu.Lock()
		if err != nil && in.master == master {
			in.queue = nil
		}
		close(in.progress)
		in.progress = make(chan struct{})
	}
	in.queue, in.progress = nil, nil
}

// whenWritable calls write until it does not return EAGAIN.
func whenWritable(file *os.File, write func(fd int) error) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var writeErr error
	err = raw.Write(func(fd uintptr) bool {
		writeErr = write(int(fd))
		return !errors.Is(writeErr, unix.EAGAIN)
	})
	return errors.Join(err, writeErr)
}

// lineLengths returns the longest and the last line, once p has been added to
// a line of that many bytes. Ctrl-C, Ctrl-D and Ctrl-U end a line too.
func lineLengths(line int, p []byte) (longest, last int) {
	for {
		end := bytes.IndexAny(p, "\r\n\x03\x04\x15")
		if end < 0 {
			return max(longest, line+len(p)), line + len(p)
		}
		longest, line, p = max(longest, line+end), 0, p[end+1:]
	}
}

// Type writes p to the program, and returns once the kernel has all of it. It
// must be called within Exclusively.
func (c *Console) Type(ctx context.Context, p []byte) error {
	in := &c.input
	in.mu.Lock()
	defer in.mu.Unlock()
	master := in.master
	if master == nil {
		return errNoProgram
	}
	if longest, _ := lineLengths(in.line, p); longest > longestLine && canonical(master) {
		return fmt.Errorf("the program reads whole lines, and the terminal would truncate a line of %d bytes at %d",
			longest, longestLine)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	in.lastKey, in.typing = time.Now(), p
	defer func() { in.typing = nil }()
	in.put(p)
	in.queuedAfter = 0
	for len(in.queue) > in.queuedAfter {
		progress, stuck := in.progress, false
		in.mu.Unlock()
		select {
		case <-progress:
		case <-time.After(typingTimeout):
			stuck = true
		case <-ctx.Done():
		}
		in.mu.Lock()
		if ctx.Err() != nil {
			in.dropUnwritten()
			return context.Cause(ctx)
		}
		if stuck && len(in.queue) > in.queuedAfter {
			sent := len(p) - in.dropUnwritten()
			return fmt.Errorf("the program is not reading; it was sent only the first %d of %d bytes", sent, len(p))
		}
	}
	if in.master != master {
		return errNoProgram
	}
	return nil
}

// LastKey returns when a key last went to the program.
func (c *Console) LastKey() time.Time {
	c.input.mu.Lock()
	defer c.input.mu.Unlock()
	return c.input.lastKey
}

package attach

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/berth/berth/sidecar/internal/direct"
	"github.com/berth/berth/sidecar/internal/wire"
)

// How long the start of a sequence waits for the rest. An escape alone is most
// likely the Esc key, so it waits less than anyone can notice.
const (
	escapeWait   = 10 * time.Millisecond
	sequenceWait = 250 * time.Millisecond
)

// readKeys passes the terminal's input on until the detach key. What is typed
// after that is left for the shell.
func (t *terminal) readKeys(ctx context.Context) {
	in, buf := io.Reader(t.In), make([]byte, 16<<10)
	if fresh := direct.Reopen(os.Getpid(), int(t.In.Fd()), os.O_RDONLY); fresh != nil {
		context.AfterFunc(ctx, func() { fresh.Close() })
		in = direct.Of(fresh)
	}
	for {
		n, err := in.Read(buf)
		if errors.Is(err, syscall.EIO) && t.inBackground() {
			time.Sleep(sequenceWait) // It polls, because a running job gets no signal when it is given the terminal.
			continue
		}
		if err != nil {
			t.leave(syscall.SIGHUP)
			return
		}
		if t.pass(buf[:n]) {
			t.leave(0)
			return
		}
	}
}

func (t *terminal) pass(input []byte) (detach bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.flush != nil {
		t.flush.Stop()
		t.flush = nil
	}
	input, detach = t.detector.Scan(input)
	if len(input) > 0 {
		t.sendLocked(wire.Input, input)
	}
	if held := t.detector.Holding(); held > 0 {
		wait := sequenceWait
		if held == 1 {
			wait = escapeWait
		}
		t.flush = time.AfterFunc(wait, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.sendLocked(wire.Input, t.detector.Flush())
		})
	}
	return detach
}

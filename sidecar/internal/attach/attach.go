// Package attach is the client's end of an attached terminal. It only copies
// bytes: the sidecar knows the program's modes, and sends what undoes them.
package attach

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/keys"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// detachTimeout bounds the wait for a sidecar that has stopped answering.
	detachTimeout = 3 * time.Second
	// progressInterval is the least time between two [wire.Progress] frames.
	progressInterval = 100 * time.Millisecond
	// pieceSize keeps each write short, so that a slow terminal shows progress.
	pieceSize = 4 << 10
	// resetAllModes is written when the sidecar cannot say which modes are on. It
	// leaves the alternate screen with 1047, which unlike 1049 restores no
	// cursor that may never have been saved.
	resetAllModes = "\x18\x1b[?2026l\x1b[<99u\x1b[?1047l\x1b[<99u\x1b[>4m" +
		"\x1b[?1;1000;1002;1003;1004;1006;1016;2004;2031l\x1b>\x1b(B\x1b7\x1b[r\x1b8\x1b[m\x1b[?7;25h\r\n"
)

// Options says how a terminal is attached.
type Options struct {
	In, Out *os.File
	// DetachKey is a name such as ctrl-\, or none.
	DetachKey string
	// Inside names the pane that this process runs in, if any.
	Inside string
	// SSHAgent is this process's SSH_AUTH_SOCK.
	SSHAgent string
	// Seat is set under tmux.
	Seat wire.Seat
	// Copied, if set, takes what a pane's program puts on the clipboard under tmux, and
	// must not block.
	Copied func(pane string, text []byte)
	// MayFollow is asked when one pane's sidecar sends the terminal to another.
	MayFollow func(from, to string) error
}

// A Result says how an attachment ended.
type Result struct {
	// Pane is the pane shown last, which may not be the one asked for.
	Pane string
	// ExitCode is set if the pane's program exited.
	ExitCode *int
	// Signal is set if this process was told to end, or lost its terminal.
	Signal syscall.Signal
}

// A terminal is this process's terminal, while it shows a pane.
type terminal struct {
	Options
	cooked *term.State

	mu       sync.Mutex
	conn     *wire.Conn
	frame    []byte
	detector keys.Detector
	flush    *time.Timer
	leaving  bool
	signal   syscall.Signal
	// suspended is set while we stop ourselves, and continued takes the SIGCONT.
	suspended atomic.Bool
	continued chan struct{}
}

// Run shows the pane until the person detaches or its program exits.
func Run(ctx context.Context, h home.Home, pane string, options Options) (Result, error) {
	result := Result{Pane: pane}
	key, err := keys.ParseDetachKey(options.DetachKey)
	if err != nil {
		return result, err
	}
	t := &terminal{Options: options, detector: keys.Detector{Key: key}, continued: make(chan struct{}, 1)}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := t.raw(); err != nil {
		return result, err
	}
	defer t.restore()

	var listen sync.Once
	// Keys wait while there is no connection, as on the way to another pane.
	t.mu.Lock()
	defer t.mu.Unlock()
	for {
		request := wire.Attach{
			Size: SizeOf(t.In), Inside: t.Inside, SSHAgent: t.SSHAgent, Seat: t.Seat,
			Alerts: wire.AlertStyleOf(os.Environ()),
		}
		filter := func(output []byte) []byte { return output }
		if t.Seat.Pane != "" && t.Copied != nil {
			filter = (&tmuxFilter{copied: func(text []byte) { t.Copied(result.Pane, text) }}).pass
		} else {
			request.Offer = wire.Offer{PID: os.Getpid(), FD: int(t.Out.Fd())}
		}
		conn, err := wire.OpAttach.Open(ctx, h.PaneSocket(result.Pane), request)
		if err != nil {
			return result, err
		}
		t.conn = conn
		t.mu.Unlock()
		listen.Do(func() {
			go t.readKeys(ctx)
			go t.handleSignals(ctx)
		})
		ending, err := t.show(conn, filter)
		conn.Close()

		t.mu.Lock()
		result.ExitCode, result.Signal = ending.ExitCode, t.signal
		if t.leaving {
			return result, nil
		}
		if err != nil || ending.SwitchTo == "" {
			return result, err
		}
		if err := t.MayFollow(result.Pane, ending.SwitchTo); err != nil {
			return result, err
		}
		result.Pane = ending.SwitchTo
	}
}

// show copies the sidecar's output to the terminal until the sidecar ends it.
func (t *terminal) show(conn *wire.Conn, filter func([]byte) []byte) (ending wire.Ending, err error) {
	if _, err := wire.OpAttach.Result(conn); err != nil {
		return ending, err
	}
	reported := time.Now()
	for {
		tag, payload, err := conn.ReadFrame()
		if err != nil {
			_, _ = t.Out.WriteString(resetAllModes)
			return ending, fmt.Errorf("%w: %w", wire.ErrGone, err)
		}
		switch tag {
		case wire.Output:
			for payload = filter(payload); len(payload) > 0; {
				n, err := t.Out.Write(payload[:min(len(payload), pieceSize)])
				if err != nil {
					t.leave(syscall.SIGHUP)
					return ending, nil
				}
				payload = payload[n:]
				if time.Since(reported) > progressInterval {
					reported = time.Now()
					go t.send(wire.Progress, nil)
				}
			}
		case wire.Suspended:
			t.suspend()
		case wire.Ended:
			return ending, json.Unmarshal(payload, &ending)
		}
	}
}

func (t *terminal) send(tag wire.Tag, payload []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sendLocked(tag, payload)
}

func (t *terminal) sendLocked(tag wire.Tag, payload []byte) {
	t.frame = wire.AppendFrame(t.frame[:0], tag, payload)
	_, _ = t.conn.Write(t.frame) // A broken connection shows in the next read.
}

func (t *terminal) isLeaving() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.leaving
}

// leave asks the sidecar for the terminal back.
func (t *terminal) leave(cause syscall.Signal) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.leaving {
		t.leaving, t.signal = true, cause
		_ = t.conn.SetDeadline(time.Now().Add(detachTimeout))
		t.sendLocked(wire.Detach, nil)
	}
}

// SizeOf returns the size of a terminal, or zero if the file is none.
func SizeOf(file *os.File) wire.Size {
	size, err := unix.IoctlGetWinsize(int(file.Fd()), unix.TIOCGWINSZ)
	if err != nil {
		return wire.Size{}
	}
	return wire.Size{Cols: int(size.Col), Rows: int(size.Row), Width: int(size.Xpixel), Height: int(size.Ypixel)}
}

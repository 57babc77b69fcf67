package attach

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

// stopTimeout is how long we wait to be stopped. With no shell above us to
// continue us, the kernel drops the signal.
const stopTimeout = 250 * time.Millisecond

func (t *terminal) raw() (err error) {
	t.cooked, err = term.MakeRaw(int(t.In.Fd()))
	if err != nil {
		return fmt.Errorf("standard input is not a terminal: %w", err)
	}
	return nil
}

func (t *terminal) restore() {
	if t.cooked != nil {
		_ = term.Restore(int(t.In.Fd()), t.cooked)
		t.cooked = nil
	}
}

// inBackground reports whether the terminal belongs to another job.
func (t *terminal) inBackground() bool {
	group, err := unix.IoctlGetInt(int(t.In.Fd()), unix.TIOCGPGRP)
	return err == nil && group != syscall.Getpgrp()
}

// handleSignals runs in the background, because asking for signals takes
// a noticeable part of a launch's time.
func (t *terminal) handleSignals(ctx context.Context) {
	// A read in the background then fails, and does not stop us before we can
	// act on a signal.
	signal.Ignore(syscall.SIGTTIN)
	signals := make(chan os.Signal, 8)
	signals <- syscall.SIGWINCH // One may have come already.
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGCONT,
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		signal.Stop(signals)
		close(signals)
	})
	for received := range signals {
		switch received {
		case syscall.SIGWINCH:
			t.send(wire.Resize, wire.JSON(SizeOf(t.In)))
		case syscall.SIGCONT:
			t.wake()
		default:
			t.leave(received.(syscall.Signal))
		}
	}
}

// suspend stops this process as Ctrl-Z would have, and returns after fg, or
// when it is told to end. After bg it stops again: a pane cannot be shown there.
func (t *terminal) suspend() {
	t.restore()
	t.suspended.Store(true)
	defer t.suspended.Store(false)
	for {
		wait.Poll(t.continued)
		_ = syscall.Kill(0, syscall.SIGTSTP)
		wait.Within(stopTimeout, t.continued)
		if !t.inBackground() {
			break
		}
		time.Sleep(stopTimeout) // The shell's kill sends SIGCONT too, and its own signal may come second.
		if t.isLeaving() {
			return
		}
	}
	if t.raw() == nil {
		t.send(wire.Resume, wire.JSON(SizeOf(t.In)))
	}
}

// wake handles SIGCONT. If the stop was not ours, a shell has had the terminal
// meanwhile, and may have left it in its own mode.
func (t *terminal) wake() {
	if t.suspended.Load() {
		wait.Offer(t.continued, struct{}{})
		return
	}
	if t.inBackground() {
		return
	}
	if found, err := term.MakeRaw(int(t.In.Fd())); err == nil && !t.isRaw(found) {
		t.send(wire.Resume, wire.JSON(SizeOf(t.In)))
	}
}

// isRaw reports whether making the terminal raw changed nothing in found.
func (t *terminal) isRaw(found *term.State) bool {
	now, err := term.GetState(int(t.In.Fd()))
	return err == nil && *now == *found
}

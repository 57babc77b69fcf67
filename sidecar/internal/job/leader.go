package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// endGrace is how long a program has to save its work after SIGTERM.
	endGrace = 3 * time.Second
	// followTime is how long its children have to follow it unasked.
	followTime = 20 * time.Millisecond
)

// Lead is the leader's process. After its standard files come the pipes from
// and to the sidecar. Three more are a piped program's standard files.
func Lead() error {
	syscall.CloseOnExec(3)
	syscall.CloseOnExec(4)
	orders, reports := json.NewDecoder(os.NewFile(3, "orders")), json.NewEncoder(os.NewFile(4, "reports"))
	adopts := adoptOrphans()

	var program Program
	if orders.Decode(&program) != nil {
		return nil // The sidecar had no use for us.
	}
	pid, err := fork(program)
	// A dead sidecar is no error: it shows as the end of orders.
	if err != nil {
		_ = reports.Encode(report{Error: err.Error()})
		return nil
	}
	_ = reports.Encode(report{PID: pid})
	// The terminal hangs up when the sidecar dies, and the job is then ours to end.
	signal.Ignore(syscall.SIGHUP)

	changes, commands := make(chan syscall.WaitStatus), make(chan order)
	// A leader that adopts every orphan, and has no child left, is all that remains of the job.
	alone := make(chan struct{})
	go func() {
		if reapChildren(pid, changes); adopts {
			close(alone)
		}
	}()
	go func() {
		for o := (order{}); orders.Decode(&o) == nil; o = (order{}) {
			commands <- o
		}
		commands <- order{End: true}
	}()
	var overdue <-chan time.Time
	for {
		select {
		case o := <-commands:
			if o.Suspend {
				_ = syscall.Kill(-pid, syscall.SIGTSTP)
				continue
			}
			if o.End && overdue == nil {
				overdue = time.After(endGrace)
				_ = syscall.Kill(-pid, syscall.SIGTERM)
				if program.HangUp {
					_ = syscall.Kill(-pid, syscall.SIGHUP)
				}
			}
			_ = syscall.Kill(-pid, syscall.SIGCONT)
		case <-overdue:
			_ = syscall.Kill(pid, syscall.SIGKILL)
		case status := <-changes:
			if status.Stopped() {
				_ = reports.Encode(report{Suspended: true})
				continue
			}
			select {
			case <-alone: // A sweep reads every process of the machine.
			case <-time.After(followTime):
				sweep(program.Mark, os.Getpid())
			}
			_ = reports.Encode(report{ExitCode: new(exitCode(status)), Killed: status.Signaled()})
			return nil
		}
	}
}

// fork makes the program's terminal ours, and starts the program in its foreground.
func fork(program Program) (pid int, err error) {
	tty, err := syscall.Open(program.Terminal, syscall.O_RDWR|syscall.O_NOCTTY|syscall.O_CLOEXEC, 0)
	if err == nil {
		err = unix.IoctlSetInt(tty, unix.TIOCSCTTY, 0)
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", program.Terminal, err)
	}
	stdio := slices.Repeat([]uintptr{uintptr(tty)}, 3)
	if program.Piped {
		stdio = []uintptr{5, 6, 7}
		for _, fd := range stdio {
			syscall.CloseOnExec(int(fd))
		}
	}
	syscall.Umask(program.Umask)
	return syscall.ForkExec(program.Path, program.Argv, &syscall.ProcAttr{
		Dir:   program.Dir,
		Env:   program.Env,
		Files: stdio,
		Sys:   &syscall.SysProcAttr{Foreground: true, Ctty: tty},
	})
}

// reapChildren waits for every child, adopted ones too, and reports the program.
// It returns when there is none left.
func reapChildren(program int, changes chan<- syscall.WaitStatus) {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case pid == program:
			changes <- status
		}
	}
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

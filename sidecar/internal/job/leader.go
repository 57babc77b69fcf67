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

	"github.com/berth/berth/sidecar/wait"
)

const (
	// endGrace is how long a program has to save its work after SIGTERM.
	endGrace = 3 * time.Second
	// childExitTime is how long its children get to exit by themselves after it.
	childExitTime = 20 * time.Millisecond
)

// pipedFiles is where the leader has the standard files of a piped program.
var pipedFiles = []uintptr{5, 6, 7}

// Lead is the leader's process. After its standard files come the pipes from
// and to the sidecar. Three more are a piped program's standard files.
func Lead() error {
	syscall.CloseOnExec(3)
	syscall.CloseOnExec(4)
	orders, reports := json.NewDecoder(os.NewFile(3, "orders")), json.NewEncoder(os.NewFile(4, "reports"))
	adopts := adoptOrphans()

	var program Program
	if orders.Decode(&program) != nil {
		return nil // The sidecar did not need this leader.
	}
	pid, err := fork(program)
	// A failed report is ignored: if the sidecar has died, the pipe of orders closes too.
	if err != nil {
		_ = reports.Encode(report{Error: err.Error()})
		return nil
	}
	_ = reports.Encode(report{PID: pid})
	// The terminal hangs up when the sidecar dies, and the job is then ours to end.
	signal.Ignore(syscall.SIGHUP)

	l := &leader{
		program: program, pid: pid, reports: reports,
		orders: make(chan order), changes: make(chan syscall.WaitStatus), childless: make(chan struct{}),
	}
	go func() {
		reapChildren(pid, l.changes)
		if adopts {
			close(l.childless)
		}
	}()
	go func() {
		for o := (order{}); orders.Decode(&o) == nil; o = (order{}) {
			l.orders <- o
		}
		close(l.orders)
	}()
	l.stay(l.follow())
	return nil
}

// A leader is the state of the leader's process, once its program runs.
type leader struct {
	program Program
	pid     int
	reports *json.Encoder
	// orders is closed when no sidecar holds the pipe any more.
	orders  chan order
	changes chan syscall.WaitStatus
	// childless is closed when a leader that adopts every orphan has no child left.
	childless chan struct{}
	// replaced is set once the program has been ended to make way for another.
	replaced *replacement
}

func (l *leader) origins() []origin { return []origin{{Mark: l.program.Mark, Leader: os.Getpid()}} }

// follow carries out orders until the program has exited.
func (l *leader) follow() syscall.WaitStatus {
	orders := l.orders
	var killAt <-chan time.Time
	for {
		select {
		case o, open := <-orders:
			if !open {
				o, orders = order{End: true}, nil
			}
			switch {
			case o.Suspend:
				_ = syscall.Kill(-l.pid, syscall.SIGTSTP)
				continue
			case o.End && killAt == nil:
				l.askToEnd(-l.pid)
				killAt = time.After(endGrace)
			case o.Replace && killAt == nil:
				l.replaced = l.replace()
				killAt = time.After(endGrace)
			}
			_ = syscall.Kill(-l.pid, syscall.SIGCONT)
		case <-killAt:
			_ = syscall.Kill(l.pid, syscall.SIGKILL)
		case status := <-l.changes:
			if !status.Stopped() {
				return status
			}
			_ = l.reports.Encode(report{Suspended: true})
		}
	}
}

func (l *leader) askToEnd(pid int) {
	_ = syscall.Kill(pid, syscall.SIGTERM)
	if l.program.HangUp {
		_ = syscall.Kill(pid, syscall.SIGHUP)
	}
}

// stay reports the program's exit, and waits while processes are left. The
// sidecar decides what becomes of them. If it dies first, they are ended here.
func (l *leader) stay(status syscall.WaitStatus) {
	exit := report{ExitCode: new(exitCode(status)), Killed: status.Signaled()}
	if l.replaced != nil {
		l.replaced.drain()
	}
	if !wait.Within(childExitTime, l.childless) { // This saves a scan of every process on the machine.
		if l.replaced != nil {
			terminate(func() []process { return l.replaced.remains(ofLaunches(processes(), l.origins())) })
		}
		exit.Stays = len(ofLaunches(processes(), l.origins())) > 0
	}
	if l.program.Piped { // The sidecar waits for the end of the program's output.
		for _, fd := range pipedFiles {
			syscall.Close(int(fd))
		}
	}
	_ = l.reports.Encode(exit)
	for exit.Stays {
		select {
		case <-l.childless:
			return
		case o, open := <-l.orders:
			if !open {
				sweep(l.origins(), nil)
			}
			if !open || o.Release {
				return
			}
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
		stdio = pipedFiles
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

package job

import (
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// endGrace is how long a program has to save its work after SIGTERM.
const endGrace = 3 * time.Second

// Lead is the leader's process. Its standard files are the terminal, and the
// next two are the pipes from and to the sidecar. Three more are a piped
// program's standard files.
func Lead() error {
	syscall.CloseOnExec(3)
	syscall.CloseOnExec(4)
	orders, reports := json.NewDecoder(os.NewFile(3, "orders")), json.NewEncoder(os.NewFile(4, "reports"))
	adoptOrphans()

	var program Program
	if err := orders.Decode(&program); err != nil {
		return err
	}
	stdio := []uintptr{0, 1, 2}
	if program.Piped {
		stdio = []uintptr{5, 6, 7}
		for _, fd := range stdio {
			syscall.CloseOnExec(int(fd))
		}
	}
	syscall.Umask(program.Umask)
	pid, err := syscall.ForkExec(program.Path, program.Argv, &syscall.ProcAttr{
		Dir:   program.Dir,
		Env:   program.Env,
		Files: stdio,
		Sys:   &syscall.SysProcAttr{Foreground: true},
	})
	if err != nil {
		return reports.Encode(report{Error: err.Error()})
	}
	// From here on a dead sidecar is no error: it shows as the end of orders.
	_ = reports.Encode(report{PID: pid})
	// The terminal hangs up when the sidecar dies, and the job is then ours to end.
	signal.Ignore(syscall.SIGHUP)

	changes, commands := make(chan syscall.WaitStatus), make(chan order)
	go reapChildren(pid, changes)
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
			sweep(program.Mark, os.Getpid())
			_ = reports.Encode(report{ExitCode: new(exitCode(status))})
			return nil
		}
	}
}

// reapChildren waits for every child, adopted ones too, and reports the program.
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

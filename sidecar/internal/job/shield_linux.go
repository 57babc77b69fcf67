package job

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// traceLimit bounds the time for which a command is traced.
const traceLimit = 2 * time.Second

// shield calls kill, which kills the commands' parents, and drops the SIGTERM that
// a command gets for that if it was started with PR_SET_PDEATHSIG, as Codex's are.
// Only a tracer can drop a signal, so it traces them for that moment, if it may.
func shield(commands []process, kill func()) {
	runtime.LockOSThread() // A tracer is a thread.
	defer runtime.UnlockOSThread()
	var threads []int
	for _, command := range commands {
		for _, thread := range numbersIn(procPath(command.pid, "task")) {
			if unix.PtraceSeize(thread) == nil {
				threads = append(threads, thread)
			}
		}
	}
	kill()

	// Each thread of the parent that exits may send the signal again. This polls, because
	// the leader's own wait for its children takes the events of the traced threads.
	deadline := time.Now().Add(traceLimit)
	for quiet := 0; quiet < 2 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		quiet++
		if slices.ContainsFunc(commands, awaitsSignal) {
			quiet = 0
		}
		for _, thread := range threads {
			_ = resume(thread, unix.PTRACE_CONT) // It fails for one that has not stopped.
		}
	}

	for deadline = time.Now().Add(traceLimit); len(threads) > 0 && time.Now().Before(deadline); {
		threads = slices.DeleteFunc(threads, func(thread int) bool {
			// Only a thread that has stopped can be let go.
			return resume(thread, unix.PTRACE_DETACH) == nil || errors.Is(unix.PtraceInterrupt(thread), unix.ESRCH)
		})
		time.Sleep(time.Millisecond)
	}
}

// awaitsSignal reports whether the command still has its parent, or a SIGTERM to take.
func awaitsSignal(command process) bool {
	status, _ := os.ReadFile(procPath(command.pid, "status"))
	for line := range strings.Lines(string(status)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":\t")
		signals, _ := strconv.ParseUint(value, 16, 64)
		if name == "PPid" && value == strconv.Itoa(command.parent) ||
			name == "ShdPnd" && signals&(1<<(unix.SIGTERM-1)) != 0 {
			return true
		}
	}
	return false
}

// resume lets a traced thread that has stopped go on, with the signal that stopped it
// unless that is SIGTERM.
func resume(thread int, request uintptr) error {
	var info unix.Siginfo
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GETSIGINFO, uintptr(thread), 0,
		uintptr(unsafe.Pointer(&info)), 0, 0)
	if errno != 0 {
		return errno
	}
	signal := syscall.Signal(info.Signo)
	if signal == unix.SIGTERM || info.Code>>8 == unix.PTRACE_EVENT_STOP {
		signal = 0
	}
	_, _, errno = unix.Syscall6(unix.SYS_PTRACE, request, uintptr(thread), 0, uintptr(signal), 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

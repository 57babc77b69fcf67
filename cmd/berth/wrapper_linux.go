package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// endWithSubshell makes "claude & kill $!" reach the agent. A function in the
// background runs in a subshell, and $! is that subshell. In the foreground,
// Ctrl-C may end a subshell too, and the agent must get that signal alone.
func endWithSubshell() {
	if hasTerminal() && !ignoresQuit(os.Getppid()) {
		return
	}
	// The setting belongs to the thread, and survives only an exec by that thread.
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGTERM), 0, 0, 0)
}

// hasTerminal reports whether this process is in a terminal's foreground job.
func hasTerminal() bool {
	tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(tty)
	foreground, err := unix.IoctlGetInt(tty, unix.TIOCGPGRP)
	return err == nil && foreground == unix.Getpgrp()
}

// ignoresQuit reports whether a process ignores SIGQUIT. In a script, which has no job control, that is the
// only sign of "&".
func ignoresQuit(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, field, _ := strings.Cut(string(status), "\nSigIgn:")
	var ignored uint64
	_, _ = fmt.Sscanf(field, "%x", &ignored)
	return ignored&(1<<(unix.SIGQUIT-1)) != 0
}

package console

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/sidecar/internal/direct"
)

// Foreground returns the process group that the terminal's input goes to, or 0.
func (s *Session) Foreground() (group int) {
	direct.Control(s.master, func(fd int) { group, _ = unix.IoctlGetInt(fd, unix.TIOCGPGRP) })
	return group
}

// EditsLines reports whether the kernel edits lines for the program, which then gets each only once it is ended.
func (s *Session) EditsLines() bool { return canonical(s.master) }

// HasUnreadInput reports whether input waits for a program to read it.
func (s *Session) HasUnreadInput() (unread bool) {
	s.onTTY(func(fd int) {
		// Unlike FIONREAD, poll also counts the input that the kernel has yet to hand to the terminal.
		waiting := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		_, err := unix.Poll(waiting, 0)
		unread = err != nil || waiting[0].Revents&unix.POLLIN != 0
	})
	return unread
}

// DropUnreadInput discards the input that no program has read.
func (s *Session) DropUnreadInput() { s.onTTY(flushInput) }

// onTTY opens the program's end for a moment. Keeping it open would hide that the last program has closed it.
func (s *Session) onTTY(use func(fd int)) {
	if tty, err := os.OpenFile(s.TTY.Name(), os.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0); err == nil {
		defer tty.Close()
		direct.Control(tty, use)
	}
}

// AwaitReports returns once the status reports that have been read so far have been handled.
func (c *Console) AwaitReports() { c.statusReports.await(reportTimeout) }

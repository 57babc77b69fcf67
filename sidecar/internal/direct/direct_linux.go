package direct

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

type stream struct {
	raw syscall.RawConn
	// flooded is set when the last read did not have to wait. The monitor must be
	// awake then, or no other goroutine would get to run.
	flooded bool
}

// Of wraps a connection, or a file that was opened non-blocking. Deadlines still
// apply. Only one goroutine may read at a time.
func Of(slow io.ReadWriter) io.ReadWriter {
	if conn, ok := slow.(syscall.Conn); ok {
		if raw, err := conn.SyscallConn(); err == nil {
			return &stream{raw: raw}
		}
	}
	return slow
}

func (s *stream) Read(p []byte) (n int, err error) {
	waited := false
	if waiting := s.raw.Read(func(fd uintptr) bool {
		n, err = call(syscall.SYS_READ, fd, p, s.flooded && !waited)
		empty := errors.Is(err, syscall.EAGAIN)
		waited = waited || empty
		return !empty
	}); waiting != nil {
		return 0, waiting
	}
	s.flooded = !waited
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

func (s *stream) Write(p []byte) (n int, err error) {
	if waiting := s.raw.Write(func(fd uintptr) bool {
		for more := 0; n < len(p); n += more {
			more, err = Write(int(fd), p[n:])
			if err != nil {
				break
			}
		}
		return !errors.Is(err, syscall.EAGAIN)
	}); waiting != nil {
		err = waiting
	}
	return n, err
}

// Write writes what the kernel takes at once.
func Write(fd int, p []byte) (int, error) { return call(syscall.SYS_WRITE, uintptr(fd), p, false) }

func call(trap, fd uintptr, p []byte, wake bool) (int, error) {
	n, errno := uintptr(0), syscall.EINTR
	for start := unsafe.Pointer(unsafe.SliceData(p)); errno == syscall.EINTR; {
		if wake {
			n, _, errno = syscall.Syscall(trap, fd, uintptr(start), uintptr(len(p)))
		} else {
			n, _, errno = syscall.RawSyscall(trap, fd, uintptr(start), uintptr(len(p)))
		}
	}
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// Reopen opens a terminal that a process has open, afresh and non-blocking,
// which leaves the mode of that process's own descriptor alone. It returns nil
// if that is no terminal, or cannot be opened, as after su.
func Reopen(pid, fd, access int) *os.File {
	path := fmt.Sprintf("/proc/%d/fd/%d", pid, fd)
	fresh, err := unix.Open(path, access|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	// Opening /dev/tty or /dev/ptmx again would give another terminal.
	const aliasMajor = 5
	var info unix.Stat_t
	if !term.IsTerminal(fresh) || unix.Fstat(fresh, &info) != nil || unix.Major(info.Rdev) == aliasMajor {
		unix.Close(fresh)
		return nil
	}
	return os.NewFile(uintptr(fresh), "terminal")
}

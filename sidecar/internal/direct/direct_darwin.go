package direct

import (
	"io"
	"os"
	"syscall"
)

// Of returns the stream as it is: macOS has no stable raw system calls.
func Of(stream io.ReadWriter) io.ReadWriter { return stream }

// Write writes what the kernel takes at once.
func Write(fd int, p []byte) (int, error) {
	n, err := syscall.Write(fd, p)
	return max(n, 0), err
}

// Reopen returns nil: macOS has no way to open a descriptor afresh.
func Reopen(int, int, int) *os.File { return nil }

package shell

import (
	"io"
	"os"
	"syscall"
	"time"

	"github.com/berth/berth/sidecar/wait"
)

const (
	// lateOutput is how long a command's children, such as a tee, may go on writing after it has exited.
	lateOutput = 250 * time.Millisecond
	// largestPipe is the most that can wait in a pipe.
	largestPipe = 1 << 20
)

// copyOutput copies from a non-blocking pipe or terminal in the background, and calls failed if a write fails.
// Call finish once the command has exited. That waits for all that the command wrote, however slow
// the writer is, but not for a child that holds the pipe open.
func copyOutput(to io.Writer, from *os.File, failed func(error)) (finish func()) {
	copied := wait.Go(nil, func() {
		_, err := io.Copy(to, untilError{from})
		if err == nil {
			_, err = io.Copy(to, io.LimitReader(untilError{buffered{from}}, largestPipe))
		}
		if err != nil {
			failed(err)
		}
	})
	return func() {
		_ = from.SetReadDeadline(time.Now().Add(lateOutput))
		<-copied
	}
}

// untilError takes any error for the end: a deadline, an empty pipe, or a terminal that was closed.
type untilError struct{ io.Reader }

func (r untilError) Read(p []byte) (int, error) {
	if n, _ := r.Reader.Read(p); n > 0 {
		return n, nil
	}
	return 0, io.EOF
}

// buffered reads what is waiting in a file, even after its deadline.
type buffered struct{ *os.File }

func (b buffered) Read(p []byte) (n int, err error) {
	raw, err := b.SyscallConn()
	if err == nil {
		_ = raw.Control(func(fd uintptr) { n, err = syscall.Read(int(fd), p) })
	}
	return max(n, 0), err
}

package console

import (
	"net"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	getTermios = unix.TIOCGETA
	setTermios = unix.TIOCSETA
	// longestLine is the most that the kernel keeps of a line in canonical mode.
	longestLine = 1023
)

// openOffered returns nil: macOS has no way to open another process's descriptor.
func openOffered(net.Conn, wire.Offer) *terminal { return nil }

func flushInput(tty int) { _ = unix.IoctlSetPointerInt(tty, unix.TIOCFLUSH, unix.TCIFLUSH) }

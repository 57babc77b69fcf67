package console

import (
	"fmt"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/sidecar/internal/direct"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	getTermios = unix.TCGETS
	setTermios = unix.TCSETS
	// longestLine is the most that the kernel keeps of a line in canonical mode.
	longestLine = 4095
)

// openOffered opens the terminal that a client offers, or returns nil. It cannot be
// opened after su, nor when the connection was forwarded from elsewhere.
func openOffered(conn net.Conn, offer wire.Offer) *terminal {
	var peer *unix.Ucred
	if socket, ok := conn.(*net.UnixConn); ok {
		direct.Control(socket, func(fd int) {
			peer, _ = unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
		})
	}
	if peer == nil || offer.PID == 0 || int(peer.Pid) != offer.PID {
		return nil
	}
	file := direct.Reopen(offer.PID, offer.FD, os.O_WRONLY)
	if file == nil {
		return nil
	}
	stat, err := os.Open(fmt.Sprintf("/proc/%d/stat", offer.PID))
	if err != nil {
		file.Close()
		return nil
	}
	return &terminal{File: file, writer: direct.Of(file), stat: stat, opened: time.Now()}
}

func flushInput(tty int) { _ = unix.IoctlSetInt(tty, unix.TCFLSH, unix.TCIFLUSH) }

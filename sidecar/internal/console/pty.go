package console

import (
	"errors"
	"fmt"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/berth/berth/sidecar/internal/direct"
	"github.com/berth/berth/sidecar/internal/wire"
)

// OpenPTY returns a PTY whose master end has deadlines.
func OpenPTY(size wire.Size) (master, tty *os.File, err error) {
	blocking, tty, err := pty.Open()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot open a terminal: %w", err)
	}
	defer blocking.Close()
	// The runtime polls only a file that is non-blocking when it is made.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		return nil, nil, errors.Join(err, tty.Close())
	}
	master = os.NewFile(uintptr(fd), blocking.Name())
	SetSize(master, size)
	// Without IUTF8, Backspace would erase one byte of a character.
	if modes, err := unix.IoctlGetTermios(int(tty.Fd()), getTermios); err == nil {
		modes.Iflag |= unix.IUTF8
		_ = unix.IoctlSetTermios(int(tty.Fd()), setTermios, modes)
	}
	return master, tty, nil
}

// SetSize resizes the PTY of that master end.
func SetSize(master *os.File, size wire.Size) {
	direct.Control(master, func(fd int) {
		_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{
			Col: uint16(size.Cols), Row: uint16(size.Rows), Xpixel: uint16(size.Width), Ypixel: uint16(size.Height),
		})
	})
}

// canonical reports whether the kernel edits lines for the program.
func canonical(master *os.File) (on bool) {
	direct.Control(master, func(fd int) {
		modes, err := unix.IoctlGetTermios(fd, getTermios)
		on = err == nil && modes.Lflag&unix.ICANON != 0
	})
	return on
}

package console

import "golang.org/x/sys/unix"

const (
	getTermios = unix.TIOCGETA
	setTermios = unix.TIOCSETA
	// longestLine is the most that the kernel keeps of a line in canonical mode.
	longestLine = 1023
)

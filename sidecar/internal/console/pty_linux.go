package console

import "golang.org/x/sys/unix"

const (
	getTermios = unix.TCGETS
	setTermios = unix.TCSETS
	// longestLine is the most that the kernel keeps of a line in canonical mode.
	longestLine = 4095
)

// Package direct reads and writes without entering the Go scheduler, which shortens the
// time from a key to its echo. An ordinary read or write wakes the runtime's monitor
// thread, and on an idle machine that takes longer than the call itself.
package direct

import "syscall"

// Control runs do with the file's descriptor, unless the file is closed.
// File.Fd would put it back in blocking mode.
func Control(file syscall.Conn, do func(fd int)) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { do(int(fd)) })
	}
}

package job

import (
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// holdStreams takes over the agent's ends of the survivors' standard files. Without
// them a survivor would get SIGPIPE at its next line of output, SIGHUP from its
// terminal, or the end of its input. drain starts to read and drop their output.
func holdStreams(agent, survivors []process, files openFiles) (drain func()) {
	held := map[string]*os.File{}
	for _, survivor := range survivors {
		for fd := range 3 {
			theirs := files.of(survivor.pid, fd)
			if held[theirs.id] != nil {
				continue
			}
			if end := otherEnd(survivor.pid, theirs, agent, files); end != nil {
				held[theirs.id] = end
			}
		}
	}
	return func() {
		for _, end := range held {
			go func() { _, _ = io.Copy(io.Discard, end) }()
		}
	}
}

// otherEnd returns the agent's end of a survivor's file, or nil if it has none.
func otherEnd(survivor int, theirs openFile, agent []process, files openFiles) *os.File {
	for _, p := range agent {
		for _, ours := range files[p.pid] {
			switch {
			case theirs.kind == pipeFile && ours.id == theirs.id:
				// Opening a pipe by its link needs no right to trace the agent.
				mode := os.O_RDONLY
				if theirs.fd == 0 {
					mode = os.O_WRONLY
				}
				end, _ := os.OpenFile(fdPath(survivor, theirs.fd), mode|syscall.O_NONBLOCK, 0)
				return end
			case theirs.kind == unixSocket && ours.id == theirs.peer,
				theirs.kind == terminalFile && ours.kind == terminalFile && isMasterOf(p.pid, ours.fd, theirs.id):
				return copyDescriptor(p.pid, ours.fd)
			}
		}
	}
	return nil
}

func isMasterOf(pid, fd int, terminal string) bool {
	info, _ := os.ReadFile(strings.Replace(fdPath(pid, fd), "/fd/", "/fdinfo/", 1))
	return slices.Contains(strings.Split(string(info), "\n"), "tty-index:\t"+strings.TrimPrefix(terminal, "/dev/pts/"))
}

// copyDescriptor returns nil where the system does not let a process trace its descendants.
func copyDescriptor(pid, fd int) *os.File {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(process)
	copied, err := unix.PidfdGetfd(process, fd, 0)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(copied), "a survivor's stream")
}

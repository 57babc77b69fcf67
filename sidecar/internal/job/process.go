package job

import (
	"slices"
	"syscall"
	"time"

	"github.com/berth/berth/launchspec"
)

// A process is a live process, zombies excepted.
type process struct {
	pid, parent    int
	group, session int
	// name is the program's, without its arguments.
	name    string
	started time.Time
	environ launchspec.Environ
}

// A fileKind says what a process's descriptor leads to.
type fileKind int

const (
	otherFile fileKind = iota
	nullFile
	pipeFile
	terminalFile
	unixSocket
	tcpSocket
)

// An openFile is one descriptor of a process.
type openFile struct {
	fd   int
	kind fileKind
	// id is the same in all processes that share the file. peer is the id of a socket's other end.
	id, peer string
	// address is the path or the port of a socket. One that was accepted has its listener's.
	address   string
	listening bool
}

func (f openFile) isStream() bool { return f.kind == pipeFile || f.kind == unixSocket }

// openFiles has the descriptors of some processes, by process id.
type openFiles map[int][]openFile

func (all openFiles) of(pid, fd int) openFile {
	for _, file := range all[pid] {
		if file.fd == fd {
			return file
		}
	}
	return openFile{}
}

// withDescendants returns the processes that are roots, and all below them.
func withDescendants(all []process, isRoot func(process) bool) []process {
	children := map[int][]process{}
	var queue, found []process
	for _, p := range all {
		children[p.parent] = append(children[p.parent], p)
		if isRoot(p) {
			queue = append(queue, p)
		}
	}
	seen := map[int]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		if !seen[p.pid] {
			seen[p.pid] = true
			found = append(found, p)
			queue = append(queue, children[p.pid]...)
		}
	}
	return found
}

// among returns a test for membership of the list.
func among(list []process) func(process) bool {
	pids := map[int]bool{}
	for _, p := range list {
		pids[p.pid] = true
	}
	return func(p process) bool { return pids[p.pid] }
}

// Alive reports whether a process exists.
func Alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func without(list, others []process) []process {
	return slices.DeleteFunc(slices.Clone(list), among(others))
}

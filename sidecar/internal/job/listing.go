package job

import (
	"slices"

	"github.com/berth/berth/launchspec"
)

// A Process is a live process, with what it was started with.
type Process struct {
	PID, Parent int
	Argv        []string
	// Environ is empty if the process does not let others read it.
	Environ launchspec.Environ
}

func inspect(p process) Process {
	argv, environ := startedWith(p.pid)
	environ = slices.DeleteFunc(environ, func(entry string) bool { return entry == "" })
	return Process{p.pid, p.parent, argv, environ}
}

// Tree returns a process and all below it, each after its parent.
func Tree(pid int) (tree []Process) {
	for _, p := range withDescendants(processes(), func(p process) bool { return p.pid == pid }) {
		tree = append(tree, inspect(p))
	}
	return tree
}

// EndMatching ends the processes that match, and all below them. It returns once they are gone.
func EndMatching(matches func(Process) bool) {
	terminate(func() []process {
		return withDescendants(processes(), func(p process) bool { return matches(inspect(p)) })
	})
}

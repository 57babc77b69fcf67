package job

import (
	"slices"
	"strings"
	"syscall"
)

// A Role says what a process does with the lines that are typed on its terminal.
type Role int

// The roles.
const (
	// Gone is a process that has exited.
	Gone Role = iota
	// Ordinary reads them itself, if at all.
	Ordinary
	// Script is a shell that runs a script. It is ordinary, but may yet become an interactive one.
	Script
	// Shell runs them as commands.
	Shell
	// Relay passes them to another terminal, whose programs cannot be seen from here.
	Relay
)

var (
	shells = []string{
		"sh", "ash", "bash", "dash", "zsh", "fish", "ksh", "mksh", "csh", "tcsh", "nu", "pwsh", "elvish", "xonsh",
	}
	relays = []string{
		"ssh", "mosh-client", "telnet", "tmux", "tmux:", "screen", "zellij", "docker", "podman", "kubectl",
		"sudo", "su", "doas", "script", "asciinema",
	}
)

// A disposition is what tells a process's [Role].
type disposition struct {
	name   string
	parent int
	// stopped is set for a process that a signal has suspended.
	stopped bool
	// ignored has a bit for each signal that the process ignores, the lowest for signal 1.
	ignored uint64
}

func (d disposition) ignores(signal syscall.Signal) bool { return d.ignored&(1<<(signal-1)) != 0 }

// RoleOf returns the role of a process. An interactive shell ignores the signals of job control, and one that
// runs a script does not.
func RoleOf(pid int) Role {
	d, alive := dispositionOf(pid)
	name, _, _ := strings.Cut(strings.TrimPrefix(d.name, "-"), " ")
	stop, output := d.ignores(syscall.SIGTSTP), d.ignores(syscall.SIGTTOU)
	switch {
	case !alive:
		return Gone
	case slices.Contains(relays, name):
		return Relay
	case stop && output, slices.Contains(shells, name) && (stop || output):
		return Shell
	case slices.Contains(shells, name):
		return Script
	default:
		return Ordinary
	}
}

// WrapsShell reports whether a process group has started an interactive shell or a relay that reads a terminal, as
// a script around ssh does. What is typed for the group may then go to a shell. It looks at every process.
func WrapsShell(group int) bool {
	started := withDescendants(processes(), func(p process) bool { return p.group == group })
	suspects := slices.DeleteFunc(started, func(p process) bool {
		role := RoleOf(p.pid)
		return role != Shell && role != Relay
	})
	if len(suspects) == 0 {
		return false
	}
	files := filesOf(suspects)
	return slices.ContainsFunc(suspects, func(p process) bool {
		// A process of another user, such as sudo, does not show its files.
		return len(files[p.pid]) == 0 || files.of(p.pid, 0).kind == terminalFile
	})
}

// IsStopped reports whether a process is suspended, as by Ctrl-Z.
func IsStopped(pid int) bool {
	d, _ := dispositionOf(pid)
	return d.stopped
}

// ParentGroup returns the process group of a process's parent.
func ParentGroup(pid int) int {
	d, _ := dispositionOf(pid)
	group, _ := syscall.Getpgid(d.parent)
	return group
}

// IsShellCommand reports whether a command line starts a shell that has no script to run.
func IsShellCommand(argv []string) bool {
	isOperand := func(arg string) bool { return !strings.HasPrefix(arg, "-") }
	name := argv[0][strings.LastIndexByte(argv[0], '/')+1:]
	return slices.Contains(shells, name) && !slices.ContainsFunc(argv[1:], isOperand)
}

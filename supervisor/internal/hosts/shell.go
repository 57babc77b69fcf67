package hosts

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/berth/berth/launchspec"
)

// This file has the words that berth appends to a host's command, to get a shell there.
//
// A bare "sh" on a terminal is interactive, and then it uses the person's history before it reads a line of ours:
// bash cuts ~/.bash_history down to 500 lines. Whether there is a terminal is known only once the shell runs.

// quietShell starts a shell that is not interactive. Most obey +i, while bash looks only at whether its standard error
// is a terminal. The probe takes that back from descriptor 9.
//
// A command such as "ssh a ssh b" splits it once too often. It must then still start a shell on the last machine,
// so it opens with sh, and has no ";" or "|" that would leave the rest to an earlier one.
const quietShell = "sh +i 9>&2 2>/dev/null"

// shellLine is for a command that takes a command line, as ssh, "--command" and "bash -lc" do.
const shellLine = "sh -c '" + quietShell + "'"

// shellForms returns what to append to a command, in the order in which to try them.
//
// The line comes first, because a command that takes separate words fails on it and runs nothing. One that takes a
// line may run only the first of the words.
func shellForms(exec []string) [][]string {
	words := []string{"sh", "-c", quietShell}
	if name := filepath.Base(exec[0]); (name == "docker" || name == "kubectl") && !takesLine(exec[len(exec)-1]) {
		return [][]string{words}
	}
	return [][]string{{shellLine}, words}
}

// takesLine reports whether an argument ends with a shell's -c, as in "bash -lc".
func takesLine(arg string) bool { return regexp.MustCompile(`(^| )-[a-z]*c$`).MatchString(arg) }

// refusedLine reports whether a command that has ended took shellLine for the name of a program. Any other failure
// is not tried again, since a second failed login may count against the person.
func refusedLine(exitCode int, said []string) bool {
	return couldNotRun(exitCode) || slices.ContainsFunc(said, regexp.MustCompile(`(^| )\+i[ :]`).MatchString)
}

func couldNotRun(exitCode int) bool { return exitCode == 126 || exitCode == 127 }

// keepLineWhole quotes shellLine at the end of ssh's arguments if a "bash -lc" on the host is to get all of it.
func keepLineWhole(args []string) []string {
	last := len(args) - 1
	if last < 1 || args[last] != shellLine || !takesLine(args[last-1]) {
		return args
	}
	return append(args[:last], launchspec.ShellJoin(args[last:]))
}

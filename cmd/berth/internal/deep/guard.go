package deep

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
)

// A guard compares a pane's processes with what berth has started. It runs before each launch's first prompt, and
// finds what any wrapper or shim has changed, whatever that is written in.
type guard struct {
	rules rules
	// root is the throw-away folder, and program the path of the profile's command.
	root, program string
	// given is the launcher's environment. launched names all the variables of a launch, berth's own included.
	given    launchspec.Environ
	launched []string
	// args has the arguments that berth gave the program.
	args     []string
	isolated bool
}

// fault says how the processes could reach the person's account, or returns "". The pane's program is the first.
func (g guard) fault(tree []sidecar.LiveProcess) string {
	for i, p := range tree {
		if g.isBerth(p) {
			continue
		}
		if runsElsewhere(p.Argv[0]) {
			return "it runs " + filepath.Base(p.Argv[0])
		}
		if name := g.changedVariable(p); name != "" {
			return fmt.Sprintf("it runs with another %s than the check gave it", name)
		}
		// The agent's helpers have options of their own, and may get fewer variables.
		isAgent := i == 0 || g.hasArgs(p)
		if option := accountOptionIn(g.addedArgs(p)); option != "" && isAgent {
			return fmt.Sprintf("it runs with the option %s, which the check did not give it", option)
		}
		isItsServer := func(other sidecar.LiveProcess) bool { return other.Parent == p.PID && g.isBerth(other) }
		if fault := g.missingVariable(p); fault != "" && (isAgent || slices.ContainsFunc(tree, isItsServer)) {
			return fault
		}
	}
	return ""
}

// hasArgs reports whether berth's arguments were handed on to a process.
func (g guard) hasArgs(p sidecar.LiveProcess) bool {
	isMissing := func(arg string) bool { return !slices.Contains(p.Argv, arg) }
	return len(g.args) > 0 && !slices.ContainsFunc(g.args, isMissing)
}

func (g guard) addedArgs(p sidecar.LiveProcess) []string {
	return slices.DeleteFunc(slices.Clone(p.Argv[1:]), func(arg string) bool { return slices.Contains(g.args, arg) })
}

// isBerth reports whether a process is one of berth's MCP servers or hooks.
func (g guard) isBerth(p sidecar.LiveProcess) bool {
	return within(filepath.Join(g.root, berthFolder), p.Argv[0])
}

func (g guard) changedVariable(p sidecar.LiveProcess) string {
	environ := sidecar.Kinds().OutsideAgents(p.Environ)
	for _, name := range environ.Names() {
		value, given := environ.Get(name), g.given.Get(name)
		// Of a variable that berth adds, such as one with its MCP server, only the name is known here.
		addedByBerth := given == "" && slices.Contains(g.launched, name) && !filepath.IsAbs(value) &&
			!accountSetting().MatchString(value)
		if g.rules.leadsToAccount(name) && value != given && value != "" && !within(g.root, value) && !addedByBerth {
			return name
		}
	}
	return ""
}

func (g guard) missingVariable(p sidecar.LiveProcess) (fault string) {
	if len(p.Environ) == 0 {
		if g.isolated || p.Argv[0] == g.program {
			return "" // It has no network, or nothing came between berth and it.
		}
		return "its environment cannot be read"
	}
	for _, name := range g.given.Names() {
		if g.rules.leadsToAccount(name) && slices.Contains(g.launched, name) && p.Environ.Get(name) == "" {
			return fmt.Sprintf("it runs without the %s that the check gave it", name)
		}
	}
	return ""
}

package checkpoint

import (
	"iter"
	"path"
)

// displaced reports whether name lies in a folder that must give way to a file.
func displaced(goals map[string]goal, name string) bool {
	for parent := range parents(name) {
		if goals[parent].start.hasContent() {
			return true
		}
	}
	return false
}

// parents yields the folders above name, innermost first.
func parents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path.Dir(name); dir != "." && yield(dir); {
			dir = path.Dir(dir)
		}
	}
}

// route returns the steps from now to where the turns started, with each
// folder ahead of what it holds.
func route(goals map[string]goal, now manifest) []edit {
	target := map[string]state{}
	for name, g := range goals {
		target[name] = g.start
	}
	for name, g := range goals {
		// Between turns, the person may have swapped a file for a folder that a
		// later turn then worked in. The file was there first.
		if displaced(goals, name) {
			target[name] = state{}
		} else if g.start.Kind != absent {
			shelter(name, target, now)
		}
	}
	for name := range now {
		if _, planned := target[name]; planned {
			continue
		}
		if displaced(goals, name) {
			target[name] = state{}
			continue
		}
		// A folder that the turns made stays for the sake of anything else in it.
		for parent := range parents(name) {
			if want, planned := target[parent]; planned && want.Kind == absent {
				target[parent] = now[parent].state
			}
		}
	}
	var steps []edit
	for name, want := range target {
		if is := now[name].state; is != want {
			steps = append(steps, edit{Path: filename(name), Before: is, After: want})
		}
	}
	sortEdits(steps)
	return steps
}

// shelter sees to it that there will be folders to hold name.
func shelter(name string, target map[string]state, now manifest) {
	for parent := range parents(name) {
		switch {
		case target[parent].Kind == folder:
		case now[parent].Kind == folder:
			target[parent] = now[parent].state
		default:
			target[parent] = state{Kind: folder, Mode: 0o755}
		}
	}
}

// expected reports whether a path is as the turns left it, or as an
// interrupted Apply did, so that nobody's work is lost with it.
func expected(is, start, end state) bool {
	midSwap := is.Kind == absent && (start.Kind == folder) != (end.Kind == folder) && start.Kind != absent
	return is == end || is == start || midSwap || is.Kind == folder && start.Kind == folder
}

package checkpoint

import (
	"iter"
	"path"
	"slices"
)

// displaced reports whether name is in a folder that the revert replaces with a file.
func displaced(netChanges map[string]netChange, name string) bool {
	for parent := range parents(name) {
		if netChanges[parent].start.hasContent() {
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

// stepsTo returns the edits that take the folder from now to the start of the net changes. Each folder comes before
// its contents.
func stepsTo(netChanges map[string]netChange, now manifest) []edit {
	target := map[string]state{}
	for name, g := range netChanges {
		target[name] = g.start
	}
	for name, g := range netChanges {
		// Between turns, the person may have swapped a file for a folder that a
		// later turn then worked in. The file was there first.
		if displaced(netChanges, name) {
			target[name] = state{}
		} else if g.start.Kind != absent {
			planParents(name, target, now)
		}
	}
	for name := range now {
		if _, planned := target[name]; planned {
			continue
		}
		if displaced(netChanges, name) {
			target[name] = state{}
			continue
		}
		// A folder that the turns made is kept if it holds anything else.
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
	slices.SortFunc(steps, comparePaths)
	return steps
}

// planParents adds the parent folders of name to the target.
func planParents(name string, target map[string]state, now manifest) {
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

package checkpoint

import (
	"maps"
	"slices"
)

// A selection is the paths that a revert is limited to, and those that it spares.
type selection struct {
	work string
	// only and keep map each path as it was given to the same with its links followed.
	only, keep map[string][]string
}

func (s *Store) selectionOf(request Request) selection {
	resolved := func(paths []string) map[string][]string {
		all := map[string][]string{}
		for _, path := range paths {
			for _, name := range s.namesOf([]string{path}) {
				all[path] = append(all[path], from(s.place().work, name))
			}
		}
		return all
	}
	return selection{s.place().work, resolved(request.Only), resolved(request.Keep)}
}

func (c selection) within(name string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return holds(path, from(c.work, name)) })
}

// has reports whether the revert is to include a path.
func (c selection) has(name string) bool {
	inAny := func(given map[string][]string) bool {
		for _, paths := range given {
			if c.within(name, paths) {
				return true
			}
		}
		return false
	}
	return (len(c.only) == 0 || inAny(c.only)) && !inAny(c.keep)
}

// unmatched returns the given paths that hold none of the goals.
func (c selection) unmatched(goals map[string]goal) (given []string) {
	names := slices.Collect(maps.Keys(goals))
	for _, side := range []map[string][]string{c.only, c.keep} {
		for path, paths := range side {
			if !slices.ContainsFunc(names, func(name string) bool { return c.within(name, paths) }) {
				given = append(given, path)
			}
		}
	}
	slices.Sort(given)
	return given
}

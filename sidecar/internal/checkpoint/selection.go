package checkpoint

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/berth/berth/sidecar/internal/fspath"
)

// A selection is the paths that a revert is limited to, and those that it spares.
type selection struct {
	work string
	// only and keep map each path as it was given to the same with its links followed.
	only, keep map[string][]string
}

// selectionOf returns the request's paths. A link that is itself among the goals stands
// only for itself.
func (s *Store) selectionOf(request Request, goals map[string]goal) selection {
	resolved := func(paths []string) map[string][]string {
		all := map[string][]string{}
		for _, path := range paths {
			for _, name := range s.namesOf([]string{path}) {
				all[path] = append(all[path], from(s.place().work, name))
				if _, changed := goals[name]; changed {
					break
				}
			}
		}
		return all
	}
	return selection{s.place().work, resolved(request.Only), resolved(request.Keep)}
}

func (c selection) within(name string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return fspath.Holds(path, from(c.work, name)) })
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

// sparesInside reports whether a path that is spared lies in a folder of that name.
func (c selection) sparesInside(name string) bool {
	for _, paths := range c.keep {
		if slices.ContainsFunc(paths, func(path string) bool { return fspath.Holds(from(c.work, name), filepath.Dir(path)) }) {
			return true
		}
	}
	return false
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

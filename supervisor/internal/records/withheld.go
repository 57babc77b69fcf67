package records

import "slices"

// told is the credentials that the person last heard were withheld, by profile.
type told struct {
	Version  int                 `json:"version"`
	Withheld map[string][]string `json:"withheld"`
}

// Tell notes which credentials a profile did not get, and reports whether that
// is news. The caller keeps two calls from running at once.
func (s Store) Tell(profile string, withheld []string) bool {
	path := s.Home.Path("withheld.json")
	last := told{Version: Version, Withheld: map[string][]string{}}
	// If this file fails us, the person only hears the same thing again.
	_ = readJSON(path, &last)
	if slices.Equal(last.Withheld[profile], withheld) {
		return false
	}
	if last.Withheld != nil {
		last.Withheld[profile] = withheld
		_ = writeJSON(path, last)
	}
	return true
}

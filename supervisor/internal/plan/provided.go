package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
)

// Provided names the variables of an environment by which the agent reaches its
// provider, and those that the settings keep by name.
func (d Draft) Provided(environ launchspec.Environ) []string {
	needs := d.Kind.Needs(environ)
	return slices.DeleteFunc(environ.Names(), func(name string) bool {
		return environ.Get(name) == "" || !launchspec.Matches(needs, name) && !slices.Contains(d.Env.Keep, name)
	})
}

// Missing returns a warning if an environment lacks some of what a pane had.
func Missing(had []string, environ launchspec.Environ) []string {
	missing := slices.DeleteFunc(slices.Clone(had), func(name string) bool { return environ.Get(name) != "" })
	if len(missing) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("it had %s, which this environment lacks; if it needs that, export it, then stop and resume the pane", strings.Join(missing, ", "))}
}

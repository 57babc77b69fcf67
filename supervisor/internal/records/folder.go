package records

import (
	"slices"

	"github.com/berth/berth/launchspec"
)

// FollowAgent makes dir the pane's folder, because its agent has gone to work there.
func (r *Record) FollowAgent(dir string) {
	if dir == "" || dir == r.Dir {
		return
	}
	if kind, err := launchspec.KindNamed(r.Launch.Kind); err == nil {
		r.Args = launchspec.AnchorArgs(kind, r.Args, r.Dir)
	}
	r.Visited = slices.DeleteFunc(slices.Clone(r.Visited), func(old string) bool { return old == dir || old == r.Dir })
	r.Visited = append(r.Visited, r.Dir)
	r.Dir = dir
}

// WorkedIn reports whether dir is the pane's folder, or was before its agent left it.
func (r Record) WorkedIn(dir string) bool { return r.Dir == dir || slices.Contains(r.Visited, dir) }

// Apart returns the record of a pane that goes on away from the folders that it has
// visited. Its turns there can then be looked at, and no longer undone.
func (r Record) Apart() Record {
	for _, dir := range r.Visited {
		r.Lineage = r.Lineage.Leaving(dir)
	}
	r.Visited = nil
	return r
}
